/* The AWS CLI's files. GKeyFile cannot read them: they have ";" comments and nested blocks. */
#include "account.h"

/* NULL for the config file's other sections, such as [sso-session NAME]. */
static GHashTable *open_section(GHashTable *profiles, char *heading, bool is_config)
{
    heading[strcspn(heading, "]")] = '\0';
    char *name = g_strstrip(heading + 1);
    if (is_config && g_str_has_prefix(name, "profile "))
        name = g_strstrip(g_strdelimit(name + strlen("profile "), "\"'", ' '));
    else if (is_config && !g_str_equal(name, "default"))
        return NULL;
    if (!g_hash_table_contains(profiles, name))
        g_hash_table_insert(profiles, g_strdup(name),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free));
    return g_hash_table_lookup(profiles, name);
}

static void read_profiles(GHashTable *profiles, const char *text, bool is_config)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GHashTable *settings = NULL;
    size_t outer_indent = SIZE_MAX;
    for (char **each = lines; *each; each++) {
        size_t indent = strspn(*each, " \t");
        char *line = g_strstrip(*each), *equals = strchr(line, '=');
        if (*line == '[') {
            settings = open_section(profiles, line, is_config);
            outer_indent = SIZE_MAX;
        } else if (settings && equals && !strchr("#;", *line) && indent <= outer_indent) {
            *equals = '\0';
            const char *value = g_strstrip(equals + 1);
            /* A key with no value opens a block of settings for one service. */
            outer_indent = *value ? SIZE_MAX : indent;
            if (*value)
                g_hash_table_insert(settings, g_ascii_strdown(g_strchomp(line), -1),
                                    g_strdup(value));
        }
    }
}

static bool load_file(GHashTable *profiles, const char *chosen, const char *name, WeirError **error)
{
    g_autofree char *path =
        chosen ? g_strdup(chosen) : g_build_filename(g_get_home_dir(), ".aws", name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    read_profiles(profiles, text, g_str_equal(name, "config"));
    return true;
}

GHashTable *aws_profiles_load(WeirError **error)
{
    g_autoptr(GHashTable) profiles =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    if (!load_file(profiles, variable("AWS_CONFIG_FILE"), "config", error) ||
        !load_file(profiles, variable("AWS_SHARED_CREDENTIALS_FILE"), "credentials", error))
        return NULL;
    return g_steal_pointer(&profiles);
}

const char *aws_setting(const Aws *aws, const char *profile, const char *key)
{
    GHashTable *settings = g_hash_table_lookup(aws->profiles, profile);
    return settings ? g_hash_table_lookup(settings, key) : NULL;
}
