/* The JSON Schema of pipeline files, for editors. Any value may be a ${VARIABLE}, and so text. */
#include "cli/describe.h"

#include "table/endpoint.h"
#include <stdio.h>

static json_t *value_schema(const WeirOption *option)
{
    json_t *variable = json_pack("{s:s, s:s}", "type", "string", "pattern", "\\$\\{");
    if (option->type == WEIR_OPTION_CHOICE) {
        g_auto(GStrv) names = g_strsplit(option->choices, "|", -1);
        json_t *choices = json_array();
        for (char **name = names; *name; name++)
            json_array_append_new(choices, json_string(*name));
        return json_pack("[{s:o}, o]", "enum", choices, variable);
    }
    if (!option_takes_value(option) || option->type == WEIR_OPTION_INTEGER)
        return json_pack("[{s:s}, o]", "type", option_takes_value(option) ? "integer" : "boolean",
                         variable);
    json_decref(variable);
    if (option->type == WEIR_OPTION_LIST || option->type == WEIR_OPTION_NAMES)
        return json_pack("[{s:[s,s,s,s]}]", "type", "array", "object", "string", "number");
    return json_pack("[{s:[s,s]}]", "type", "string", "number");
}

/* Plugins may give one name different values; any of them is allowed. */
static void add_option(const WeirOption *option, size_t offset G_GNUC_UNUSED, void *properties)
{
    g_autofree char *list = g_strjoin("|", option->name, option->aliases, NULL);
    g_auto(GStrv) names = g_strsplit(list, "|", -1);
    json_auto_t *forms = value_schema(option);
    for (char **name = names; *name; name++) {
        if (!json_object_get(properties, *name))
            json_object_set_new(properties, *name,
                                json_pack("{s:s*, s:[]}", "description", option->help, "anyOf"));
        json_t *known = json_object_get(json_object_get(properties, *name), "anyOf");
        if (!json_equal(json_array_get(known, 0), json_array_get(forms, 0)))
            json_array_extend(known, forms);
    }
}

static json_t *endpoints_schema(bool sinks)
{
    json_t *properties = json_pack("{s:{s:s, s:s}}", "url", "type", "string", "description",
                                   "A path, a URL or a profile's name");
    if (!sinks)
        json_object_set_new(
            properties, "tables",
            json_pack("{s:s}", "description", "Names or globs of tables, each run on its own"));
    options_walk(sinks ? write_options : read_options, add_option, properties);
    g_autoptr(GPtrArray) plugins = describe_plugins();
    const Role roles[] = {ROLE_STORAGE, sinks ? ROLE_SINK : ROLE_SOURCE,
                          sinks ? ROLE_WRITER : ROLE_READER};
    for (size_t i = 0; i < plugins->len; i++)
        for (size_t role = 0; role < G_N_ELEMENTS(roles); role++)
            options_walk(plugin_options(plugins->pdata[i], roles[role], NULL), add_option,
                         properties);
    return json_pack("{s:s, s:{s:[s,s], s:o, s:[s], s:b}}", "type", "object",
                     "additionalProperties", "type", "string", "object", "properties", properties,
                     "required", "url", "additionalProperties", false);
}

void describe_schema(void)
{
    static const char *const own[][2] = {
        {"name", "Names the lock, the history and the checkpoints"},
        {"vars", "Variables, for ${NAME} and :name"},
        {"query", "SQL over the sources"},
        {"paths", "Reading options for the paths that the query names"},
        {"checks", "min_rows, max_rows, not_null, unique and named SQL conditions"},
        {"on_failure", "A command or webhook that gets the report of a failed run"},
    };
    json_t *properties = json_pack("{s:o, s:o}", "sources", endpoints_schema(false), "sinks",
                                   endpoints_schema(true));
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        json_object_set_new(properties, own[i][0], json_pack("{s:s}", "description", own[i][1]));
    options_walk(run_options, add_option, properties);
    json_auto_t *schema =
        json_pack("{s:s, s:s, s:s, s:o, s:b}", "$schema", "http://json-schema.org/draft-07/schema#",
                  "title", "A weir pipeline", "type", "object", "properties", properties,
                  "additionalProperties", false);
    json_dumpf(schema, stdout, JSON_INDENT(1));
    putchar('\n');
}
