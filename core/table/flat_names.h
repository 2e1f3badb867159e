/* Gives each path into a source's nested values a column name of its own. Safe in any thread. */
#pragma once

#include <glib.h>

typedef struct FlatNames FlatNames;

typedef struct {
    char *name;
    GHashTable *members; /* key to Path */
} Path;

FlatNames *flat_names_new(void);
void flat_names_free(FlatNames *names);
/* Without a parent, `key` is the name of one of the source's columns. Otherwise it is spelt as in
 * JSON, less the quotes, and a line break and a number after it mark a repeat of that key. The path
 * lives as long as `names`. */
Path *flat_names_find(FlatNames *names, Path *parent, const char *key);
