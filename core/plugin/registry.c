#include "plugin/registry.h"

#include "plugin/settings.h"
#include <dlfcn.h>
#include <string.h>
#include <sys/stat.h>

static GPtrArray *plugins, *problems;
static char *bundled_folder;

static bool is_older(const char *path, const char *than)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(than, &b) == 0 && a.st_mtime < b.st_mtime;
}

static json_t *read_manifest(const char *path)
{
    g_autofree char *text = NULL;
    size_t size;
    return g_file_get_contents(path, &text, &size, NULL) ? json_loadb(text, size, 0, NULL) : NULL;
}

static void add_module(const char *path, bool bundled)
{
    g_autofree char *manifest = g_strdup_printf("%.*s.json", (int)(strlen(path) - 3), path);
    json_auto_t *stored = bundled || !is_older(manifest, path) ? read_manifest(manifest) : NULL;
    if (manifest_read(stored, path, plugins))
        return;
    g_autoptr(GError) error = NULL;
    json_auto_t *asked = manifest_describe(path, &error);
    if (asked)
        manifest_read(asked, path, plugins);
    else
        g_ptr_array_add(problems, g_strdup(error->message));
}

static void add_folder(const char *folder, bool bundled)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (!listing)
        return;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, ".so"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    words_sort(paths);
    for (size_t i = 0; i < paths->len; i++)
        add_module(paths->pdata[i], bundled);
}

static void find_plugins(void)
{
    plugins = g_ptr_array_new();
    problems = g_ptr_array_new();
    const char *search = g_getenv("WEIR_PLUGIN_PATH");
    g_auto(GStrv) folders = g_strsplit(search ? search : "", ":", -1);
    for (char **folder = folders; *folder; folder++)
        if (**folder)
            add_folder(*folder, false);
    g_autofree char *user = g_build_filename(g_get_user_data_dir(), "weir", "plugins", NULL);
    add_folder(user, false);

    Dl_info library;
    if (!dladdr(&plugins, &library))
        return;
    g_autofree char *beside = g_path_get_dirname(library.dli_fname);
    g_autofree char *installed = g_build_filename(beside, "weir", NULL);
    g_autofree char *build_tree = g_canonicalize_filename("../plugins", beside);
    bundled_folder = g_strdup(g_file_test(installed, G_FILE_TEST_IS_DIR) ? installed : build_tree);
    add_folder(bundled_folder, true);
}

const GPtrArray *registry_plugins(void)
{
    static gsize found;
    if (g_once_init_enter(&found)) {
        find_plugins();
        g_once_init_leave(&found, 1);
    }
    return plugins;
}

const char *registry_bundled_folder(void)
{
    registry_plugins();
    return bundled_folder;
}

void registry_put_first(const char *module_path)
{
    GPtrArray *others = (GPtrArray *)registry_plugins();
    plugins = g_ptr_array_new();
    add_module(module_path, false);
    g_ptr_array_extend_and_steal(plugins, others);
}

char *registry_package_for(const char *scheme)
{
    g_autofree char *path = g_build_filename(registry_bundled_folder(), "packages.ini", NULL);
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL);
    g_auto(GStrv) packages = g_key_file_get_keys(file, "packages", NULL, NULL);
    for (char **package = packages; package && *package; package++) {
        g_autofree char *schemes = g_key_file_get_string(file, "packages", *package, NULL);
        if (word_list_has(schemes, scheme))
            return g_strdup(*package);
    }
    return NULL;
}

const GPtrArray *registry_problems(void)
{
    registry_plugins();
    return problems;
}

static const Manifest *find(Role role, size_t list_offset, const char *word)
{
    const GPtrArray *all = registry_plugins();
    for (size_t i = 0; word && i < all->len; i++) {
        const Manifest *manifest = all->pdata[i];
        if (manifest->roles[role].present &&
            word_list_has(G_STRUCT_MEMBER(const char *, manifest, list_offset), word))
            return manifest;
    }
    return NULL;
}

const Manifest *registry_by_name(Role role, const char *name)
{
    const Manifest *named = find(role, offsetof(Manifest, name), name);
    return named ? named : find(role, offsetof(Manifest, aliases), name);
}

const Manifest *registry_by_scheme(Role role, const char *scheme)
{
    return find(role, offsetof(Manifest, schemes), scheme);
}

const Manifest *registry_by_suffix(Role role, const char *suffix)
{
    return find(role, offsetof(Manifest, suffixes), suffix);
}

const Manifest *registry_by_media_type(Role role, const char *media_type)
{
    g_autofree char *bare = media_type ? g_strndup(media_type, strcspn(media_type, "; ")) : NULL;
    return find(role, offsetof(Manifest, media_types), bare);
}

const Manifest *registry_require(Role role, const char *name, const char *what, GError **error)
{
    const Manifest *found = registry_by_name(role, name);
    if (found || (found = registry_by_suffix(role, name)))
        return found;
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < plugins->len; i++) {
        const Manifest *manifest = plugins->pdata[i];
        if (manifest->roles[role].present)
            g_string_append_printf(known, "%s%s", known->len ? ", " : "", manifest->name);
    }
    weir_fail(error, "unknown %s '%s'; there are: %s", what, name, known->str);
    registry_explain(error);
    return NULL;
}

void registry_explain(GError **error)
{
    for (size_t i = 0; error && i < registry_problems()->len; i++) {
        g_autofree char *before = (*error)->message;
        (*error)->message = g_strdup_printf("%s (%s)", before, (char *)problems->pdata[i]);
    }
}
