#include "cli/scaffold.h"

#include "plugin/registry.h"
#include "plugin/settings.h"
#include <string.h>
#include <sys/stat.h>

#define NAME_MARK "example"

static char *filled_template(const char *file, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(registry_bundled_folder(), "templates", file, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error)) {
        g_prefix_error(error, "the templates, which come with weir-dev, are missing: ");
        return NULL;
    }
    GString *filled = g_string_new(text);
    g_string_replace(filled, NAME_MARK, name, 0);
    return g_string_free(filled, FALSE);
}

bool scaffold_plugin(const char *kind, const char *name, GError **error)
{
    if (!word_list_has("source|format|sink", kind))
        return weir_fail(error, "a new plugin is a source, a format or a sink, not '%s'", kind);
    if (!g_regex_match_simple("^[a-z][a-z0-9]*([-_][a-z0-9]+)*$", name, G_REGEX_DOLLAR_ENDONLY, 0))
        return weir_fail(
            error,
            "a plugin's name has lower-case letters and digits, and may have - or _ between them");
    g_autofree char *code = g_strconcat(kind, ".c", NULL);
    g_autofree char *guide = g_strconcat(kind, ".md", NULL);
    g_autofree char *own_code = g_strconcat(name, ".c", NULL);
    const char *from[] = {code, guide, "build.meson"},
               *to[] = {own_code, "README.md", "meson.build"};
    for (size_t i = 0; i < G_N_ELEMENTS(from); i++) {
        g_autofree char *text = filled_template(from[i], name, error);
        g_autofree char *path = g_build_filename(name, to[i], NULL);
        if (!text ||
            (!i && mkdir(name, 0777) != 0 &&
             !weir_fail_errno(error, "cannot make the folder %s", name)) ||
            !g_file_set_contents(path, text, -1, error))
            return false;
    }
    return true;
}
