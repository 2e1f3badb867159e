/* Options as the user gave them: names and text, before any plugin has judged them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *key;
    char *value;
    int line; /* in the pipeline file, or 0 */
} Setting;

/* Of Setting, in the order given. A list is the same key several times. */
typedef GPtrArray Settings;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, g_ptr_array_unref)

Settings *settings_new(void);
Settings *settings_copy(const Settings *settings);
/* Dashes in the key become underscores. */
void settings_add(Settings *settings, const char *key, const char *value, int line);
/* Takes "key=value"; false if there is no equals sign. */
bool settings_add_pair(Settings *settings, const char *pair);
void settings_add_all(Settings *settings, const Settings *more);
/* As settings_add_all(), but their keys lose the values that they had, lists included. */
void settings_override(Settings *settings, const Settings *overrides);
void settings_remove(Settings *settings, const char *key);
/* The last value under the key, or NULL. */
const char *settings_get(const Settings *settings, const char *key);

static inline const Setting *settings_at(const Settings *settings, size_t index)
{
    return settings->pdata[index];
}

/* Whether a list written "a|b|c", which may be NULL, has the word. Letter case does not count. */
bool word_list_has(const char *list, const char *word);

#define TRUE_WORDS "true|yes|on|1"
#define FALSE_WORDS "false|no|off|0"
/* Sorts an array of strings by their bytes. */
void words_sort(GPtrArray *words);
