#include "pipeline/load.h"

#include "pipeline/load_checks.h"
#include "pipeline/yaml_nodes.h"
#include "run/run.h"
#include "run/url.h"
#include <string.h>

#define OWN_KEYS "name|vars|sources|query|paths|checks|sinks|on_failure"

static bool set_text(const Nodes *nodes, const Member *member, char **text, GError **error)
{
    g_free(*text);
    *text = node_text(nodes, member->value, member->key, text_kind_of_option(member->key), error);
    return *text != NULL;
}

static bool read_settings(const Nodes *nodes, yaml_node_t *node, const char *what,
                          Settings *settings, GError **error)
{
    g_autoptr(GArray) members = node_members(nodes, node, what, error);
    for (size_t i = 0; members && i < members->len; i++)
        if (!node_add_setting(nodes, &g_array_index(members, Member, i), settings, error))
            return false;
    return members != NULL;
}

static bool read_table(const Nodes *nodes, const char *name, yaml_node_t *overrides,
                       GPtrArray *tables, GError **error)
{
    EndpointSpec *table = endpoint_specs_add(tables, name, NULL);
    return !overrides || read_settings(nodes, overrides, name, table->settings, error);
}

/* A name; {name: NAME, overrides}; or a map from names to overrides. */
static bool read_table_item(const Nodes *nodes, yaml_node_t *item, GPtrArray *tables,
                            GError **error)
{
    if (item->type != YAML_MAPPING_NODE) {
        g_autofree char *name = node_text(nodes, item, "a table", PLAIN_TEXT, error);
        return name && read_table(nodes, name, NULL, tables, error);
    }
    g_autoptr(GArray) members = node_members(nodes, item, "a table", error);
    for (size_t i = 0; members && i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        if (!word_list_has("name|table", member->key) || member->value->type != YAML_SCALAR_NODE ||
            node_is_empty(member->value))
            continue;
        g_autofree char *name = node_text(nodes, member->value, "a table", PLAIN_TEXT, error);
        if (!name || !read_table(nodes, name, item, tables, error))
            return false;
        settings_remove(((EndpointSpec *)tables->pdata[tables->len - 1])->settings, member->key);
        return true;
    }
    for (size_t i = 0; members && i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        if (!read_table(nodes, member->key, member->value, tables, error))
            return false;
    }
    return members != NULL;
}

static bool read_tables(const Nodes *nodes, yaml_node_t *node, EndpointSpec *source, GError **error)
{
    source->tables = endpoint_specs_new();
    g_autoptr(GPtrArray) items = node_items(nodes, node);
    for (size_t i = 0; i < items->len; i++)
        if (!read_table_item(nodes, items->pdata[i], source->tables, error))
            return false;
    return true;
}

static bool read_url(const Nodes *nodes, yaml_node_t *node, EndpointSpec *endpoint, GError **error)
{
    return (endpoint->url = node_text(nodes, node, "url", PLAIN_TEXT, error)) != NULL;
}

static bool read_endpoint(const Nodes *nodes, const Member *entry, GPtrArray *list, bool is_source,
                          GError **error)
{
    EndpointSpec *endpoint = endpoint_specs_add(list, entry->key, NULL);
    endpoint->line = entry->line;
    if (entry->value->type == YAML_SCALAR_NODE && !node_is_empty(entry->value))
        return read_url(nodes, entry->value, endpoint, error);
    g_autoptr(GArray) members = node_members(nodes, entry->value, entry->key, error);
    if (!members)
        return false;
    const Member *near_url = NULL;
    for (size_t i = 0; i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        bool read = g_str_equal(member->key, "url")
                        ? read_url(nodes, member->value, endpoint, error)
                    : is_source && g_str_equal(member->key, "tables")
                        ? read_tables(nodes, member->value, endpoint, error)
                        : node_add_setting(nodes, member, endpoint->settings, error);
        if (!read)
            return false;
        if (weir_nearest_name(member->key, (const char *[]){"url"}, 1))
            near_url = member;
    }
    if (!endpoint->url && near_url)
        return member_fail_unknown(near_url, "url", NULL, error);
    return endpoint->url || weir_fail(error, "line %d: %s has no url", entry->line, entry->key);
}

static bool read_endpoints(const Nodes *nodes, const Member *member, GPtrArray *list,
                           GError **error)
{
    g_autoptr(GArray) entries = node_members(nodes, member->value, member->key, error);
    for (size_t i = 0; entries && i < entries->len; i++)
        if (!read_endpoint(nodes, &g_array_index(entries, Member, i), list,
                           g_str_equal(member->key, "sources"), error))
            return false;
    return entries != NULL;
}

/* A list is the arguments; one text is for the shell. */
static bool read_command(const Nodes *nodes, yaml_node_t *node, Spec *spec, GError **error)
{
    if (node->type != YAML_SCALAR_NODE)
        return (spec->failure_command = node_texts(nodes, node, "an argument", error)) != NULL;
    g_autofree char *line = node_text(nodes, node, "command", SHELL_TEXT, error);
    spec->failure_command = line ? g_strdupv((char *[]){"/bin/sh", "-c", line, NULL}) : NULL;
    return line != NULL;
}

static bool read_on_failure(const Nodes *nodes, const Member *member, Spec *spec, GError **error)
{
    if (member->value->type == YAML_SCALAR_NODE) {
        if (!set_text(nodes, member, &spec->failure_url, error))
            return false;
        g_autofree char *scheme = url_scheme(spec->failure_url);
        if (scheme)
            return true;
        g_clear_pointer(&spec->failure_url, g_free);
    }
    if (member->value->type != YAML_MAPPING_NODE)
        return read_command(nodes, member->value, spec, error);
    g_autoptr(GArray) members = node_members(nodes, member->value, member->key, error);
    for (size_t i = 0; members && i < members->len; i++) {
        const Member *part = &g_array_index(members, Member, i);
        bool read = g_str_equal(part->key, "command")
                        ? read_command(nodes, part->value, spec, error)
                    : word_list_has("webhook|url", part->key)
                        ? set_text(nodes, part, &spec->failure_url, error)
                        : member_fail_unknown(part, "command|webhook", NULL, error);
        if (!read)
            return false;
    }
    return members != NULL;
}

static bool read_member(const Nodes *nodes, const Member *member, Spec *spec, GError **error)
{
    const char *key = member->key;
    if (g_str_equal(key, "vars"))
        return true;
    if (g_str_equal(key, "name") || g_str_equal(key, "query"))
        return set_text(nodes, member, *key == 'n' ? &spec->name : &spec->query, error);
    if (g_str_equal(key, "sources") || g_str_equal(key, "sinks"))
        return read_endpoints(nodes, member, key[1] == 'o' ? spec->sources : spec->sinks, error);
    if (g_str_equal(key, "paths"))
        return read_settings(nodes, member->value, key, spec->path_settings, error);
    if (g_str_equal(key, "checks"))
        return checks_load(nodes, member->value, spec, error);
    if (g_str_equal(key, "on_failure"))
        return read_on_failure(nodes, member, spec, error);
    if (options_find(run_options, key))
        return node_add_setting(nodes, member, spec->settings, error);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    options_list_names(run_options, names);
    return member_fail_unknown(member, OWN_KEYS, names, error);
}

static const Member *find_member(const GArray *members, const char *key)
{
    for (size_t i = 0; i < members->len; i++)
        if (g_str_equal(g_array_index(members, Member, i).key, key))
            return &g_array_index(members, Member, i);
    return NULL;
}

/* A variable may use those above it. One that --var replaces is not expanded at all. */
static bool read_variables(const Nodes *nodes, const GArray *members, GError **error)
{
    Variables *variables = nodes->variables;
    const Member *zone = find_member(members, "timezone"), *vars = find_member(members, "vars");
    g_autofree char *timezone =
        zone ? node_text(nodes, zone->value, zone->key, PLAIN_TEXT, NULL) : NULL;
    if (!variables_add_built_in(variables, timezone, error))
        return false;
    g_autoptr(GArray) entries = vars ? node_members(nodes, vars->value, "vars", error) : NULL;
    for (size_t i = 0; entries && i < entries->len; i++) {
        const Member *entry = &g_array_index(entries, Member, i);
        if (settings_get(variables->given, entry->key))
            continue;
        g_autofree char *value = node_text(nodes, entry->value, entry->key, PLAIN_TEXT, error);
        if (!value)
            return false;
        settings_add(variables->own, entry->key, value, entry->line);
    }
    return entries || !vars;
}

static void read_document(yaml_document_t *document, const Settings *given, bool timeless,
                          Spec *spec)
{
    g_autoptr(Settings) own = settings_new();
    Variables variables = {given, own, spec->folder, spec->parameters, .timeless = timeless};
    Nodes nodes = {document, &variables};
    g_autoptr(GArray) members =
        node_members(&nodes, yaml_document_get_root_node(document), "a pipeline", &spec->mistake);
    if (!members)
        return;
    read_variables(&nodes, members, &spec->mistake);
    for (size_t i = 0; i < members->len; i++)
        read_member(&nodes, &g_array_index(members, Member, i), spec,
                    spec->mistake ? NULL : &spec->mistake);
    if (!spec->sinks->len)
        endpoint_specs_add(spec->sinks, "output", "-");
}

static GPtrArray *load(const char *path, const Settings *given, GError **error)
{
    g_autoptr(GPtrArray) documents = yaml_read_file(path, error);
    if (!documents || (!documents->len && !weir_fail(error, "the file holds no pipeline")))
        return NULL;
    g_autofree char *stem = g_path_get_basename(path);
    if (strrchr(stem, '.') > stem)
        *strrchr(stem, '.') = '\0';
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autoptr(GPtrArray) specs = g_ptr_array_new_with_free_func((GDestroyNotify)spec_free);
    for (size_t i = 0; i < documents->len; i++) {
        g_autofree char *name = i ? g_strdup_printf("%s-%zu", stem, i + 1) : g_strdup(stem);
        Spec *spec = spec_new(name);
        g_ptr_array_add(specs, spec);
        spec->path = g_strdup(path);
        spec->folder = g_path_get_dirname(absolute);
        spec->timeless = spec_new(name);
        spec->timeless->folder = g_strdup(spec->folder);
        read_document(documents->pdata[i], given, false, spec);
        read_document(documents->pdata[i], given, true, spec->timeless);
        if (!spec->mistake)
            spec->mistake = g_steal_pointer(&spec->timeless->mistake);
        for (size_t sink = 0; !spec->mistake && sink < spec->sinks->len; sink++) {
            EndpointSpec *written = spec->sinks->pdata[sink];
            written->url_varies = !g_str_equal(
                written->url, ((EndpointSpec *)spec->timeless->sinks->pdata[sink])->url);
        }
    }
    return g_steal_pointer(&specs);
}

GPtrArray *pipeline_load(const char *path, const Settings *given, GError **error)
{
    GPtrArray *specs = load(path, given, error);
    error_name_place(error, path);
    return specs;
}
