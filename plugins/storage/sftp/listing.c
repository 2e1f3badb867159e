#include "server.h"

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(sftp_dir, sftp_closedir, NULL)

enum { DEEPEST_FOLDER = 64 };

typedef struct {
    Server *server;
    GString *url;
    GPtrArray *ancestors; /* real paths, so that a link back up is not followed for ever */
    WeirFound found;
    void *data;
} Walk;

static bool walk_folder(Walk *walk, const char *start, int depth, WeirError **error);

static bool visit(Walk *walk, sftp_attributes listed, int depth, WeirError **error)
{
    Server *server = walk->server;
    const char *path = server_path(server, walk->url->str);
    bool is_link = listed->type == SSH_FILEXFER_TYPE_SYMLINK;
    g_auto(sftp_attributes) target = is_link ? sftp_stat(server->sftp, path) : NULL;
    sftp_attributes attributes = is_link ? target : listed;
    if (!attributes)
        return sftp_get_error(server->sftp) == SSH_FX_NO_SUCH_FILE ||
               server_fail(server, "look at", path, error);
    if (attributes->type == SSH_FILEXFER_TYPE_REGULAR) {
        g_autofree char *version = server_version(attributes);
        walk->found(walk->data, &(WeirEntry){walk->url->str, (int64_t)attributes->size,
                                             attributes->mtime * G_TIME_SPAN_SECOND, version});
    } else if (attributes->type == SSH_FILEXFER_TYPE_DIRECTORY && depth != 0) {
        g_string_append_c(walk->url, '/');
        return walk_folder(walk, "", depth - 1, error);
    }
    return true;
}

static bool is_wanted(const char *name, const char *start)
{
    return name && g_str_has_prefix(name, start) && !strchr(name, '/') && !g_str_equal(name, ".") &&
           !g_str_equal(name, "..");
}

static bool walk_folder(Walk *walk, const char *start, int depth, WeirError **error)
{
    Server *server = walk->server;
    size_t base = walk->url->len;
    g_autofree char *path = g_strdup(server_path(server, walk->url->str));
    g_auto(sftp_dir) folder = sftp_opendir(server->sftp, path);
    if (!folder)
        return sftp_get_error(server->sftp) == SSH_FX_NO_SUCH_FILE ||
               server_fail(server, "list", path, error);
    g_autofree char *real = sftp_canonicalize_path(server->sftp, path);
    if (real && g_ptr_array_find_with_equal_func(walk->ancestors, real, g_str_equal, NULL))
        return true;
    if (walk->ancestors->len == DEEPEST_FOLDER)
        return weir_fail(error, "%s is more than %d folders deep", path, DEEPEST_FOLDER);
    g_ptr_array_add(walk->ancestors, g_strdup(real ? real : path));
    for (;;) {
        if (!weir_keep_going(server->context, error))
            return false;
        g_auto(sftp_attributes) item = sftp_readdir(server->sftp, folder);
        if (!item)
            break;
        if (!is_wanted(item->name, start))
            continue;
        g_string_append(g_string_truncate(walk->url, base), item->name);
        if (!visit(walk, item, depth, error))
            return false;
    }
    g_ptr_array_set_size(walk->ancestors, (int)walk->ancestors->len - 1);
    return sftp_dir_eof(folder) || server_fail(server, "list", path, error);
}

bool server_list(void *self, const char *prefix, int depth, WeirFound found, void *data,
                 WeirError **error)
{
    Server *server = self;
    const char *start = strrchr(prefix, '/') + 1;
    if ((size_t)(start - prefix) <= server->root_length)
        return weir_fail(error, "a glob may be in the path only, not in the server's name");
    g_autoptr(GString) url = g_string_new_len(prefix, start - prefix);
    g_autoptr(GPtrArray) ancestors = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    return walk_folder(&(Walk){server, url, ancestors, found, data}, start, depth, error);
}
