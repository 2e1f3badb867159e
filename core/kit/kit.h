/* The conformance kit: puts a module's plugins through what the core will ask of them. */
#pragma once

#include "plugin/registry.h"
#include "plugin/settings.h"

typedef struct {
    const char *url;    /* where a source or sink may be tried; NULL for a default */
    const char *sample; /* a file for a format that is only read */
    const Settings *in, *out;
} KitOptions;

/* Prints a line for each check, each run in a process of its own. Returns how many failed, or -1.
 */
int kit_run(const char *module_path, const KitOptions *options, GError **error);
