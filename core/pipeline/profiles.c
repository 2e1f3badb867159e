#include "pipeline/profiles.h"

#include "pipeline/yaml_nodes.h"
#include "run/url.h"
#include "table/endpoint.h"
#include <string.h>

#define GUARDS "production|confirm_writes|read_only"

static char *profiles_path(void)
{
    const char *named = g_getenv("WEIR_CONNECTIONS");
    return named ? g_strdup(named)
                 : g_build_filename(g_get_user_config_dir(), "weir", "connections.yaml", NULL);
}

static bool read_profile(const Nodes *nodes, const Member *profile, Settings *settings,
                         GError **error)
{
    if (profile->value->type == YAML_SCALAR_NODE)
        return node_add_setting(nodes, &(Member){"url", profile->value, profile->line}, settings,
                                error);
    g_autoptr(GArray) members = node_members(nodes, profile->value, profile->key, error);
    for (size_t i = 0; members && i < members->len; i++)
        if (!node_add_setting(nodes, &g_array_index(members, Member, i), settings, error))
            return false;
    return members && (settings_get(settings, "url") ||
                       weir_fail(error, "line %d: %s has no url", profile->line, profile->key));
}

/* Leaves `found` empty, and fills `names`, if there is no such profile. */
static bool find_profile(const char *path, const char *name, Settings *found, GPtrArray *names,
                         GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GPtrArray) documents = yaml_read_file(path, error);
    if (!documents || !documents->len)
        return documents != NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    Nodes nodes = {documents->pdata[0], &(Variables){.folder = absolute}};
    g_autoptr(GArray) profiles =
        node_members(&nodes, yaml_document_get_root_node(nodes.document), "the file", error);
    for (size_t i = 0; profiles && i < profiles->len; i++) {
        const Member *profile = &g_array_index(profiles, Member, i);
        if (g_str_equal(profile->key, name))
            return read_profile(&nodes, profile, found, error);
        g_ptr_array_add(names, g_strdup(profile->key));
    }
    return profiles != NULL;
}

static bool merge(Party party, const char *url, const Settings *profile, Settings *settings,
                  GError **error)
{
    g_autoptr(Settings) own = settings_copy(settings);
    g_autoptr(Settings) guards = settings_new();
    g_ptr_array_set_size(settings, 0);
    for (size_t i = 0; i < profile->len; i++) {
        const Setting *setting = settings_at(profile, i);
        if (endpoint_would_take(party, url, own, setting->key)) {
            settings_add(word_list_has(GUARDS, setting->key) ? guards : settings, setting->key,
                         setting->value, 0);
        } else if (!g_str_equal(setting->key, "url") &&
                   !endpoint_would_take(party == PARTY_SINK ? PARTY_SOURCE : PARTY_SINK, url, own,
                                        setting->key) &&
                   url_carries_rows(party, url)) {
            return member_fail_unknown(&(Member){setting->key, NULL, setting->line},
                                       "url|tls|database|" GUARDS, NULL, error);
        }
    }
    settings_add_all(settings, own);
    for (size_t i = 0; i < guards->len; i++)
        if (!word_list_has(FALSE_WORDS, settings_at(guards, i)->value))
            settings_add(settings, settings_at(guards, i)->key, settings_at(guards, i)->value, 0);
    return true;
}

char *profile_resolve(Party party, const char *url, Settings *settings, bool required,
                      GError **error)
{
    g_autofree char *scheme = url_scheme(url);
    g_autofree char *name = g_strndup(url, strcspn(url, "?"));
    if (scheme || (!required && (strchr(name, '/') || g_str_equal(name, "-"))))
        return g_strdup(url);
    g_autofree char *path = profiles_path();
    g_autoptr(Settings) profile = settings_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *base = NULL;
    if (!find_profile(path, name, profile, names, error) ||
        ((base = settings_get(profile, "url")) && !merge(party, base, profile, settings, error))) {
        error_name_place(error, path);
        return NULL;
    }
    const char *parameters = url + strlen(name);
    if (base)
        return g_strconcat(base,
                           !*parameters        ? ""
                           : strchr(base, '?') ? "&"
                                               : "?",
                           parameters + (*parameters != 0), NULL);
    if (!required)
        return g_strdup(url);
    weir_fail(error, "'%s' is neither a database URL, such as sqlite:///a.db, nor a profile in %s",
              name, path);
    error_suggest(error, name, (const char **)names->pdata, names->len);
    return NULL;
}
