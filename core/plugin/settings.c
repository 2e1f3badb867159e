#include "plugin/settings.h"

#include <string.h>

static void setting_free(void *data)
{
    Setting *setting = data;
    g_free(setting->key);
    g_free(setting->value);
    g_free(setting);
}

Settings *settings_new(void)
{
    return g_ptr_array_new_with_free_func(setting_free);
}

Settings *settings_copy(const Settings *settings)
{
    Settings *copy = settings_new();
    settings_add_all(copy, settings);
    return copy;
}

void settings_add(Settings *settings, const char *key, const char *value, int line)
{
    Setting *setting = g_new(Setting, 1);
    *setting = (Setting){g_strdelimit(g_strdup(key), "-", '_'), g_strdup(value), line};
    g_ptr_array_add(settings, setting);
}

bool settings_add_pair(Settings *settings, const char *pair)
{
    const char *equals = strchr(pair, '=');
    if (!equals)
        return false;
    g_autofree char *key = g_strndup(pair, (size_t)(equals - pair));
    settings_add(settings, key, equals + 1, 0);
    return true;
}

void settings_add_all(Settings *settings, const Settings *more)
{
    for (size_t i = 0; i < more->len; i++) {
        const Setting *setting = settings_at(more, i);
        settings_add(settings, setting->key, setting->value, setting->line);
    }
}

void settings_override(Settings *settings, const Settings *overrides)
{
    for (size_t i = 0; i < overrides->len; i++)
        settings_remove(settings, settings_at(overrides, i)->key);
    settings_add_all(settings, overrides);
}

void settings_remove(Settings *settings, const char *key)
{
    for (guint i = settings->len; i-- > 0;)
        if (g_str_equal(settings_at(settings, i)->key, key))
            g_ptr_array_remove_index(settings, i);
}

const char *settings_get(const Settings *settings, const char *key)
{
    for (size_t i = settings->len; i-- > 0;)
        if (g_str_equal(settings_at(settings, i)->key, key))
            return settings_at(settings, i)->value;
    return NULL;
}

bool word_list_has(const char *list, const char *word)
{
    size_t wanted = strlen(word);
    while (list && *list) {
        size_t length = strcspn(list, "|");
        if (length == wanted && g_ascii_strncasecmp(list, word, length) == 0)
            return true;
        list += length + (list[length] != '\0');
    }
    return false;
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void words_sort(GPtrArray *words)
{
    g_ptr_array_sort(words, compare_words);
}
