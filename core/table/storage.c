#include "table/storage.h"

#include <string.h>

#define WILDCARDS "*?[{"

bool storage_open(Storage *storage, WeirContext *context, const Endpoint *endpoint, GError **error)
{
    const WeirPlugin *plugin;
    *storage = (Storage){.context = context};
    if (!(storage->config =
              endpoint_config(endpoint, endpoint->plugin, ROLE_STORAGE, &plugin, error)))
        return false;
    storage->class = plugin->storage;
    storage->self = storage->class->open
                        ? storage->class->open(context, storage->config, endpoint->url, error)
                        : context;
    return storage->self != NULL;
}

void storage_close(Storage *storage)
{
    if (storage->self && storage->class->close)
        storage->class->close(storage->self);
    config_free(storage->config);
    *storage = (Storage){0};
}

void entry_list_add(void *data, const WeirEntry *entry)
{
    EntryList *list = data;
    WeirEntry copy = *entry;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&list->run->mutex);
    copy.url = g_string_chunk_insert(list->run->strings, entry->url);
    copy.version =
        entry->version ? g_string_chunk_insert(list->run->strings, entry->version) : NULL;
    g_array_append_val(list->entries, copy);
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const WeirEntry *)a)->url, ((const WeirEntry *)b)->url);
}

void entries_sort(GArray *entries)
{
    g_array_sort(entries, compare_entries);
}

GArray *storage_list(Storage *storage, const char *prefix, int depth, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(WeirEntry));
    EntryList list = {storage->context->run, entries};
    if (!storage->class->list(storage->self, prefix, depth, entry_list_add, &list, error))
        return NULL;
    entries_sort(entries);
    return g_steal_pointer(&entries);
}

bool is_glob(const char *url)
{
    return strpbrk(url, WILDCARDS) != NULL;
}

GRegex *glob_compile(const char *glob, bool and_below, GError **error)
{
    g_autoptr(GString) pattern = g_string_new("^");
    int braces = 0;
    for (const char *at = glob; *at; at++) {
        const char *class_end = *at == '[' && at[1] ? strchr(at + 2, ']') : NULL;
        if (at[0] == '*' && at[1] == '*') {
            g_string_append(pattern, at[2] == '/' ? "(?:.*/)?" : ".*");
            at += at[2] == '/' ? 2 : 1;
        } else if (*at == '*' || *at == '?') {
            g_string_append(pattern, *at == '*' ? "[^/]*" : "[^/][\\x80-\\xBF]*");
        } else if (class_end) {
            bool negated = at[1] == '!';
            g_string_append(pattern, negated ? "[^" : "[");
            g_string_append_len(pattern, at + 1 + negated, class_end - at - negated);
            at = class_end;
        } else if ((*at == '{' && strchr(at, '}')) || (braces && (*at == ',' || *at == '}'))) {
            braces += *at == '{' ? 1 : -(*at == '}');
            g_string_append(pattern, *at == '{' ? "(?:" : *at == ',' ? "|" : ")");
        } else {
            g_string_append_printf(pattern, "\\x%02X", (uint8_t)*at);
        }
    }
    g_string_append(pattern, and_below ? "(?:/.*)?\\z" : "\\z");
    GRegex *regex = g_regex_new(pattern->str, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    if (!regex)
        weir_fail(error, "the pattern '%s' is not a valid glob", glob);
    return regex;
}

static bool has_known_suffix(const char *url)
{
    g_auto(NameParts) name = {0};
    name_parts_read(&name, url, ROLE_READER);
    return name.format || name.archive || name.codec;
}

bool path_is_hidden(const char *path)
{
    for (;;) {
        size_t length = strcspn(path, "/");
        bool is_file = !path[length];
        if (*path == '.' || (*path == '_' && !(is_file ? has_known_suffix(path)
                                                       : memchr(path, '=', length) != NULL)))
            return true;
        if (is_file)
            return false;
        path += length + 1;
    }
}

static GArray *list_matching(Storage *storage, const char *prefix, int depth, const GRegex *pattern,
                             GError **error)
{
    GArray *entries = storage_list(storage, prefix, depth, error);
    const char *slash = strrchr(prefix, '/');
    size_t base = slash ? (size_t)(slash + 1 - prefix) : 0;
    bool names_hidden = prefix[base] == '.' || prefix[base] == '_';
    guint kept = 0;
    for (size_t i = 0; entries && i < entries->len; i++) {
        const WeirEntry *entry = &g_array_index(entries, WeirEntry, i);
        if ((names_hidden || !path_is_hidden(entry->url + base)) &&
            !g_str_has_suffix(entry->url, "/") &&
            (!pattern || g_regex_match(pattern, entry->url + strlen(prefix), 0, NULL)))
            g_array_index(entries, WeirEntry, kept++) = *entry;
    }
    return entries ? g_array_set_size(entries, kept) : NULL;
}

static GArray *list_glob(Storage *storage, const char *glob, bool and_below, GError **error)
{
    g_autofree char *prefix = g_strndup(glob, strcspn(glob, WILDCARDS));
    const char *rest = glob + strlen(prefix);
    g_autoptr(GRegex) pattern = glob_compile(rest, and_below, error);
    int depth = 0;
    for (const char *at = rest; *at; at++)
        depth += *at == '/';
    return pattern ? list_matching(storage, prefix, and_below || strstr(rest, "**") ? -1 : depth,
                                   pattern, error)
                   : NULL;
}

GArray *storage_expand(Storage *storage, const char *url, GError **error)
{
    g_autofree char *folder =
        g_str_has_suffix(url, "/") ? g_strdup(url) : g_strconcat(url, "/", NULL);
    /* A name with brackets may be a real folder's; one with a star is taken for a glob. */
    GArray *entries = strchr(url, '*') ? NULL : list_matching(storage, folder, -1, NULL, error);
    if (!strchr(url, '*') && (!entries || entries->len || !is_glob(url)))
        return entries;
    g_clear_pointer(&entries, g_array_unref);
    folder[strlen(folder) - 1] = '\0';
    entries = list_glob(storage, folder, false, error);
    if (!entries || entries->len ||
        strchr(strrchr(folder, '/') ? strrchr(folder, '/') : folder, '.'))
        return entries;
    g_array_unref(entries);
    return list_glob(storage, folder, true, error);
}

void entries_drop_strangers(WeirContext *context, GArray *entries, const Manifest *format)
{
    g_autofree bool *belongs = g_new(bool, entries->len + 1);
    bool any = false;
    for (size_t i = 0; i < entries->len; i++) {
        g_auto(NameParts) name = {0};
        name_parts_read(&name, g_array_index(entries, WeirEntry, i).url, ROLE_READER);
        bool bare = !name.format && !strchr(name.stem, '.');
        belongs[i] = bare || name.archive || (format ? name.format == format : name.format != NULL);
        any = any || (belongs[i] && !bare);
    }
    guint kept = 0;
    for (size_t i = 0; i < entries->len; i++) {
        const WeirEntry *entry = &g_array_index(entries, WeirEntry, i);
        if (belongs[i] || !any)
            g_array_index(entries, WeirEntry, kept++) = *entry;
        else
            weir_warn(context,
                      "left out %s, whose name is not that of a %s file; a glob chooses "
                      "files exactly",
                      entry->url, format ? format->name : "data");
    }
    g_array_set_size(entries, kept);
}
