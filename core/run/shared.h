/* The objects behind weir_shared(). */
#pragma once

#include "run/run.h"

/* The latest first. */
void shared_destroy_all(Run *run);
