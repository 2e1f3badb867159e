/* Pipeline files. */
#pragma once

#include "pipeline/spec.h"

/* Of Spec, one for each document. `given` are the --var values. */
GPtrArray *pipeline_load(const char *path, const Settings *given, GError **error);
