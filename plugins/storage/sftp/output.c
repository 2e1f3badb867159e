/* A file is written under a hidden name in the nearest folder that exists, and renamed at the
 * commit, which also makes the folders that are missing. */
#include "server.h"

#include <fcntl.h>

enum { PERMISSIONS = 0777, NEW_FILE_MODE = 0666 };

typedef struct {
    Server *server;
    char *path;
    char *hidden; /* NULL once it has its own name */
    sftp_file file;
    bool only_new;
    WeirBuffer pending;
    int64_t written;
} Output;

static bool exists(const Server *server, const char *path)
{
    g_auto(sftp_attributes) attributes = sftp_stat(server->sftp, path);
    return attributes != NULL;
}

static bool is_top(const char *folder)
{
    return g_str_equal(folder, "/") || g_str_equal(folder, ".");
}

static char *nearest_folder(const Server *server, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return is_top(folder) || exists(server, folder) ? g_steal_pointer(&folder)
                                                    : nearest_folder(server, folder);
}

static bool make_folders(Server *server, const char *path, WeirError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (is_top(folder) || exists(server, folder))
        return true;
    return make_folders(server, folder, error) &&
           (sftp_mkdir(server->sftp, folder, PERMISSIONS) == SSH_OK ||
            server_fail(server, "make the folder", folder, error));
}

static bool flush(Output *output, WeirError **error)
{
    WeirText data = {output->pending.data, output->pending.size};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&output->server->lock);
    if (!weir_keep_going(output->server->context, error) ||
        !server_write(output->server, output->file, output->written, data, error))
        return false;
    output->written += (int64_t)data.size;
    output->pending.size = 0;
    return true;
}

static bool write_bytes(void *self, const void *data, size_t size, WeirError **error)
{
    Output *output = self;
    for (size_t done = 0; done < size;) {
        size_t taken = MIN(size - done, FLIGHT_BYTES - output->pending.size);
        weir_buffer_append(&output->pending, (const char *)data + done, taken);
        done += taken;
        if (output->pending.size == FLIGHT_BYTES && !flush(output, error))
            return false;
    }
    return true;
}

static bool prepare(void *self, WeirError **error)
{
    Output *output = self;
    Server *server = output->server;
    if (!flush(output, error))
        return false;
    weir_buffer_clear(&output->pending);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    bool can_sync = sftp_extension_supported(server->sftp, "fsync@openssh.com", "1");
    return ((!can_sync || sftp_fsync(output->file) == SSH_OK) &&
            sftp_close(g_steal_pointer(&output->file)) == SSH_OK) ||
           server_fail(server, "write", output->path, error);
}

/* For a server that cannot replace a file: the old one steps aside, and returns on a failure. */
static bool swap_in(const Output *output, WeirError **error)
{
    Server *server = output->server;
    g_autofree char *aside = g_strconcat(output->hidden, ".old", NULL);
    if (!server_rename(server, output->path, aside, false, error))
        return false;
    if (!server_rename(server, output->hidden, output->path, false, error)) {
        server_rename(server, aside, output->path, false, NULL);
        return false;
    }
    sftp_unlink(server->sftp, aside);
    return true;
}

static bool commit(void *self, WeirError **error)
{
    Output *output = self;
    Server *server = output->server;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    bool replaces = exists(server, output->path);
    if (replaces && output->only_new)
        return weir_fail(error, "%s already exists", output->path);
    bool atomic = !output->only_new && server_can_replace(server);
    if (!make_folders(server, output->path, error) ||
        !(replaces && !atomic ? swap_in(output, error)
                              : server_rename(server, output->hidden, output->path, atomic, error)))
        return false;
    g_clear_pointer(&output->hidden, g_free);
    return true;
}

static void close_output(void *self)
{
    Output *output = self;
    Server *server = output->server;
    g_mutex_lock(&server->lock);
    g_clear_pointer(&output->file, sftp_close);
    if (output->hidden && sftp_unlink(server->sftp, output->hidden) != SSH_OK)
        weir_warn(server->context, "could not remove the unfinished file %s", output->hidden);
    g_mutex_unlock(&server->lock);
    weir_buffer_clear(&output->pending);
    g_free(output->hidden);
    g_free(output->path);
    g_free(output);
}

WeirOutput *server_open_output(void *self, const char *url, uint32_t flags, WeirError **error)
{
    static const WeirOutputClass class_ = {sizeof class_, write_bytes, prepare, commit,
                                           close_output};
    Server *server = self;
    const char *path = server_path(server, url);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    g_auto(sftp_attributes) old = sftp_stat(server->sftp, path);
    if (g_str_has_suffix(path, "/") || (old && old->type == SSH_FILEXFER_TYPE_DIRECTORY)) {
        weir_fail(error, "%s is a folder; add the name of the file to write", path);
        return NULL;
    }
    g_autofree char *folder = nearest_folder(server, path);
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *hidden = g_strdup_printf("%s/.weir-%s.tmp", folder, unique);
    mode_t mode = old ? old->permissions & PERMISSIONS : NEW_FILE_MODE;
    sftp_file file = sftp_open(server->sftp, hidden, O_WRONLY | O_CREAT | O_EXCL, mode);
    if (!file) {
        server_fail(server, "create a file in", folder, error);
        return NULL;
    }
    /* The server's umask has had its say in the mode, and the old file's should stand. */
    if (old)
        sftp_chmod(server->sftp, hidden, mode);
    Output *output = g_new(Output, 1);
    *output =
        (Output){server, g_strdup(path), g_steal_pointer(&hidden), file, flags & WEIR_OUTPUT_NEW};
    return weir_output_new(&class_, output);
}
