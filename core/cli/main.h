#pragma once

#include <weir/base.h>

/* The whole program. It lives in libweir so that the core and its plugins share one copy. */
WEIR_API int weir_main(char **argv);
