/* File locks are shared by the whole process, and so are these: a pipeline of several tables has
 * sources and sinks that weir_shared() alone would keep apart. */
#include "database.h"

static GMutex files_mutex;
static GSList *files;

static void *hold_file(void *path, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&files_mutex);
    GSList *item = files;
    while (item && !g_str_equal(((SharedFile *)item->data)->path, path))
        item = item->next;
    SharedFile *file = item ? item->data : g_new0(SharedFile, 1);
    if (!file->runs++) {
        file->path = g_strdup(path);
        g_rec_mutex_init(&file->mutex);
        files = g_slist_prepend(files, file);
    }
    return file;
}

static void release_file(void *data)
{
    SharedFile *file = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&files_mutex);
    if (--file->runs)
        return;
    files = g_slist_remove(files, file);
    /* The handlers point at whichever reader had the last turn. */
    if (file->view) {
        sqlite3_busy_handler(file->view, NULL, NULL);
        sqlite3_progress_handler(file->view, 0, NULL, NULL);
    }
    sqlite3_close(file->view);
    g_rec_mutex_clear(&file->mutex);
    g_free(file->path);
    g_free(file);
}

SharedFile *sqlite_shared_file(WeirContext *context, const char *path)
{
    g_autofree char *key = g_strconcat("sqlite file ", path, NULL);
    return weir_shared(context, key, hold_file, (void *)path, release_file, NULL);
}
