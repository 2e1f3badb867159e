#include "database.h"

#include <glib/gstdio.h>
#include <stdlib.h>

enum { STEPS_BETWEEN_CHECKS = 100000, LOCK_POLL = 10000, PAGES_COPIED_AT_ONCE = 4096 };

bool sqlite_fail(Database *database, GError **error)
{
    int code = sqlite3_errcode(database->database) & 0xFF;
    const char *message = sqlite3_errmsg(database->database);
    if (!sql_keep_going(&database->base, error))
        return false;
    if (code == SQLITE_BUSY || code == SQLITE_LOCKED)
        return weir_fail_as(error, WEIR_ERROR_TRANSIENT,
                            "%s; --lock-timeout sets how long to wait for it", message);
    bool bad_row = code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG;
    /* ON CONFLICT ROLLBACK has taken the good rows with it. */
    if (bad_row && !sqlite3_get_autocommit(database->database))
        return weir_fail_as(error, WEIR_ERROR_BAD_ROW, "%s", message);
    return weir_fail(error, "%s", message);
}

/* Sets an absolute path, the same for every spelling of it, or NULL for a database in memory. */
static bool find_path(const SqlAddress *address, char **path, GError **error)
{
    g_autofree char *given = g_strdup(address->path);
    if (!given) {
        const char *rest = strstr(address->url, ":///");
        if (!rest || !rest[4])
            return weir_fail(error, "write sqlite:///relative.db or sqlite:////absolute.db");
        const char *parameters = strchr(rest, '?');
        if (parameters && parameters[1])
            return weir_fail(error, "unknown option in the URL: %s", parameters + 1);
        g_autofree char *written = g_strndup(rest + 4, strcspn(rest + 4, "?"));
        g_autofree char *decoded = g_uri_unescape_string(written, NULL);
        if (g_str_equal(written, ":memory:"))
            return true;
        given = g_strdup(weir_local_path(address->context, decoded ? decoded : written));
    }
    g_autofree char *folder = g_path_get_dirname(given);
    g_autofree char *name = g_path_get_basename(given);
    g_autofree char *real_folder = realpath(folder, NULL);
    *path = realpath(given, NULL);
    if (!*path)
        *path = real_folder ? g_build_filename(real_folder, name, NULL)
                            : g_canonicalize_filename(given, NULL);
    return true;
}

char *sqlite_identity(const SqlAddress *address)
{
    char *path = NULL;
    find_path(address, &path, NULL);
    return path ? path : g_strdup(address->url);
}

static int on_progress(void *data)
{
    return !sql_keep_going(data, NULL);
}

static int on_busy(void *data, int attempts)
{
    Database *database = data;
    int64_t now = g_get_monotonic_time();
    if (!attempts)
        weir_log(database->base.context, "waiting for a lock on %s", database->path);
    /* The time-out is for strangers: this process's own loads take turns however long they are. */
    void *holder = database->file ? g_atomic_pointer_get(&database->file->holder) : NULL;
    if (!attempts || (holder && holder != database && database->access == SQL_WRITING))
        database->waiting_since = now;
    if (database->lock_timeout && now - database->waiting_since >= database->lock_timeout)
        return false;
    return weir_sleep(database->base.context, LOCK_POLL, NULL) &&
           sql_keep_going(&database->base, NULL);
}

static void watch(Database *database)
{
    sqlite3_busy_handler(database->database, on_busy, database);
    sqlite3_progress_handler(database->database, STEPS_BETWEEN_CHECKS, on_progress, database);
}

GRecMutexLocker *sqlite_take_turn(Database *database)
{
    if (!database || !database->borrowed)
        return NULL;
    GRecMutexLocker *turn = g_rec_mutex_locker_new(&database->file->mutex);
    watch(database);
    return turn;
}

/* A reader opens the file for writing too, or it could not tidy up a write-ahead log after it. */
static bool open_file(Database *database, const char *path, int flags, GError **error)
{
    flags |= SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(path ? path : ":memory:", &database->database, flags, NULL) != SQLITE_OK) {
        int number = sqlite3_system_errno(database->database);
        return weir_fail(error, "cannot open the file: %s",
                         number ? g_strerror(number) : sqlite3_errmsg(database->database));
    }
    watch(database);
    if (database->access == SQL_WRITING)
        return sql_execute(&database->base,
                           "PRAGMA foreign_keys = ON; PRAGMA cache_size = -16384; "
                           "PRAGMA temp.cache_size = -8192",
                           error);
    sqlite3_limit(database->database, SQLITE_LIMIT_ATTACHED, 0);
    return sql_execute(&database->base, "PRAGMA query_only = ON", error);
}

static sqlite3 *copy_of(Database *database, GError **error)
{
    sqlite3 *copy;
    sqlite3_open_v2("", &copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                    NULL);
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", database->database, "main");
    int result = backup ? SQLITE_OK : sqlite3_errcode(copy);
    while (result == SQLITE_OK && sql_keep_going(&database->base, error))
        result = sqlite3_backup_step(backup, PAGES_COPIED_AT_ONCE);
    sqlite3_backup_finish(backup);
    if (result == SQLITE_DONE) {
        sqlite3_limit(copy, SQLITE_LIMIT_ATTACHED, 0);
        return copy;
    }
    if (result != SQLITE_OK)
        weir_fail(error, "cannot make a temporary copy to read from: %s", sqlite3_errstr(result));
    sqlite3_close(copy);
    return NULL;
}

/* Sets the file's `view` if its readers need one. Without a write-ahead log, a reader and a writer
 * of one file wait for each other, so then it is a private copy, made before the first write. */
static bool make_view(Database *database, GError **error)
{
    SharedFile *file = database->file;
    g_autoptr(GPtrArray) mode = sql_query(&database->base, "PRAGMA journal_mode", error);
    if (!mode)
        return false;
    if (g_atomic_int_get(&file->writers) && !g_str_equal(mode->pdata[0], "wal")) {
        file->view = copy_of(database, error);
        sqlite3_close(g_steal_pointer(&database->database));
        return file->view != NULL;
    }
    if (!weir_wants_snapshot(database->base.context))
        return true;
    if (!sql_execute(&database->base, "BEGIN; PRAGMA schema_version", error))
        return false;
    file->view = database->database;
    return true;
}

static bool open_for_reading(Database *database, GError **error)
{
    SharedFile *file = database->file;
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&file->mutex);
    if (!g_file_test(database->path, G_FILE_TEST_EXISTS))
        return weir_fail_as(error, WEIR_ERROR_NOT_FOUND, "there is no file %s", database->path);
    if (!file->view &&
        !(open_file(database, database->path, 0, error) && make_view(database, error)))
        return false;
    database->borrowed = file->view;
    database->database = file->view ? file->view : database->database;
    return true;
}

static bool open_database(Database *database, const SqlAddress *address, GError **error)
{
    if (!find_path(address, &database->path, error))
        return false;
    if (!database->path)
        return open_file(database, NULL, 0, error);
    database->file = sqlite_shared_file(address->context, database->path);
    if (database->access == SQL_READING)
        return open_for_reading(database, error);
    g_atomic_int_inc(&database->file->writers);
    database->pending = !g_file_test(database->path, G_FILE_TEST_EXISTS);
    return open_file(database, database->pending ? NULL : database->path, 0, error);
}

SqlConnection *sqlite_connect(const SqlAddress *address, SqlAccess access, GError **error)
{
    Database *database = g_new0(Database, 1);
    database->base = (SqlConnection){&sqlite_driver, address->context};
    database->access = access;
    database->lock_timeout = address->config->lock_timeout;
    if (open_database(database, address, error))
        return &database->base;
    sqlite_disconnect(&database->base);
    return NULL;
}

/* The lock keeps the file from being removed under another process that has begun to fill it. */
static void remove_if_empty(Database *database)
{
    sqlite3_progress_handler(database->database, 0, NULL, NULL);
    sqlite3_busy_handler(database->database, NULL, NULL);
    sqlite3_exec(database->database, "ROLLBACK", NULL, NULL, NULL);
    GStatBuf status;
    if (sqlite3_exec(database->database, "BEGIN IMMEDIATE", NULL, NULL, NULL) == SQLITE_OK &&
        g_stat(database->path, &status) == 0 && !status.st_size)
        g_unlink(database->path);
}

void sqlite_disconnect(SqlConnection *connection)
{
    Database *database = (Database *)connection;
    if (database->created)
        remove_if_empty(database);
    if (!database->borrowed)
        sqlite3_close(database->database);
    if (database->file && database->access == SQL_WRITING) {
        g_atomic_pointer_compare_and_exchange(&database->file->holder, database, NULL);
        g_atomic_int_add(&database->file->writers, -1);
    }
    g_free(database->path);
    g_free(database);
}

bool sqlite_execute(SqlConnection *connection, const char *sql, int64_t *changed, GPtrArray *cells,
                    GError **error)
{
    Database *database = (Database *)connection;
    g_autoptr(GRecMutexLocker) turn = sqlite_take_turn(database);
    while (*sql) {
        g_autoptr(sqlite3_stmt) statement = NULL;
        if (sqlite3_prepare_v2(database->database, sql, -1, &statement, &sql) != SQLITE_OK)
            return sqlite_fail(database, error);
        if (statement && sqlite3_bind_parameter_count(statement))
            return weir_fail(error, "a parameter in the SQL has no value");
        int result = SQLITE_DONE;
        while (statement && (result = sqlite3_step(statement)) == SQLITE_ROW) {
            for (int i = 0; cells && i < sqlite3_column_count(statement); i++)
                g_ptr_array_add(cells, g_strdup((const char *)sqlite3_column_text(statement, i)));
        }
        if (result != SQLITE_DONE)
            return sqlite_fail(database, error);
    }
    if (changed)
        *changed = sqlite3_changes64(database->database);
    return true;
}

static bool create_file(Database *database, GError **error)
{
    int enforced;
    sqlite3_db_config(database->database, SQLITE_DBCONFIG_ENABLE_FKEY, -1, &enforced);
    g_autofree char *folder = g_path_get_dirname(database->path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return weir_fail_errno(error, "cannot make the folder %s", folder);
    sqlite3_close(database->database);
    database->pending = false;
    database->created = !g_file_test(database->path, G_FILE_TEST_EXISTS);
    if (!open_file(database, database->path, SQLITE_OPEN_CREATE, error))
        return false;
    sqlite3_db_config(database->database, SQLITE_DBCONFIG_ENABLE_FKEY, enforced, NULL);
    return true;
}

bool sqlite_begin(SqlConnection *connection, GError **error)
{
    Database *database = (Database *)connection;
    /* Whoever made the file may have failed, and removed it, while this load waited for it. */
    for (int moved = true; moved; database->pending = moved) {
        if ((database->pending && !create_file(database, error)) ||
            !sql_execute(connection, "BEGIN IMMEDIATE", error))
            return false;
        moved = false;
        sqlite3_file_control(database->database, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    }
    if (database->file)
        g_atomic_pointer_set(&database->file->holder, database);
    return true;
}

bool sqlite_check_deferred(SqlConnection *connection, GError **error)
{
    int unresolved, most;
    sqlite3_db_status(((Database *)connection)->database, SQLITE_DBSTATUS_DEFERRED_FKS, &unresolved,
                      &most, false);
    return !unresolved || weir_fail(error, "FOREIGN KEY constraint failed");
}
