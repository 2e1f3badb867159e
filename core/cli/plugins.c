#include "cli/commands.h"

#include "cli/scaffold.h"
#include "kit/kit.h"
#include "plugin/options.h"
#include "plugin/registry.h"
#include "run/messages.h"
#include <stdio.h>

static char *roles_of(const Manifest *manifest)
{
    GString *roles = g_string_new(NULL);
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (manifest->roles[role].present)
            g_string_append_printf(roles, "%s%s", roles->len ? ", " : "", role_names[role]);
    return g_string_free(roles, FALSE);
}

static int list(void)
{
    for (size_t i = 0; i < registry_plugins()->len; i++) {
        const Manifest *manifest = registry_plugins()->pdata[i];
        g_autofree char *roles = roles_of(manifest);
        printf("%-12s%-22s%s\n", manifest->name, roles, manifest->summary ? manifest->summary : "");
    }
    for (size_t i = 0; i < registry_problems()->len; i++)
        say(LEVEL_WARNING, "%s", (char *)registry_problems()->pdata[i]);
    return 0;
}

static void print_list(const char *title, const char *list)
{
    g_auto(GStrv) words = g_strsplit(list ? list : "", "|", -1);
    g_autofree char *joined = g_strjoinv(", ", words);
    if (list)
        printf("%s: %s\n", title, joined);
}

static bool describe(const Manifest *manifest, GError **error)
{
    const WeirPlugin *plugin = manifest_load(manifest, error);
    if (!plugin)
        return false;
    g_autofree char *roles = roles_of(manifest);
    printf("%s (%s): %s\n", plugin->name, roles, plugin->summary ? plugin->summary : "");
    print_list("URL schemes", plugin->schemes);
    print_list("File suffixes", plugin->suffixes);
    print_list("Also called", plugin->aliases);
    for (Role role = 0; role < ROLE_COUNT; role++) {
        g_autofree char *title = g_strconcat("Options of the ", role_names[role], NULL);
        help_print_options(title, plugin_options(plugin, role, NULL));
    }
    return true;
}

static int show(const char *name)
{
    GError *error = NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    size_t shown = 0;
    for (size_t i = 0; i < registry_plugins()->len; i++) {
        const Manifest *manifest = registry_plugins()->pdata[i];
        g_ptr_array_add(names, (char *)manifest->name);
        if (!word_list_has(manifest->name, name) && !word_list_has(manifest->aliases, name) &&
            !word_list_has(manifest->schemes, name))
            continue;
        if (shown++)
            printf("\n");
        if (!describe(manifest, &error))
            return command_fail(error);
    }
    if (shown)
        return 0;
    weir_fail(&error, "no plugin is called '%s'", name);
    error_suggest(&error, name, (const char **)names->pdata, names->len);
    registry_explain(&error);
    return command_fail(error);
}

static int print_manifest(const char *path)
{
    GError *error = NULL;
    json_auto_t *manifest = manifest_describe(path, &error);
    return manifest ? json_dumpf(manifest, stdout, JSON_COMPACT) != 0 : command_fail(error);
}

static int test(const char *path, const Settings *arguments)
{
    g_autoptr(Settings) in = settings_new();
    g_autoptr(Settings) out = settings_new();
    for (size_t i = 0; i < arguments->len; i++) {
        const Setting *setting = settings_at(arguments, i);
        if (word_list_has("in|out", setting->key) &&
            !settings_add_pair(*setting->key == 'i' ? in : out, setting->value))
            return command_misused("--%s takes KEY=VALUE", setting->key);
    }
    GError *error = NULL;
    int failures = kit_run(
        path,
        &(KitOptions){settings_get(arguments, "url"), settings_get(arguments, "sample"), in, out},
        &error);
    fflush(stdout);
    return failures < 0 ? command_fail(error)
           : failures   ? command_misused("%d of the checks failed", failures)
                        : 0;
}

static int create(const char *kind, const char *name)
{
    GError *error = NULL;
    if (!scaffold_plugin(kind, name, &error))
        return command_fail(error);
    say(LEVEL_INFO, "wrote %s/; its README.md says how to build and try it", name);
    return 0;
}

static int run(const Settings *arguments)
{
    g_autoptr(GPtrArray) words = arguments_words(arguments);
    if (words->len == 2 && g_str_equal(words->pdata[0], "manifest"))
        return print_manifest(words->pdata[1]);
    if (words->len == 2 && g_str_equal(words->pdata[0], "test"))
        return test(words->pdata[1], arguments);
    if (words->len == 3 && g_str_equal(words->pdata[0], "new"))
        return create(words->pdata[1], words->pdata[2]);
    if (words->len > 1 || (words->len && word_list_has("new|test|manifest", words->pdata[0])))
        return command_misused(
            "plugins takes a name, new KIND NAME, or test MODULE.so; see `weir plugins --help`");
    return words->len ? show(words->pdata[0]) : list();
}

const Command plugins_command = {
    .name = "plugins",
    .summary = "List the plugins, show one's options, or start and test your own",
    .usage =
        "  weir plugins [NAME]\n"
        "  weir plugins new source|format|sink NAME\n"
        "  weir plugins test MODULE.so\n"
        "  weir plugins manifest MODULE.so > MODULE.json      (saves loading it at each start)",
    .flags = (const Flag[]){{"url", "URL", "test: where a source, sink or store may be tried"},
                            {"sample", "FILE", "test: a file for a format that is only read"},
                            {"in", "KEY=VALUE", "test: an option for reading"},
                            {"out", "KEY=VALUE", "test: an option for writing"},
                            {0}},
    .examples = "  weir plugins\n  weir plugins csv",
    .run = run,
};
