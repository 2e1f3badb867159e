/* Fills a plugin's struct, or the core's, from settings, as its option table says. */
#pragma once

#include "plugin/settings.h"
#include <weir/options.h>

typedef void (*OptionVisitor)(const WeirOption *option, size_t offset, void *data);

/* Visits each option, those in groups too. The table may be NULL. */
void options_walk(const WeirOption *table, OptionVisitor visit, void *data);
/* By name or alias. */
const WeirOption *options_find(const WeirOption *table, const char *key);
bool option_takes_value(const WeirOption *option);
const char *option_type_name(const WeirOption *option);

/* A struct of `size` bytes, to be freed with config_free(). Settings that the table lacks are
 * passed over, since one list serves several tables. Relative paths start at `folder`, if any. */
void *config_new(const WeirOption *table, size_t size, const Settings *settings, const char *folder,
                 GError **error);
void config_free(void *config);
/* A path as such an option takes it. */
char *path_resolve(const char *folder, const char *path);

/* Adds to an error the candidate that `name` is likely a misspelling of, if there is one. */
void error_suggest(GError **error, const char *name, const char *const *candidates, size_t count);
/* Fails for a key that none of `known` (strings) names, and suggests the nearest. */
bool setting_fail_unknown(const Setting *setting, const GPtrArray *known, GError **error);
/* Adds the table's names to an array that frees its strings. */
void options_list_names(const WeirOption *table, GPtrArray *names);
