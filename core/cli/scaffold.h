/* `weir plugins new`. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Writes the folder `name` from the templates beside the bundled plugins. */
bool scaffold_plugin(const char *kind, const char *name, GError **error);
