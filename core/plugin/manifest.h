/* What is known of a plugin without loading it. NAME.json beside NAME.so holds it. */
#pragma once

#include "plugin/module.h"
#include <jansson.h>

/* Lists written "a|b|c", aliases included. */
typedef struct {
    bool present;
    const char *options;
    const char *switches; /* those that take no value */
    const char *secrets;
} RoleManifest;

typedef struct {
    const char *path; /* of the module */
    const char *name, *aliases, *summary;
    const char *schemes, *suffixes, *magic, *media_types;
    uint32_t flags;
    bool probes;
    RoleManifest roles[ROLE_COUNT];
    json_t *document; /* owns the strings */
} Manifest;

/* Loads the module and describes it. */
json_t *manifest_describe(const char *module_path, GError **error);
/* Adds a Manifest for each plugin in such a description; false if it is none, or another ABI's. */
bool manifest_read(json_t *description, const char *module_path, GPtrArray *manifests);
const WeirPlugin *manifest_load(const Manifest *manifest, GError **error);
