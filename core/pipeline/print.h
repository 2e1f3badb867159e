/* --print-pipeline. */
#pragma once

#include "pipeline/spec.h"

/* The pipeline of a command as YAML that runs from any folder, with variables for its secrets. */
char *pipeline_print(const Spec *spec);
