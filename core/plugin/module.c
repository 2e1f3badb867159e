#include "plugin/module.h"

#include <dlfcn.h>
#include <ltdl.h>
#include <string.h>

const char *const role_names[ROLE_COUNT] = {"source",  "sink",  "reader",  "writer",
                                            "storage", "codec", "archive", "engine"};

static const struct {
    size_t offset, size;
} classes[ROLE_COUNT] = {
    {offsetof(WeirPlugin, source), sizeof(WeirSourceClass)},
    {offsetof(WeirPlugin, sink), sizeof(WeirSinkClass)},
    {offsetof(WeirPlugin, reader), sizeof(WeirSourceClass)},
    {offsetof(WeirPlugin, writer), sizeof(WeirWriterClass)},
    {offsetof(WeirPlugin, storage), sizeof(WeirStorageClass)},
    {offsetof(WeirPlugin, codec), sizeof(WeirCodecClass)},
    {offsetof(WeirPlugin, archive), sizeof(WeirArchiveClass)},
    {offsetof(WeirPlugin, engine), sizeof(WeirSourceClass)},
};

/* How every class with options starts. */
typedef struct {
    size_t size;
    const WeirOption *options;
    size_t config_size;
} ClassHead;

static void **class_slot(const WeirPlugin *plugin, Role role)
{
    return (void **)((const char *)plugin + classes[role].offset);
}

bool plugin_has_role(const WeirPlugin *plugin, Role role)
{
    return *class_slot(plugin, role) != NULL;
}

const WeirOption *plugin_options(const WeirPlugin *plugin, Role role, size_t *config_size)
{
    const ClassHead *head = *class_slot(plugin, role);
    bool has_options = head && role != ROLE_CODEC && role != ROLE_ARCHIVE;
    if (config_size)
        *config_size = has_options ? head->config_size : 0;
    return has_options ? head->options : NULL;
}

void table_copy_stamped(void *to, size_t size, const void *from)
{
    memset(to, 0, size);
    memcpy(to, from, MIN(size, *(const size_t *)from));
}

static void *full_size_copy(const void *from, size_t size)
{
    void *copy = g_malloc(size);
    table_copy_stamped(copy, size, from);
    return copy;
}

static bool source_is_whole(const WeirSourceClass *source)
{
    return !source || (source->open && source->read && source->close);
}

static bool plugin_is_whole(const WeirPlugin *p)
{
    return p->name && source_is_whole(p->source) && source_is_whole(p->reader) &&
           source_is_whole(p->engine) &&
           (!p->sink || (p->sink->open && p->sink->write && p->sink->close)) &&
           (!p->writer || (p->writer->open && p->writer->close)) &&
           (!p->storage || p->storage->open_input);
}

static void plugin_free(void *plugin)
{
    for (Role role = 0; role < ROLE_COUNT; role++)
        g_free(*class_slot(plugin, role));
    g_free(plugin);
}

static const WeirModule *open_module(const char *path, GError **error)
{
    lt_dlhandle handle = lt_dlopen(path);
    if (!handle) {
        /* libltdl says "file not found" whatever went wrong; the loader knows the cause. */
        const char *cause = dlopen(path, RTLD_NOW) ? lt_dlerror() : dlerror();
        weir_fail(error, "cannot load the plugin %s: %s", path, cause);
        return NULL;
    }
    const WeirModule *(*entry)(void) = (const WeirModule *(*)(void))lt_dlsym(handle, "weir_module");
    const WeirModule *module = entry ? entry() : NULL;
    if (!module)
        weir_fail(error, "%s is not a weir plugin: it has no WEIR_MODULE()", path);
    else if (module->abi != WEIR_ABI)
        weir_fail(error, "%s was built for plugin ABI %u, and this weir has ABI %d; rebuild it",
                  path, module->abi, WEIR_ABI);
    return module && module->abi == WEIR_ABI ? module : NULL;
}

static GPtrArray *copy_plugins(const WeirModule *module, const char *path, GError **error)
{
    g_autoptr(GPtrArray) plugins = g_ptr_array_new_with_free_func(plugin_free);
    for (const WeirPlugin *const *given = module->plugins; *given; given++) {
        WeirPlugin *plugin = full_size_copy(*given, sizeof(WeirPlugin));
        for (Role role = 0; role < ROLE_COUNT; role++)
            if (plugin_has_role(plugin, role))
                *class_slot(plugin, role) =
                    full_size_copy(*class_slot(plugin, role), classes[role].size);
        g_ptr_array_add(plugins, plugin);
        if (!plugin_is_whole(plugin)) {
            weir_fail(error, "a plugin in %s lacks its name, a table's size or a required callback",
                      path);
            return NULL;
        }
    }
    return g_steal_pointer(&plugins);
}

const GPtrArray *module_load(const char *path, GError **error)
{
    static GMutex mutex;
    static GHashTable *loaded;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&mutex);
    if (!loaded) {
        lt_dlinit();
        loaded = g_hash_table_new(g_str_hash, g_str_equal);
    }
    GPtrArray *plugins = g_hash_table_lookup(loaded, path);
    if (plugins)
        return plugins;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    const WeirModule *module = open_module(absolute, error);
    plugins = module ? copy_plugins(module, path, error) : NULL;
    if (plugins)
        g_hash_table_insert(loaded, g_strdup(path), plugins);
    return plugins;
}
