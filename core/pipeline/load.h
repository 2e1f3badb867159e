/* Pipeline files. */
#pragma once

#include "pipeline/spec.h"

/* Of Spec, one for each document. `given` are the --var values. Fails only if
 * the file is not YAML: any other mistake is left in its Spec, for plan_new() to refuse. */
GPtrArray *pipeline_load(const char *path, const Settings *given, GError **error);
