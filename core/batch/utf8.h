/* The twins behind weir_utf8_is_valid(). Neither needs padding. */
#pragma once

#include <weir/base.h>

bool utf8_is_valid_portable(const char *data, size_t size);
#ifdef __x86_64__
bool utf8_is_valid_avx2(const char *data, size_t size);
#endif
