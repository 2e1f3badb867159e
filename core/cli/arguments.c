#include "cli/arguments.h"

#include "run/messages.h"
#include "table/endpoint.h"
#include <string.h>

const Flag data_flags[] = {
    {"in", "KEY=VALUE", "Set any option of the source"},
    {"out", "KEY=VALUE", "Set any option of the sink"},
    {"dry_run", NULL, "Connect, and show the columns and the plan; write nothing"},
    {"print_pipeline", NULL, "Print this command as a pipeline file instead of running it"},
    {"yes|y", NULL, "Confirm writes without asking"},
    {"quiet", NULL, "Print errors only"},
    {"verbose|v", NULL, "Print what is going on"},
    {0},
};

static const Flag common_flags[] = {{"help|h"}, {"quiet"}, {"verbose|v"}, {0}};

typedef enum { UNKNOWN, SWITCH, VALUED } FlagKind;

static FlagKind find_flag(const Flag *flags, const char *name, char **key)
{
    for (const Flag *flag = flags; flag && flag->names; flag++) {
        g_auto(GStrv) names = g_strsplit(flag->names, "|", -1);
        if (!g_strv_contains((const char **)names, name))
            continue;
        *key = g_strdup(names[0]);
        return flag->value ? VALUED : SWITCH;
    }
    return UNKNOWN;
}

static bool takes_role(const Command *command, Role role)
{
    return command->moves_data || (command->reads_data && role != ROLE_SINK && role != ROLE_WRITER);
}

static FlagKind find_option(const Command *command, const char *name)
{
    const WeirOption *option =
        takes_role(command, ROLE_SOURCE) ? options_find(read_options, name) : NULL;
    if (!option && command->moves_data && !(option = options_find(run_options, name)))
        option = options_find(write_options, name);
    if (option)
        return option_takes_value(option) ? VALUED : SWITCH;
    const GPtrArray *all = takes_role(command, ROLE_SOURCE) ? registry_plugins() : NULL;
    for (size_t i = 0; all && i < all->len; i++) {
        for (Role role = 0; role < ROLE_COUNT; role++) {
            const RoleManifest *manifest = &((Manifest *)all->pdata[i])->roles[role];
            if (takes_role(command, role) && word_list_has(manifest->options, name))
                return word_list_has(manifest->switches, name) ? SWITCH : VALUED;
        }
    }
    return UNKNOWN;
}

static FlagKind look_up(const Command *command, const char *name, char **key)
{
    FlagKind kind = find_flag(command->flags, name, key);
    if (!kind && !(kind = find_flag(common_flags, name, key)) && command->moves_data)
        kind = find_flag(data_flags, name, key);
    if (!kind && (kind = find_option(command, name)))
        *key = g_strdup(name);
    return kind;
}

static void add_names(GPtrArray *known, const char *list)
{
    g_autofree char **names = g_strsplit(list ? list : "", "|", -1);
    for (char **name = names; *name; name++)
        g_ptr_array_add(known, *name);
}

GPtrArray *arguments_known_names(const Command *command)
{
    GPtrArray *known = g_ptr_array_new_with_free_func(g_free);
    for (const Flag *flag = command->flags; flag && flag->names; flag++)
        add_names(known, flag->names);
    for (const Flag *flag = data_flags; command->moves_data && flag->names; flag++)
        add_names(known, flag->names);
    options_list_names(command->moves_data ? run_options : NULL, known);
    options_list_names(command->moves_data ? write_options : NULL, known);
    options_list_names(takes_role(command, ROLE_SOURCE) ? read_options : NULL, known);
    for (size_t i = 0; i < registry_plugins()->len; i++)
        for (Role role = 0; role < ROLE_COUNT; role++)
            if (takes_role(command, role))
                add_names(known, ((Manifest *)registry_plugins()->pdata[i])->roles[role].options);
    return known;
}

static bool fail_unknown(const Command *command, const char *name, const char *word, GError **error)
{
    g_autoptr(GPtrArray) known = arguments_known_names(command);
    const char *nearest =
        strlen(name) > 1 ? weir_nearest_name(name, (const char **)known->pdata, known->len) : NULL;
    int length = (int)(word[1] == '-' ? strcspn(word, "=") : 2);
    if (!nearest)
        return weir_fail(error, "unknown flag %.*s; see `weir %s --help`", length, word,
                         command->name);
    g_autofree char *flag = g_strdelimit(g_strdup(nearest), "_", '-');
    return weir_fail(error, "unknown flag %.*s; did you mean --%s?", length, word, flag);
}

static bool parse_flag(const Command *command, char ***words, Settings *arguments, GError **error)
{
    const char *word = **words;
    bool is_long = word[1] == '-';
    const char *start = word + 1 + is_long,
               *end = is_long ? start + strcspn(start, "=") : start + 1;
    const char *value = *end ? end + (*end == '=') : NULL;
    g_autofree char *name = g_strdelimit(g_strndup(start, (size_t)(end - start)), "-", '_');
    g_autofree char *key = NULL;
    FlagKind kind = look_up(command, name, &key);
    if (!kind && !value && g_str_has_prefix(name, "no_") &&
        look_up(command, name + 3, &key) == SWITCH)
        value = "false";
    else if (!kind)
        return fail_unknown(command, name, word, error);
    if (!value && kind == VALUED && !(*words)[1])
        return weir_fail(error, "%s needs a value", word);
    settings_add(arguments, key, value ? value : kind == SWITCH ? "true" : *++*words, 0);
    return true;
}

bool arguments_parse(const Command *command, char **words, Settings *arguments, GError **error)
{
    bool flags_ended = false, parsed = true;
    for (; *words; words++) {
        bool is_flag =
            !flags_ended && (*words)[0] == '-' && (*words)[1] && !g_str_has_prefix(*words, "-- ");
        if (is_flag && g_str_equal(*words, "--"))
            flags_ended = true;
        else if (!is_flag)
            settings_add(arguments, "", *words, 0);
        else
            parsed = parse_flag(command, &words, arguments, parsed ? error : NULL) && parsed;
    }
    for (size_t i = 0; i < arguments->len; i++)
        secret_hide_in_url(settings_at(arguments, i)->value);
    return parsed;
}

bool arguments_switch(const Settings *arguments, const char *key)
{
    const char *value = settings_get(arguments, key);
    return value && !word_list_has(FALSE_WORDS, value);
}

GPtrArray *arguments_words(const Settings *arguments)
{
    GPtrArray *words = g_ptr_array_new();
    for (size_t i = 0; i < arguments->len; i++)
        if (!*settings_at(arguments, i)->key)
            g_ptr_array_add(words, settings_at(arguments, i)->value);
    return words;
}

int command_fail(GError *error)
{
    say(LEVEL_ERROR, "%s", error->message);
    g_error_free(error);
    return EXIT_FAILED;
}

int command_misused(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    GError *error = g_error_new_valist(G_OPTION_ERROR, G_OPTION_ERROR_FAILED, format, values);
    va_end(values);
    return command_fail(error);
}
