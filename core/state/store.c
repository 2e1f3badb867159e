#include "state/store.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* PRAGMA user_version. A later format needs a migration from each earlier one, and a test of it. */
#define FORMAT_VERSION 1

enum { BUSY_MILLISECONDS = 30000 };

#define TABLES                                                                                     \
    "CREATE TABLE IF NOT EXISTS checkpoints (key TEXT PRIMARY KEY, value TEXT NOT NULL);"          \
    "CREATE TABLE IF NOT EXISTS intents (key TEXT PRIMARY KEY, value TEXT NOT NULL, refresh INT);" \
    "CREATE TABLE IF NOT EXISTS files (key TEXT, url TEXT, written INT, PRIMARY KEY (key, url, "   \
    "written));"                                                                                   \
    "CREATE TABLE IF NOT EXISTS history (id INTEGER PRIMARY KEY, pipeline TEXT, report TEXT);"     \
    "CREATE INDEX IF NOT EXISTS history_by_pipeline ON history (pipeline, id);"

struct StateStore {
    sqlite3 *database;
    char *path;
    GMutex mutex;
};

/* Statements take the key as ?1, and some a second text as ?2. Each row's first value is kept. */
typedef struct {
    const char *key;
    WeirText text;
    GPtrArray *rows;
    WeirBuffer *row;
} Call;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static bool fail(const StateStore *store, GError **error)
{
    return weir_fail(error, "cannot use the state file %s: %s", store->path,
                     sqlite3_errmsg(store->database));
}

static bool execute(StateStore *store, const char *sql, Call call, GError **error)
{
    while (*sql) {
        g_autoptr(sqlite3_stmt) statement = NULL;
        if (sqlite3_prepare_v2(store->database, sql, -1, &statement, &sql) != SQLITE_OK)
            return fail(store, error);
        int parameters = sqlite3_bind_parameter_count(statement), step;
        if (parameters > 0)
            sqlite3_bind_text(statement, 1, call.key, -1, SQLITE_STATIC);
        if (parameters > 1)
            sqlite3_bind_text64(statement, 2, call.text.size ? call.text.data : "", call.text.size,
                                SQLITE_STATIC, SQLITE_UTF8);
        while ((step = sqlite3_step(statement)) == SQLITE_ROW) {
            const char *value = (const char *)sqlite3_column_text(statement, 0);
            if (call.rows)
                g_ptr_array_add(call.rows, g_strdup(value));
            if (call.row)
                weir_buffer_append(call.row, value, (size_t)sqlite3_column_bytes(statement, 0));
        }
        if (step != SQLITE_DONE)
            return fail(store, error);
    }
    return true;
}

static bool end_transaction(StateStore *store, bool done, GError **error)
{
    if (done && execute(store, "COMMIT", (Call){0}, error))
        return true;
    execute(store, "ROLLBACK", (Call){0}, NULL);
    return false;
}

static bool transact(StateStore *store, const char *sql, Call call, GError **error)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&store->mutex);
    return execute(store, "BEGIN IMMEDIATE", call, error) &&
           end_transaction(store, execute(store, sql, call, error), error);
}

static bool make_folder(const char *folder, GError **error)
{
    return g_mkdir_with_parents(folder, 0700) == 0 ||
           weir_fail(error, "cannot make the state folder %s (--state-dir names another): %s",
                     folder, g_strerror(errno));
}

static bool check_format(StateStore *store, bool writes, GError **error)
{
    g_auto(WeirBuffer) text = {0};
    if (!execute(store, "PRAGMA user_version", (Call){.row = &text}, error))
        return false;
    int64_t version = g_ascii_strtoll(weir_buffer_string(&text), NULL, 10);
    if (version > FORMAT_VERSION)
        return weir_fail(error, "the state file %s has format %s, which needs a later weir",
                         store->path, text.data);
    if (version)
        return true;
    if (!writes) {
        sqlite3_close(store->database);
        sqlite3_open(":memory:", &store->database);
    }
    return transact(store, TABLES "PRAGMA user_version = " G_STRINGIFY(FORMAT_VERSION), (Call){0},
                    error);
}

StateStore *state_store_open(const char *folder, bool writes, GError **error)
{
    g_autoptr(StateStore) store = g_new0(StateStore, 1);
    store->path = g_build_filename(folder, "state.db", NULL);
    if (writes && !make_folder(folder, error))
        return NULL;
    /* Made here, so that it is private. */
    int descriptor = writes ? open(store->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (descriptor >= 0)
        close(descriptor);
    bool exists = writes || g_file_test(store->path, G_FILE_TEST_EXISTS);
    if (sqlite3_open_v2(exists ? store->path : ":memory:", &store->database, SQLITE_OPEN_READWRITE,
                        NULL) != SQLITE_OK) {
        fail(store, error);
        return NULL;
    }
    sqlite3_busy_timeout(store->database, BUSY_MILLISECONDS);
    return check_format(store, writes, error) ? g_steal_pointer(&store) : NULL;
}

void state_store_free(StateStore *store)
{
    sqlite3_close(store->database);
    g_free(store->path);
    g_free(store);
}

int state_lock(const char *folder, const char *pipeline, bool *busy, GError **error)
{
    if (!make_folder(folder, error))
        return -1;
    g_autofree char *name = g_uri_escape_string(pipeline, NULL, TRUE);
    g_autofree char *path = g_strdup_printf("%s/%s.lock", folder, name);
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        return descriptor;
    if ((*busy = errno == EWOULDBLOCK))
        weir_fail(error, "another run of %s holds the lock %s", pipeline, path);
    else
        weir_fail(error, "cannot lock %s (--state-dir names another folder): %s", path,
                  g_strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

bool state_load(StateStore *store, const char *key, WeirBuffer *checkpoint, Intent *intent,
                GError **error)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&store->mutex);
    g_auto(WeirBuffer) refresh = {0};
    bool read = execute(store, "SELECT value FROM checkpoints WHERE key = ?1",
                        (Call){key, .row = checkpoint}, error) &&
                execute(store, "SELECT refresh FROM intents WHERE key = ?1",
                        (Call){key, .row = &refresh}, error) &&
                execute(store, "SELECT url FROM files WHERE key = ?1 AND NOT written",
                        (Call){key, .rows = intent->files}, error);
    intent->exists = refresh.size > 0;
    intent->is_refresh = intent->exists && *refresh.data == '1';
    return read;
}

#define DROP_INTENT                                                                                \
    "DELETE FROM intents WHERE key = ?1; DELETE FROM files WHERE key = ?1 AND NOT written;"

bool state_intend(StateStore *store, const char *key, WeirText checkpoint, const Intent *intent,
                  GError **error)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&store->mutex);
    if (!execute(store, "BEGIN IMMEDIATE", (Call){0}, error))
        return false;
    /* The files of a refresh that was cut short are left for this one to remove. */
    bool done = execute(store,
                        intent->is_refresh ? "UPDATE OR REPLACE files SET written = 1 WHERE key = "
                                             "?1; REPLACE INTO intents VALUES (?1, ?2, 1)"
                                           : DROP_INTENT "INSERT INTO intents VALUES (?1, ?2, 0)",
                        (Call){key, checkpoint}, error);
    for (size_t i = 0; done && i < intent->files->len; i++) {
        const char *url = intent->files->pdata[i];
        done = execute(store, "INSERT INTO files VALUES (?1, ?2, 0)",
                       (Call){key, {url, strlen(url)}}, error);
    }
    return end_transaction(store, done, error);
}

#define PROMOTE                                                                                    \
    "REPLACE INTO checkpoints SELECT key, value FROM intents WHERE key = ?1;"                      \
    "DELETE FROM files WHERE key = ?1 AND written AND (SELECT refresh FROM intents WHERE key = "   \
    "?1);"

bool state_confirm(StateStore *store, const char *key, bool remember, GError **error)
{
    return transact(store,
                    remember ? PROMOTE
                        "UPDATE OR REPLACE files SET written = 1 WHERE key = ?1;" DROP_INTENT
                             : PROMOTE DROP_INTENT,
                    (Call){key}, error);
}

bool state_abandon(StateStore *store, const char *key, GError **error)
{
    return transact(store, DROP_INTENT, (Call){key}, error);
}

static GPtrArray *select_texts(StateStore *store, const char *sql, const char *key, GError **error)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&store->mutex);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    return execute(store, sql, (Call){key, .rows = rows}, error) ? g_steal_pointer(&rows) : NULL;
}

GPtrArray *state_written_files(StateStore *store, const char *key, GError **error)
{
    return select_texts(store, "SELECT url FROM files WHERE key = ?1 AND written", key, error);
}

bool state_forget(StateStore *store, const char *key, GError **error)
{
    return transact(store, DROP_INTENT "DELETE FROM checkpoints WHERE key = ?1", (Call){key},
                    error);
}

bool state_add_history(StateStore *store, const char *pipeline, const char *report, GError **error)
{
    return transact(store,
                    "INSERT INTO history (pipeline, report) VALUES (?1, ?2);"
                    "DELETE FROM history WHERE pipeline = ?1 AND id <= (SELECT id FROM history "
                    "WHERE pipeline = ?1 ORDER BY id DESC LIMIT 1 OFFSET 1000)",
                    (Call){pipeline, {report, strlen(report)}}, error);
}

GPtrArray *state_history(StateStore *store, const char *pipeline, GError **error)
{
    return select_texts(store, "SELECT report FROM history WHERE pipeline = ?1 ORDER BY id",
                        pipeline, error);
}
