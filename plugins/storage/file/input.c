#include "file.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { PIPE_SIZE = 1 << 20 };

typedef struct {
    WeirContext *context;
    int descriptor;
    int64_t start; /* standard input may be a file that was read in part */
    struct stat status;
} Input;

static bool fail_changed(GError **error)
{
    return weir_fail_as(error, WEIR_ERROR_TRANSIENT, "the file changed while it was being read");
}

static bool read_range(void *self, int64_t offset, void *data, size_t size, GError **error)
{
    const Input *input = self;
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(input->descriptor, (char *)data + done, size - done,
                              input->start + offset + (int64_t)done);
        if (count <= 0)
            return count ? weir_fail_errno(error, "cannot read") : fail_changed(error);
        done += (size_t)count;
    }
    return true;
}

static bool verify(void *self, GError **error)
{
    const Input *input = self;
    struct stat now;
    return (fstat(input->descriptor, &now) == 0 && now.st_size == input->status.st_size &&
            now.st_mtim.tv_sec == input->status.st_mtim.tv_sec &&
            now.st_mtim.tv_nsec == input->status.st_mtim.tv_nsec) ||
           fail_changed(error);
}

static bool wait_for_bytes(void *self, int64_t microseconds)
{
    const Input *input = self;
    return descriptor_wait(input->context, input->descriptor, POLLIN, microseconds);
}

static ptrdiff_t read_stream(void *self, void *data, size_t size, GError **error)
{
    const Input *input = self;
    while (wait_for_bytes(self, -1)) {
        ssize_t count = read(input->descriptor, data, size);
        if (count >= 0)
            return count;
        if (errno != EINTR && errno != EAGAIN) {
            weir_fail_errno(error, "cannot read");
            return -1;
        }
    }
    weir_keep_going(input->context, error);
    return -1;
}

static void close_input(void *self)
{
    close(((Input *)self)->descriptor);
    g_free(self);
}

static const WeirInputClass file_class = {sizeof file_class, .read_at = read_range,
                                          .verify = verify, .close = close_input};
static const WeirInputClass stream_class = {sizeof stream_class, .read = read_stream,
                                            .wait = wait_for_bytes, .close = close_input};

WeirInput *file_open_input(void *context, const WeirEntry *entry, GError **error)
{
    bool standard = g_str_equal(entry->url, "-");
    /* Without O_NONBLOCK, opening a named pipe waits for its writer and cannot be interrupted. */
    Input input = {context, standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(entry->url, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (input.descriptor < 0 || fstat(input.descriptor, &input.status) != 0) {
        weir_fail_errno(error, "cannot open");
        return NULL;
    }
    if (S_ISDIR(input.status.st_mode)) {
        close(input.descriptor);
        weir_fail_as(error, WEIR_ERROR_NOT_FOUND, "the folder has no data files");
        return NULL;
    }
    /* The files of /proc say that they are empty. */
    char first;
    if (!S_ISREG(input.status.st_mode) ||
        (!input.status.st_size && pread(input.descriptor, &first, 1, 0) == 1)) {
        fcntl(input.descriptor, F_SETPIPE_SZ, PIPE_SIZE);
        return weir_input_new(&stream_class, g_memdup2(&input, sizeof input),
                              &(WeirInputInfo){.size = -1});
    }
    char version[VERSION_SIZE];
    file_version(&input.status, version);
    input.start =
        standard ? CLAMP(lseek(input.descriptor, 0, SEEK_CUR), 0, input.status.st_size) : 0;
    WeirInputInfo info = {.size = input.status.st_size - input.start,
                          .version = version,
                          .local_path = standard ? NULL : entry->url,
                          .cheap = true};
    return weir_input_new(&file_class, g_memdup2(&input, sizeof input), &info);
}
