/* Local files and folders, and `-` for standard input and output. */
#include "file.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 100 };

void file_version(const struct stat *status, char version[VERSION_SIZE])
{
    g_snprintf(version, VERSION_SIZE, "%jx.%lx", (uintmax_t)status->st_mtim.tv_sec,
               status->st_mtim.tv_nsec);
}

bool descriptor_wait(WeirContext *context, int descriptor, short events, int64_t microseconds)
{
    int64_t end = g_get_monotonic_time() + microseconds;
    while (weir_keep_going(context, NULL)) {
        int64_t left = microseconds < 0 ? POLL_MILLISECONDS : (end - g_get_monotonic_time()) / 1000;
        struct pollfd watched = {descriptor, events};
        if (poll(&watched, 1, (int)CLAMP(left, 0, POLL_MILLISECONDS)) > 0)
            return true;
        if (left <= 0)
            break;
    }
    return false;
}

/* The folders being walked, so that a link back to one of them is not followed for ever. */
typedef struct Ancestor {
    dev_t device;
    ino_t inode;
    const struct Ancestor *parent;
} Ancestor;

typedef struct {
    WeirContext *context;
    GString *path;
    WeirFound found;
    void *data;
} Walk;

static bool is_ancestor(const Ancestor *ancestor, const struct stat *status)
{
    for (; ancestor; ancestor = ancestor->parent)
        if (ancestor->device == status->st_dev && ancestor->inode == status->st_ino)
            return true;
    return false;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

static bool walk_folder(Walk *walk, const char *start, int depth, const Ancestor *parent,
                        GError **error)
{
    size_t base = walk->path->len;
    g_autoptr(DIR) folder = opendir(base ? walk->path->str : ".");
    struct stat status;
    if (!folder || fstat(dirfd(folder), &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ||
               weir_fail_errno(error, "cannot list %s", walk->path->str);
    if (is_ancestor(parent, &status))
        return true;
    Ancestor self = {status.st_dev, status.st_ino, parent};
    for (const struct dirent *item; (item = readdir(folder));) {
        const char *name = item->d_name;
        if (g_str_equal(name, ".") || g_str_equal(name, "..") || !g_str_has_prefix(name, start))
            continue;
        g_string_append(g_string_truncate(walk->path, base), name);
        if (fstatat(dirfd(folder), name, &status, 0) != 0) {
            if (errno == ENOENT)
                continue;
            return weir_fail_errno(error, "cannot look at %s", walk->path->str);
        }
        if (S_ISREG(status.st_mode)) {
            char version[VERSION_SIZE];
            file_version(&status, version);
            int64_t modified =
                status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
            walk->found(walk->data,
                        &(WeirEntry){walk->path->str, status.st_size, modified, version});
        } else if (S_ISDIR(status.st_mode) && depth != 0) {
            g_string_append_c(walk->path, '/');
            if (!weir_keep_going(walk->context, error) ||
                !walk_folder(walk, "", depth - 1, &self, error))
                return false;
        }
    }
    return true;
}

static bool list_files(void *context, const char *prefix, int depth, WeirFound found, void *data,
                       GError **error)
{
    const char *slash = strrchr(prefix, '/'), *start = slash ? slash + 1 : prefix;
    g_autoptr(GString) path = g_string_new_len(prefix, start - prefix);
    return walk_folder(&(Walk){context, path, found, data}, start, depth, NULL, error);
}

static bool remove_file(void *context G_GNUC_UNUSED, const char *path, GError **error)
{
    return unlink(path) == 0 || errno == ENOENT || weir_fail_errno(error, "cannot remove %s", path);
}

static const WeirStorageClass storage = {
    .size = sizeof storage,
    .open_input = file_open_input,
    .list = list_files,
    .open_output = file_open_output,
    .remove = remove_file,
};

static const WeirPlugin plugin = {
    .size = sizeof plugin,
    .name = "file",
    .summary = "Local files and folders; - is standard input or output",
    .schemes = "file",
    .storage = &storage,
};

WEIR_MODULE(&plugin)
