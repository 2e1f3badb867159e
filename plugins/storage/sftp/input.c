#include "server.h"

#include <fcntl.h>

typedef struct {
    Server *server;
    sftp_file file;
    char *path, *version;
    int64_t size;
    int64_t fetched; /* by `read`, into `ahead` */
    WeirBuffer ahead;
    size_t taken;
} Input;

static bool is_unchanged(const Input *input, WeirError **error)
{
    g_auto(sftp_attributes) now = sftp_fstat(input->file);
    if (!now)
        return server_fail(input->server, "look at", input->path, error);
    g_autofree char *version = server_version(now);
    return g_str_equal(version, input->version) ||
           weir_fail(error, "it changed on the server while it was being read; run again");
}

/* Asks for many pieces at once. Returns how many bytes came before the first gap, or -1. */
static ptrdiff_t fetch_flight(const Input *input, int64_t offset, char *data, size_t size,
                              WeirError **error)
{
    Server *server = input->server;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    int ids[PIECES_IN_FLIGHT];
    size_t count = 0, whole = 0;
    sftp_seek64(input->file, offset);
    for (; count < PIECES_IN_FLIGHT && count * PIECE_BYTES < size; count++) {
        ids[count] =
            sftp_async_read_begin(input->file, MIN(size - count * PIECE_BYTES, PIECE_BYTES));
        if (ids[count] < 0)
            break;
    }
    for (size_t i = 0; i < count; i++) {
        size_t start = i * PIECE_BYTES;
        /* After one reply past the end, libssh would leave the others unread. */
        input->file->eof = 0;
        int got;
        while ((got = sftp_async_read(input->file, data + start, MIN(size - start, PIECE_BYTES),
                                      ids[i])) == SSH_AGAIN)
            if (!server_await(server, error))
                return -1;
        if (got > 0 && whole == start)
            whole += got;
    }
    if (whole)
        return (ptrdiff_t)whole;
    g_autofree char *reason = g_strdup(ssh_get_error(server->ssh));
    if (is_unchanged(input, error))
        weir_fail(error, "cannot read %s: %s", input->path, reason);
    return -1;
}

static bool read_range(void *self, int64_t offset, void *data, size_t size, WeirError **error)
{
    const Input *input = self;
    for (size_t done = 0; done < size;) {
        if (!weir_keep_going(input->server->context, error))
            return false;
        ptrdiff_t count =
            fetch_flight(input, offset + (int64_t)done, (char *)data + done, size - done, error);
        if (count < 0)
            return false;
        done += count;
    }
    return true;
}

static ptrdiff_t read_next(void *self, void *data, size_t size, WeirError **error)
{
    Input *input = self;
    if (input->taken == input->ahead.size) {
        int64_t wanted = MIN(FLIGHT_BYTES, input->size - input->fetched);
        input->taken = input->ahead.size = 0;
        if (!read_range(input, input->fetched, weir_buffer_reserve(&input->ahead, wanted), wanted,
                        error))
            return -1;
        input->ahead.size = wanted;
        input->fetched += wanted;
    }
    size = MIN(size, input->ahead.size - input->taken);
    memcpy(data, input->ahead.data + input->taken, size);
    input->taken += size;
    return (ptrdiff_t)size;
}

static bool verify(void *self, WeirError **error)
{
    const Input *input = self;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&input->server->lock);
    return is_unchanged(input, error);
}

static void close_input(void *self)
{
    Input *input = self;
    g_mutex_lock(&input->server->lock);
    sftp_close(input->file);
    g_mutex_unlock(&input->server->lock);
    weir_buffer_clear(&input->ahead);
    g_free(input->path);
    g_free(input->version);
    g_free(input);
}

WeirInput *server_open_input(void *self, const WeirEntry *entry, WeirError **error)
{
    static const WeirInputClass class_ = {sizeof class_, read_next, read_range, .verify = verify,
                                          .close = close_input};
    Server *server = self;
    const char *path = server_path(server, entry->url);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    g_auto(sftp_attributes) attributes = sftp_stat(server->sftp, path);
    if (attributes && attributes->type == SSH_FILEXFER_TYPE_DIRECTORY) {
        weir_fail_as(error, WEIR_ERROR_NOT_FOUND, "%s is a folder with no data files", path);
        return NULL;
    }
    if (attributes &&
        (!(attributes->flags & SSH_FILEXFER_ATTR_SIZE) || attributes->size > G_MAXINT64)) {
        weir_fail(error, "the server does not tell the size of %s", path);
        return NULL;
    }
    sftp_file file = attributes ? sftp_open(server->sftp, path, O_RDONLY, 0) : NULL;
    if (!file) {
        server_fail(server, "open", path, error);
        return NULL;
    }
    sftp_file_set_nonblocking(file);
    Input *input = g_new(Input, 1);
    *input = (Input){server, file, g_strdup(path), server_version(attributes),
                     (int64_t)attributes->size};
    return weir_input_new(&class_, input,
                          &(WeirInputInfo){.size = input->size, .version = input->version});
}
