#include "plugin/options.h"

#include <math.h>
#include <stdalign.h>
#include <string.h>

typedef struct {
    GPtrArray *owned;
    alignas(max_align_t) char values[];
} Config;

typedef struct {
    Config *config;
    const Settings *settings;
    const char *folder;
    GError *error;
} Filling;

typedef struct {
    const char *names;
    double factor;
} Unit;

static const Unit size_units[] = {
    {"b", 1},        {"k|kb", 1e3},   {"m|mb", 1e6},   {"g|gb", 1e9},   {"t|tb", 1e12},
    {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}, {0},
};
static const Unit duration_units[] = {
    {"s|sec", 1e6}, {"ms", 1e3}, {"m|min", 60e6}, {"h", 3600e6}, {"d", 86400e6}, {0},
};

static void walk_from(const WeirOption *table, size_t base, OptionVisitor visit, void *data)
{
    for (const WeirOption *option = table; option && option->type != WEIR_OPTION_END; option++) {
        if (option->type == WEIR_OPTION_GROUP)
            walk_from(option->group, base + option->offset, visit, data);
        else
            visit(option, base + option->offset, data);
    }
}

void options_walk(const WeirOption *table, OptionVisitor visit, void *data)
{
    walk_from(table, 0, visit, data);
}

static bool answers_to(const WeirOption *option, const char *key)
{
    return g_str_equal(option->name, key) || word_list_has(option->aliases, key);
}

const WeirOption *options_find(const WeirOption *table, const char *key)
{
    for (const WeirOption *option = table; option && option->type != WEIR_OPTION_END; option++) {
        const WeirOption *found = option->type == WEIR_OPTION_GROUP
                                      ? options_find(option->group, key)
                                  : answers_to(option, key) ? option
                                                            : NULL;
        if (found)
            return found;
    }
    return NULL;
}

bool option_takes_value(const WeirOption *option)
{
    return option->type != WEIR_OPTION_BOOL && option->type != WEIR_OPTION_SWITCH;
}

const char *option_type_name(const WeirOption *option)
{
    static const char *const names[] = {
        [WEIR_OPTION_TEXT] = "text",         [WEIR_OPTION_PATH] = "path",
        [WEIR_OPTION_BOOL] = "true|false",   [WEIR_OPTION_SWITCH] = "true|false",
        [WEIR_OPTION_INTEGER] = "number",    [WEIR_OPTION_SIZE] = "size",
        [WEIR_OPTION_DURATION] = "duration", [WEIR_OPTION_LIST] = "list",
        [WEIR_OPTION_NAMES] = "names",
    };
    return option->type == WEIR_OPTION_CHOICE ? option->choices : names[option->type];
}

/* A bare number is in the first unit. */
static bool parse_quantity(const char *text, const Unit *units, int64_t *value)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    if (!g_ascii_isdigit(*text))
        return false;
    end += strspn(end, " ");
    for (const Unit *unit = units; unit->names; unit++) {
        if (*end && !word_list_has(unit->names, end))
            continue;
        if (number * unit->factor >= 0x1p62)
            return false;
        *value = llround(number * unit->factor);
        return true;
    }
    return false;
}

static bool parse_choice(const char *text, const char *choices, int *value)
{
    g_auto(GStrv) names = g_strsplit(choices, "|", -1);
    for (*value = 0; names[*value]; ++*value)
        if (g_ascii_strcasecmp(names[*value], text) == 0)
            return true;
    return false;
}

static char *own(Filling *filling, char *memory)
{
    g_ptr_array_add(filling->config->owned, memory);
    return memory;
}

char *path_resolve(const char *folder, const char *path)
{
    if (g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 2, NULL);
    bool stands = !folder || g_path_is_absolute(path) || g_str_equal(path, "-");
    return stands ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

/* Returns what was expected, or NULL when the value is good. */
static const char *set_scalar(Filling *filling, const WeirOption *option, void *member,
                              const char *text)
{
    switch (option->type) {
    case WEIR_OPTION_BOOL:
    case WEIR_OPTION_SWITCH: {
        bool on = word_list_has(TRUE_WORDS, text);
        if (option->type == WEIR_OPTION_BOOL)
            *(bool *)member = on;
        else
            *(WeirSwitch *)member = on ? WEIR_ON : WEIR_OFF;
        return on || word_list_has(FALSE_WORDS, text) ? NULL : "true or false";
    }
    case WEIR_OPTION_INTEGER:
        return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, member, NULL)
                   ? NULL
                   : "a whole number";
    case WEIR_OPTION_SIZE:
        return parse_quantity(text, size_units, member) ? NULL : "a size such as 64MB or 2GiB";
    case WEIR_OPTION_DURATION:
        return parse_quantity(text, duration_units, member) ? NULL
                                                            : "a duration such as 30s or 10m";
    case WEIR_OPTION_CHOICE:
        return parse_choice(text, option->choices, member) ? NULL : option->choices;
    case WEIR_OPTION_PATH:
        *(const char **)member = own(filling, path_resolve(filling->folder, text));
        return NULL;
    default:
        *(const char **)member = own(filling, g_strdup(text));
        return NULL;
    }
}

static void add_items(Filling *filling, const WeirOption *option, GPtrArray *items,
                      const char *text)
{
    if (option->type == WEIR_OPTION_LIST) {
        g_ptr_array_add(items, own(filling, g_strdup(text)));
        return;
    }
    g_autofree char **names = g_strsplit(text, ",", -1);
    for (char **name = names; *name; name++)
        g_ptr_array_add(items, g_strstrip(own(filling, *name)));
}

static void name_line(int line, GError **error)
{
    if (line)
        g_prefix_error(error, "line %d: ", line);
}

static void take(Filling *filling, const WeirOption *option, void *member, GPtrArray *items,
                 const Setting *setting)
{
    if (option->type == WEIR_OPTION_LIST || option->type == WEIR_OPTION_NAMES) {
        add_items(filling, option, items, setting->value);
        return;
    }
    const char *expected = set_scalar(filling, option, member, setting->value);
    if (expected && !filling->error) {
        weir_fail(&filling->error, "%s must be %s, not '%s'", option->name, expected,
                  setting->value);
        name_line(setting->line, &filling->error);
    }
}

static void fill_option(const WeirOption *option, size_t offset, void *data)
{
    Filling *filling = data;
    void *member = filling->config->values + offset;
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    bool given = false;
    for (size_t i = 0; i < filling->settings->len; i++) {
        if (answers_to(option, settings_at(filling->settings, i)->key)) {
            take(filling, option, member, items, settings_at(filling->settings, i));
            given = true;
        }
    }
    if (!given && option->fallback)
        take(filling, option, member, items, &(Setting){.value = (char *)option->fallback});
    if (!given && option->flags & WEIR_OPTION_REQUIRED && !filling->error)
        weir_fail(&filling->error, "the option %s is required", option->name);
    if (items->len) {
        g_ptr_array_add(items, NULL);
        *(void **)member = own(filling, (char *)g_ptr_array_steal(items, NULL));
    }
}

void *config_new(const WeirOption *table, size_t size, const Settings *settings, const char *folder,
                 GError **error)
{
    Filling filling = {g_malloc0(sizeof(Config) + size), settings, folder, NULL};
    filling.config->owned = g_ptr_array_new_with_free_func(g_free);
    options_walk(table, fill_option, &filling);
    if (!filling.error)
        return filling.config->values;
    g_propagate_error(error, filling.error);
    config_free(filling.config->values);
    return NULL;
}

void config_free(void *values)
{
    if (!values)
        return;
    Config *config = (Config *)((char *)values - offsetof(Config, values));
    g_ptr_array_unref(config->owned);
    g_free(config);
}

void error_suggest(GError **error, const char *name, const char *const *candidates, size_t count)
{
    const char *nearest = weir_nearest_name(name, candidates, count);
    if (!error || !nearest)
        return;
    g_autofree char *before = (*error)->message;
    (*error)->message = g_strdup_printf("%s; did you mean '%s'?", before, nearest);
}

bool setting_fail_unknown(const Setting *setting, const GPtrArray *known, GError **error)
{
    weir_fail(error, "unknown %s '%s'", setting->line ? "key" : "option", setting->key);
    error_suggest(error, setting->key, (const char **)known->pdata, known->len);
    name_line(setting->line, error);
    return false;
}

static void list_name(const WeirOption *option, size_t offset G_GNUC_UNUSED, void *names)
{
    g_ptr_array_add(names, g_strdup(option->name));
}

void options_list_names(const WeirOption *table, GPtrArray *names)
{
    options_walk(table, list_name, names);
}
