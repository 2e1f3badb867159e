/* Opens a shared object and copies its tables to their full size. */
#pragma once

#include <glib.h>
#include <weir/plugin.h>

typedef enum {
    ROLE_SOURCE,
    ROLE_SINK,
    ROLE_READER,
    ROLE_WRITER,
    ROLE_STORAGE,
    ROLE_CODEC,
    ROLE_ARCHIVE,
    ROLE_ENGINE,
    ROLE_COUNT,
} Role;

extern const char *const role_names[ROLE_COUNT];

/* Of WeirPlugin. Modules stay loaded, and their plugins valid, until the process ends. */
const GPtrArray *module_load(const char *path, GError **error);

bool plugin_has_role(const WeirPlugin *plugin, Role role);
/* NULL if the role takes none. `config_size` may be NULL. */
const WeirOption *plugin_options(const WeirPlugin *plugin, Role role, size_t *config_size);

/* Copies a size-stamped table, with zeros for what an older one lacks. */
void table_copy_stamped(void *to, size_t size, const void *from);
