#include "plugin/manifest.h"

#include "plugin/options.h"

static void add_words(json_t *role, const char *key, const WeirOption *option)
{
    const char *before = json_string_value(json_object_get(role, key));
    json_object_set_new(role, key,
                        json_sprintf("%s%s%s%s%s", before ? before : "", before ? "|" : "",
                                     option->name, option->aliases ? "|" : "",
                                     option->aliases ? option->aliases : ""));
}

static void describe_option(const WeirOption *option, size_t offset G_GNUC_UNUSED, void *role)
{
    add_words(role, "options", option);
    if (!option_takes_value(option))
        add_words(role, "switches", option);
    if (option->flags & WEIR_OPTION_SECRET)
        add_words(role, "secrets", option);
}

static json_t *describe_plugin(const WeirPlugin *plugin)
{
    json_t *entry = json_pack("{s:s, s:s*, s:s*, s:s*, s:s*, s:s*, s:s*, s:i, s:b}", "name",
                              plugin->name, "aliases", plugin->aliases, "summary", plugin->summary,
                              "schemes", plugin->schemes, "suffixes", plugin->suffixes, "magic",
                              plugin->magic, "media_types", plugin->media_types, "flags",
                              (int)plugin->flags, "probes", plugin->probe != NULL);
    for (Role role = 0; role < ROLE_COUNT; role++) {
        if (!plugin_has_role(plugin, role))
            continue;
        json_t *described = json_object();
        options_walk(plugin_options(plugin, role, NULL), describe_option, described);
        json_object_set_new(entry, role_names[role], described);
    }
    return entry;
}

json_t *manifest_describe(const char *module_path, GError **error)
{
    const GPtrArray *plugins = module_load(module_path, error);
    if (!plugins)
        return NULL;
    json_t *entries = json_array();
    for (size_t i = 0; i < plugins->len; i++)
        json_array_append_new(entries, describe_plugin(plugins->pdata[i]));
    return json_pack("{s:i, s:o}", "abi", WEIR_ABI, "plugins", entries);
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

bool manifest_read(json_t *description, const char *module_path, GPtrArray *manifests)
{
    if (json_integer_value(json_object_get(description, "abi")) != WEIR_ABI)
        return false;
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(description, "plugins"), index, entry) {
        if (!text_of(entry, "name"))
            continue;
        Manifest manifest = {
            .path = g_intern_string(module_path),
            .name = text_of(entry, "name"),
            .aliases = text_of(entry, "aliases"),
            .summary = text_of(entry, "summary"),
            .schemes = text_of(entry, "schemes"),
            .suffixes = text_of(entry, "suffixes"),
            .magic = text_of(entry, "magic"),
            .media_types = text_of(entry, "media_types"),
            .flags = (uint32_t)json_integer_value(json_object_get(entry, "flags")),
            .probes = json_is_true(json_object_get(entry, "probes")),
            .document = json_incref(entry),
        };
        for (Role role = 0; role < ROLE_COUNT; role++) {
            const json_t *part = json_object_get(entry, role_names[role]);
            manifest.roles[role] =
                (RoleManifest){part != NULL, text_of(part, "options"), text_of(part, "switches"),
                               text_of(part, "secrets")};
        }
        g_ptr_array_add(manifests, g_memdup2(&manifest, sizeof manifest));
    }
    return true;
}

const WeirPlugin *manifest_load(const Manifest *manifest, GError **error)
{
    const GPtrArray *plugins = module_load(manifest->path, error);
    if (!plugins)
        return NULL;
    for (size_t i = 0; i < plugins->len; i++) {
        const WeirPlugin *plugin = plugins->pdata[i];
        bool same = g_str_equal(plugin->name, manifest->name);
        for (Role role = 0; role < ROLE_COUNT; role++)
            same = same && plugin_has_role(plugin, role) == manifest->roles[role].present;
        if (same)
            return plugin;
    }
    weir_fail(error,
              "the manifest of %s is out of date; remove it, or write it again with "
              "`weir plugins manifest`",
              manifest->path);
    return NULL;
}
