#include "table/endpoint.h"

#include "run/messages.h"
#include "run/url.h"
#include <string.h>

static const Manifest *cut_suffix(char *name, Role role)
{
    char *dot = strrchr(name, '.');
    const Manifest *found = dot && dot != name ? registry_by_suffix(role, dot + 1) : NULL;
    if (found)
        *dot = '\0';
    return found;
}

void name_parts_read(NameParts *parts, const char *url, Role format_role)
{
    parts->stem = url_file_name(url);
    parts->codec = cut_suffix(parts->stem, ROLE_CODEC);
    parts->archive = cut_suffix(parts->stem, ROLE_ARCHIVE);
    parts->format = cut_suffix(parts->stem, format_role);
}

void name_parts_clear(NameParts *parts)
{
    g_free(parts->stem);
}

static Role rows_role(Party party)
{
    return party == PARTY_SINK ? ROLE_SINK : ROLE_SOURCE;
}

static Role format_role(Party party)
{
    return party == PARTY_SINK ? ROLE_WRITER : ROLE_READER;
}

static const WeirOption *core_options(Party party)
{
    return party == PARTY_SINK ? write_options : read_options;
}

bool url_carries_rows(Party party, const char *url)
{
    g_autofree char *scheme = url_scheme(url);
    return registry_by_scheme(rows_role(party), scheme) != NULL;
}

static bool find_plugin(Endpoint *endpoint, const char *url, GError **error)
{
    g_autofree char *scheme = url_scheme(url);
    endpoint->role =
        url_carries_rows(endpoint->party, url) ? rows_role(endpoint->party) : ROLE_STORAGE;
    endpoint->plugin = registry_by_scheme(endpoint->role, scheme ? scheme : "file");
    if (endpoint->plugin)
        return true;
    g_autofree char *package = scheme ? registry_package_for(scheme) : NULL;
    weir_fail(error, "no plugin %s %s:// URLs; %s%s",
              endpoint->party == PARTY_SINK ? "writes to" : "reads", scheme ? scheme : "file",
              package ? "it is in the package " : "`weir plugins` lists those installed",
              package ? package : "");
    registry_explain(error);
    return false;
}

static bool find_format(Endpoint *endpoint, const char *url, GError **error)
{
    if (endpoint->role != ROLE_STORAGE)
        return true;
    Role role = format_role(endpoint->party);
    g_auto(NameParts) name = {0};
    name_parts_read(&name, url, role);
    const char *format = settings_get(endpoint->settings, "format");
    endpoint->format = format ? registry_require(role, format, "format", error) : name.format;
    if (format && !endpoint->format)
        return false;

    /* A format with a compression option of its own compresses inside the file. */
    const char *codec = settings_get(endpoint->settings, "compression");
    if (endpoint->format && word_list_has(endpoint->format->roles[role].options, "compression"))
        codec = NULL;
    if (codec && g_str_equal(codec, "none"))
        return true;
    endpoint->codec =
        codec ? registry_require(ROLE_CODEC, codec, "compression", error) : name.codec;
    return !codec || endpoint->codec;
}

/* Each option list that the endpoint answers to, besides the core's. */
static GPtrArray *option_lists(const Endpoint *endpoint)
{
    GPtrArray *lists = g_ptr_array_new();
    g_ptr_array_add(lists, (char *)endpoint->plugin->roles[endpoint->role].options);
    Role role = format_role(endpoint->party);
    const GPtrArray *all = registry_plugins();
    for (size_t i = 0; endpoint->role == ROLE_STORAGE && i < all->len; i++) {
        const Manifest *manifest = all->pdata[i];
        if (manifest == endpoint->format || !endpoint->format)
            g_ptr_array_add(lists, (char *)manifest->roles[role].options);
    }
    return lists;
}

static bool has_option(const Endpoint *endpoint, const char *key)
{
    g_autoptr(GPtrArray) lists = option_lists(endpoint);
    for (size_t i = 0; i < lists->len; i++)
        if (word_list_has(lists->pdata[i], key))
            return true;
    return options_find(core_options(endpoint->party), key) != NULL;
}

/* As --no-header is, `no_header: true` is a way to write `header: false`. */
static bool is_negation(const Endpoint *endpoint, const char *key)
{
    return g_str_has_prefix(key, "no_") && !has_option(endpoint, key) &&
           has_option(endpoint, key + strlen("no_"));
}

bool endpoint_takes(const Endpoint *endpoint, const char *key)
{
    return has_option(endpoint, key) || is_negation(endpoint, key);
}

static void resolve_negations(Endpoint *endpoint)
{
    g_autoptr(Settings) given = endpoint->settings;
    endpoint->settings = settings_new();
    for (size_t i = 0; i < given->len; i++) {
        const Setting *setting = settings_at(given, i);
        bool negates = is_negation(endpoint, setting->key);
        const char *value = !negates                                     ? setting->value
                            : word_list_has(TRUE_WORDS, setting->value)  ? "false"
                            : word_list_has(FALSE_WORDS, setting->value) ? "true"
                                                                         : setting->value;
        settings_add(endpoint->settings, setting->key + (negates ? strlen("no_") : 0), value,
                     setting->line);
    }
}

bool endpoint_would_take(Party party, const char *url, const Settings *settings, const char *key)
{
    Endpoint endpoint = {.party = party, .settings = (Settings *)settings};
    return find_plugin(&endpoint, url, NULL) && find_format(&endpoint, url, NULL) &&
           endpoint_takes(&endpoint, key);
}

bool endpoint_option_is_secret(const char *key)
{
    const GPtrArray *all = registry_plugins();
    for (size_t i = 0; i < all->len; i++)
        for (Role role = 0; role < ROLE_COUNT; role++)
            if (word_list_has(((Manifest *)all->pdata[i])->roles[role].secrets, key))
                return true;
    return false;
}

static bool check_names(const Endpoint *endpoint, GError **error)
{
    for (size_t i = 0; i < endpoint->settings->len; i++) {
        const Setting *setting = settings_at(endpoint->settings, i);
        if (endpoint_takes(endpoint, setting->key))
            continue;
        g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GPtrArray) lists = option_lists(endpoint);
        for (size_t list = 0; list < lists->len; list++) {
            g_autofree char **names =
                g_strsplit(lists->pdata[list] ? lists->pdata[list] : "", "|", -1);
            for (char **name = names; *name; name++)
                g_ptr_array_add(known, *name);
        }
        options_list_names(core_options(endpoint->party), known);
        g_ptr_array_add(known, g_strdup("url"));
        return setting_fail_unknown(setting, known, error);
    }
    return true;
}

/* Moves the parameters that are options into the settings, and leaves the rest to the plugin. */
static char *take_parameters(Endpoint *endpoint, const char *url)
{
    g_autofree char *masked = url_mask(url, "");
    if (!strchr(masked, '?'))
        return g_strdup(url);
    const char *at = strchr(url, '@'), *mark = strchr(url, '?');
    if (at && mark < at && strchr(masked, '@') < strchr(masked, '?'))
        mark = strchr(at, '?');
    GString *rest = g_string_new_len(url, mark - url);
    g_auto(GStrv) parameters = g_strsplit(mark + 1, "&", -1);
    char separator = '?';
    for (char **parameter = parameters; *parameter; parameter++) {
        g_autofree char *key =
            g_strdelimit(g_strndup(*parameter, strcspn(*parameter, "=")), "-", '_');
        g_autofree char *decoded = g_uri_unescape_string(*parameter, NULL);
        if (endpoint_takes(endpoint, key) &&
            settings_add_pair(endpoint->settings, decoded ? decoded : *parameter))
            continue;
        g_string_append_printf(rest, "%c%s", separator, *parameter);
        separator = '&';
    }
    return g_string_free(rest, FALSE);
}

static char *local_url(const char *url, const char *folder)
{
    g_autofree char *scheme = url_scheme(url);
    if (g_strcmp0(scheme, "file") == 0)
        url += strlen("file://");
    else if (scheme)
        return g_strdup(url);
    return path_resolve(folder, url);
}

void *endpoint_config(const Endpoint *endpoint, const Manifest *manifest, Role role,
                      const WeirPlugin **plugin, GError **error)
{
    if (!(*plugin = manifest_load(manifest, error)))
        return NULL;
    size_t size;
    const WeirOption *table = plugin_options(*plugin, role, &size);
    return config_new(table, size, endpoint->settings, endpoint->folder, error);
}

static bool check_values(const Endpoint *endpoint, const Manifest *manifest, Role role,
                         GError **error)
{
    const WeirPlugin *plugin;
    void *config = manifest ? endpoint_config(endpoint, manifest, role, &plugin, error) : NULL;
    config_free(config);
    return config || !manifest;
}

static void hide_secrets(const Settings *settings)
{
    for (size_t i = 0; i < settings->len; i++)
        if (endpoint_option_is_secret(settings_at(settings, i)->key))
            secret_hide(settings_at(settings, i)->value);
}

Endpoint *endpoint_new(Party party, const char *url, const Settings *settings, const char *folder,
                       GError **error)
{
    secret_hide_in_url(url);
    g_autoptr(Endpoint) endpoint = g_new0(Endpoint, 1);
    endpoint->party = party;
    endpoint->folder = folder;
    endpoint->settings = settings_new();
    if (!find_plugin(endpoint, url, error))
        return NULL;
    endpoint->url =
        endpoint->role == ROLE_STORAGE ? local_url(url, folder) : take_parameters(endpoint, url);
    settings_add_all(endpoint->settings, settings);
    hide_secrets(endpoint->settings);
    if (!find_format(endpoint, url, error))
        return NULL;
    resolve_negations(endpoint);
    if (!check_names(endpoint, error) ||
        !check_values(endpoint, endpoint->plugin, endpoint->role, error) ||
        !check_values(endpoint, endpoint->format, format_role(party), error))
        return NULL;
    if (party == PARTY_SINK)
        endpoint->write =
            config_new(write_options, sizeof(WriteOptions), endpoint->settings, folder, error);
    else
        endpoint->read =
            config_new(read_options, sizeof(ReadOptions), endpoint->settings, folder, error);
    return endpoint->read || endpoint->write ? g_steal_pointer(&endpoint) : NULL;
}

void endpoint_free(Endpoint *endpoint)
{
    if (!endpoint)
        return;
    g_free(endpoint->url);
    g_ptr_array_unref(endpoint->settings);
    config_free(endpoint->read);
    config_free(endpoint->write);
    g_free(endpoint);
}

static char *stem_of(const char *url)
{
    g_autofree char *path = g_strdup(url);
    for (;;) {
        g_auto(NameParts) name = {0};
        name_parts_read(&name, path, ROLE_READER);
        char *dot = name.format || name.archive ? NULL : strrchr(name.stem, '.');
        if (dot && dot != name.stem)
            *dot = '\0';
        /* A glob is known by what comes before its wildcard, or else by its folder. */
        size_t length = strcspn(name.stem, "*?");
        while (name.stem[length] && length && strchr("-_. ", name.stem[length - 1]))
            length--;
        char *slash = strrchr(path, '/');
        if (length || !slash)
            return length ? g_strndup(name.stem, length) : g_strdup("data");
        *slash = '\0';
    }
}

static char *rows_name(const char *url, const Settings *settings)
{
    Endpoint endpoint = {.party = PARTY_SOURCE, .settings = settings_new()};
    g_autoptr(GPtrArray) all = endpoint.settings;
    find_plugin(&endpoint, url, NULL);
    g_autofree char *bare = take_parameters(&endpoint, url);
    settings_add_all(all, settings);
    const char *table = settings_get(all, "source_table");
    table = table ? table : settings_get(all, "table");
    if (table)
        return g_strdup(table);
    g_autofree char *masked = url_without_credentials(bare);
    masked[strcspn(masked, "?")] = '\0';
    return stem_of(masked);
}

char *endpoint_table_name(const char *url, const Settings *settings)
{
    if (g_str_equal(url, "-"))
        return g_strdup("stdin");
    g_autofree char *bare = url_without_credentials(url);
    g_autofree char *raw =
        url_carries_rows(PARTY_SOURCE, url) ? rows_name(url, settings) : stem_of(bare);
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    GString *name = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(name,
                                g_unichar_isalnum(g_utf8_get_char(at)) ? g_utf8_get_char(at) : '_');
    return g_string_free(name, FALSE);
}
