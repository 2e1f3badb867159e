#include "table/flat_names.h"

#include <weir/autoptr.h>

struct FlatNames {
    GMutex mutex;
    Path *root;
    GHashTable *taken; /* each name to the last number that made it unique */
};

static void path_free(void *data)
{
    Path *path = data;
    g_hash_table_unref(path->members);
    g_free(path);
}

static Path *path_new(char *name)
{
    Path *path = g_new(Path, 1);
    *path = (Path){name, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, path_free)};
    return path;
}

FlatNames *flat_names_new(void)
{
    FlatNames *names = g_new0(FlatNames, 1);
    g_mutex_init(&names->mutex);
    names->root = path_new(NULL);
    names->taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return names;
}

void flat_names_free(FlatNames *names)
{
    g_mutex_clear(&names->mutex);
    path_free(names->root);
    g_hash_table_unref(names->taken);
    g_free(names);
}

static char *claim_name(FlatNames *names, const char *wanted)
{
    char *name = g_strdup(wanted);
    size_t *number = g_hash_table_lookup(names->taken, wanted);
    while (g_hash_table_contains(names->taken, name)) {
        g_free(name);
        name = g_strdup_printf("%s_%zu", wanted, ++*number);
    }
    g_hash_table_insert(names->taken, name, g_memdup2(&(size_t){1}, sizeof(size_t)));
    return name;
}

static char *member_name(const Path *parent, const char *key)
{
    size_t size = strcspn(key, "\n");
    g_auto(WeirBuffer) plain = {0};
    ptrdiff_t plain_size = weir_json_unescape(weir_buffer_reserve(&plain, size), key, size);
    bool is_name = plain_size >= 0 && !memchr(plain.data, '\0', (size_t)plain_size);
    g_autofree char *valid =
        is_name ? g_utf8_make_valid(plain.data, plain_size) : g_utf8_make_valid(key, (gssize)size);
    return g_strconcat(parent->name, ".", valid, NULL);
}

Path *flat_names_find(FlatNames *names, Path *parent, const char *key)
{
    parent = parent ? parent : names->root;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&names->mutex);
    Path *path = g_hash_table_lookup(parent->members, key);
    if (!path) {
        g_autofree char *name = parent->name ? member_name(parent, key) : g_strdup(key);
        path = path_new(claim_name(names, name));
        g_hash_table_insert(parent->members, g_strdup(key), path);
    }
    return path;
}
