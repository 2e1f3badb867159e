/* A file is written without a name, so that even a killed run leaves nothing. It gets a hidden
 * name when it is prepared, and its own by a rename. */
#include "file.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define HIDDEN_PREFIX ".weir-"

enum { ABANDONED_AFTER = 24 * 60 * 60 };

typedef struct {
    char *path;
    char *folder; /* the nearest one above the path that exists, until the commit makes the rest */
    char *hidden; /* once it has that name */
    int descriptor;
    bool must_be_new;
} Output;

bool write_all(int descriptor, const void *data, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)data + done, size - done);
        if (count < 0 && errno != EINTR)
            return weir_fail_errno(error, "cannot write");
        done += (size_t)MAX(count, 0);
    }
    return true;
}

static bool write_output(void *self, const void *data, size_t size, GError **error)
{
    return write_all(((Output *)self)->descriptor, data, size, error);
}

static char *hidden_name(const Output *output)
{
    return g_strdup_printf("%s/" HIDDEN_PREFIX "%08x-%x-%08x%08x.tmp", output->folder,
                           g_str_hash(g_get_host_name()), getpid(), g_random_int(), g_random_int());
}

/* Only this machine can tell that a process of its own is gone; any other's file is given a day. */
static bool is_abandoned(const char *path, const char *name)
{
    char *rest;
    bool is_local =
        strtoul(name + strlen(HIDDEN_PREFIX), &rest, 16) == g_str_hash(g_get_host_name());
    pid_t owner = *rest ? (pid_t)strtol(rest + 1, NULL, 16) : 0;
    struct stat status;
    return (is_local && owner > 0 && kill(owner, 0) != 0 && errno == ESRCH) ||
           (lstat(path, &status) == 0 && status.st_mtime < time(NULL) - ABANDONED_AFTER);
}

/* Removes what runs that were killed between prepare and commit left in the folder. */
static void *sweep(void *folder, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, HIDDEN_PREFIX) || !g_str_has_suffix(name, ".tmp"))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (is_abandoned(path, name))
            unlink(path);
    }
    return "swept";
}

static void sweep_once(WeirContext *context, char *folder)
{
    g_autofree char *key = g_strconcat("file: swept ", folder, NULL);
    weir_shared(context, key, sweep, folder, NULL, NULL);
}

static bool prepare_output(void *self, GError **error)
{
    Output *output = self;
    if (fdatasync(output->descriptor) != 0)
        return weir_fail_errno(error, "cannot write");
    if (!output->hidden) {
        g_autofree char *nameless = g_strdup_printf("/proc/self/fd/%d", output->descriptor);
        g_autofree char *hidden = hidden_name(output);
        if (linkat(AT_FDCWD, nameless, AT_FDCWD, hidden, AT_SYMLINK_FOLLOW) != 0)
            return weir_fail_errno(error, "cannot create a file in %s", output->folder);
        output->hidden = g_steal_pointer(&hidden);
    }
    int closed = close(output->descriptor);
    output->descriptor = -1;
    return closed == 0 || weir_fail_errno(error, "cannot write");
}

static bool commit_output(void *self, GError **error)
{
    Output *output = self;
    g_autofree char *folder = g_path_get_dirname(output->path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return weir_fail_errno(error, "cannot make the folder %s", folder);
    int moved = renameat2(AT_FDCWD, output->hidden, AT_FDCWD, output->path,
                          output->must_be_new ? RENAME_NOREPLACE : 0);
    /* NFS has no such flag, but its links are exclusive. */
    if (moved != 0 && errno == EINVAL && (moved = link(output->hidden, output->path)) == 0)
        unlink(output->hidden);
    if (moved != 0)
        return weir_fail_errno(error, "cannot put the file in place");
    g_clear_pointer(&output->hidden, g_free);
    int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
    return true;
}

static void close_output(void *self)
{
    Output *output = self;
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->hidden)
        unlink(output->hidden);
    g_free(output->hidden);
    g_free(output->folder);
    g_free(output->path);
    g_free(output);
}

static char *nearest_folder(const char *path)
{
    char *folder = g_path_get_dirname(path);
    while (access(folder, F_OK) != 0 && errno == ENOENT && !g_str_equal(folder, ".")) {
        g_autofree char *missing = folder;
        folder = g_path_get_dirname(missing);
    }
    return folder;
}

static WeirOutput *open_file(WeirContext *context, const char *path, const struct stat *replaced,
                             uint32_t flags, GError **error)
{
    static const WeirOutputClass class = {sizeof class, write_output, prepare_output, commit_output,
                                          close_output};
    Output *output = g_new0(Output, 1);
    char *behind_link = realpath(path, NULL);
    output->path = behind_link ? behind_link : g_strdup(path);
    output->folder = nearest_folder(output->path);
    sweep_once(context, output->folder);
    output->must_be_new = flags & WEIR_OUTPUT_NEW;
    mode_t mode = replaced ? 0600 : 0666;
    output->descriptor = access("/proc/self/fd", X_OK) == 0
                             ? open(output->folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode)
                             : -1;
    if (output->descriptor < 0) {
        output->hidden = hidden_name(output);
        output->descriptor = open(output->hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    }
    if (output->descriptor < 0) {
        weir_fail_errno(error, "cannot create a file in %s", output->folder);
        close_output(output);
        return NULL;
    }
    if (replaced) {
        /* Without its old group, the file must not open itself to the new one. */
        bool same_group = fchown(output->descriptor, replaced->st_uid, replaced->st_gid) == 0 ||
                          fchown(output->descriptor, (uid_t)-1, replaced->st_gid) == 0;
        fchmod(output->descriptor, replaced->st_mode & (same_group ? 0777 : 0707));
    }
    return weir_output_new(&class, output);
}

WeirOutput *file_open_output(void *context, const char *path, uint32_t flags, GError **error)
{
    bool standard = g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout");
    struct stat status;
    bool exists = !standard && stat(path, &status) == 0;
    if (!standard && (!exists || S_ISREG(status.st_mode))) {
        bool replaces = exists && !(flags & WEIR_OUTPUT_NEW);
        if (!replaces || access(path, W_OK) == 0)
            return open_file(context, path, replaces ? &status : NULL, flags, error);
        weir_fail_errno(error, "cannot replace the file");
        return NULL;
    }
    int descriptor =
        standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor >= 0)
        return stream_output_new(context, descriptor);
    weir_fail_errno(error, "cannot open");
    return NULL;
}
