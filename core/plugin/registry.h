/* The plugins that can be found: in $WEIR_PLUGIN_PATH, then the user's data folder, then beside
 * libweir. The first to claim a name, scheme or suffix has it. Safe in any thread. */
#pragma once

#include "plugin/manifest.h"

/* Of Manifest. */
const GPtrArray *registry_plugins(void);
/* Of strings: why modules were left out. */
const GPtrArray *registry_problems(void);

const char *registry_bundled_folder(void);
/* Before any thread is started: lets this module's plugins win over all others. */
void registry_put_first(const char *module_path);
/* The package with the plugin for a URL scheme, or NULL. */
char *registry_package_for(const char *scheme);

const Manifest *registry_by_name(Role role, const char *name);
const Manifest *registry_by_scheme(Role role, const char *scheme);
const Manifest *registry_by_suffix(Role role, const char *suffix);
const Manifest *registry_by_media_type(Role role, const char *media_type);

/* By name or suffix. The error says what `what` ("format", "engine") there are. */
const Manifest *registry_require(Role role, const char *name, const char *what, GError **error);
/* Adds to an error why modules were left out, which may be its real cause. */
void registry_explain(GError **error);
