/* A stream cannot take bytes back, so they are held (in memory, then in a private file) until the
 * core releases or commits them. Standard output that is a file can be cut back instead. */
#include "file.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

enum { HELD_IN_MEMORY = 8 << 20, BLOCK_SIZE = 256 << 10, PIPE_SIZE = 1 << 20 };

typedef struct {
    WeirContext *context;
    int descriptor;
    bool released;
    WeirBuffer held;
    int overflow;  /* the private file, or -1 */
    int64_t start; /* where a file is cut back to; -1 once it is committed */
} Stream;

static bool send_bytes(Stream *stream, const char *data, size_t size, GError **error)
{
    while (size) {
        ssize_t count = write(stream->descriptor, data, size);
        if (count < 0 && errno != EAGAIN && errno != EINTR)
            return weir_fail_errno(error, "cannot write");
        if (count < 0 && !descriptor_wait(stream->context, stream->descriptor, POLLOUT, -1))
            return weir_keep_going(stream->context, error);
        data += MAX(count, 0);
        size -= (size_t)MAX(count, 0);
    }
    return true;
}

static bool write_stream(void *self, const void *data, size_t size, GError **error)
{
    Stream *stream = self;
    if (stream->released)
        return send_bytes(stream, data, size, error);
    if (stream->overflow < 0 && stream->held.size + size <= HELD_IN_MEMORY) {
        weir_buffer_append(&stream->held, data, size);
        return true;
    }
    if (stream->overflow < 0 &&
        (stream->overflow = weir_temporary_file(stream->context, error)) < 0)
        return false;
    if (write_all(stream->overflow, data, size, error))
        return true;
    g_prefix_error(error, "holding the output back in %s: ", g_get_tmp_dir());
    return false;
}

static bool release_stream(void *self, GError **error)
{
    Stream *stream = self;
    if (stream->released)
        return true;
    stream->released = true;
    g_auto(WeirBuffer) block = stream->held;
    stream->held = (WeirBuffer){0};
    if (!send_bytes(stream, block.data, block.size, error))
        return false;
    block.size = 0;
    ssize_t count = 0;
    for (int64_t offset = 0; stream->overflow >= 0; offset += count) {
        count =
            pread(stream->overflow, weir_buffer_reserve(&block, BLOCK_SIZE), BLOCK_SIZE, offset);
        if (count <= 0)
            break;
        if (!send_bytes(stream, block.data, (size_t)count, error))
            return false;
    }
    return count == 0 || weir_fail_errno(error, "cannot read back a temporary file");
}

static bool commit_file(void *self, GError **error G_GNUC_UNUSED)
{
    ((Stream *)self)->start = -1;
    return true;
}

static void close_stream(void *self)
{
    Stream *stream = self;
    if (stream->start >= 0 && ftruncate(stream->descriptor, stream->start) == 0)
        lseek(stream->descriptor, stream->start, SEEK_SET);
    if (stream->overflow >= 0)
        close(stream->overflow);
    close(stream->descriptor);
    weir_buffer_clear(&stream->held);
    g_free(stream);
}

/* A file that nobody else is writing, as far as can be told: not appended to, and not also
 * standard error. */
static bool can_cut_back(int descriptor, const struct stat *status)
{
    struct stat errors;
    return S_ISREG(status->st_mode) && !(fcntl(descriptor, F_GETFL) & O_APPEND) &&
           status->st_size == 0 &&
           (fstat(STDERR_FILENO, &errors) != 0 || errors.st_ino != status->st_ino);
}

/* A description of the pipe that is ours alone, so that it can be non-blocking and a stalled reader
 * cannot keep the run from stopping. */
static int reopen_pipe(int descriptor)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    int own = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (own < 0)
        return descriptor;
    close(descriptor);
    fcntl(own, F_SETPIPE_SZ, PIPE_SIZE);
    return own;
}

WeirOutput *stream_output_new(WeirContext *context, int descriptor)
{
    static const WeirOutputClass held = {sizeof held, .write = write_stream,
                                         .commit = release_stream, .close = close_stream,
                                         .release = release_stream};
    static const WeirOutputClass file = {sizeof file, .write = write_stream, .commit = commit_file,
                                         .close = close_stream};
    struct stat status = {0};
    fstat(descriptor, &status);
    bool is_file = can_cut_back(descriptor, &status);
    Stream stream = {context, S_ISFIFO(status.st_mode) ? reopen_pipe(descriptor) : descriptor,
                     .released = is_file, .overflow = -1, .start = is_file ? 0 : -1};
    return weir_output_new(is_file ? &file : &held, g_memdup2(&stream, sizeof stream));
}
