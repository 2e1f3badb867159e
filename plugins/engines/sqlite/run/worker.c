#include "run/worker.h"

#include "run/search.h"

static void free_call(void *data)
{
    Call *call = data;
    if (call->cache)
        call->free_cache(call->cache);
    weir_buffer_clear(&call->scratch);
    g_free(call);
}

static void finalize(void *prepared)
{
    sqlite3_finalize(prepared);
}

Worker *worker_take(Session *session)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    if (session->idle_workers->len)
        return g_ptr_array_steal_index(session->idle_workers, session->idle_workers->len - 1);
    Worker *worker = g_new(Worker, 1);
    *worker =
        (Worker){session, g_hash_table_new_full(NULL, NULL, NULL, free_call),
                 .prepared = g_hash_table_new_full(NULL, NULL, NULL, finalize),
                 .registered = g_hash_table_new(NULL, NULL),
                 .streams = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)stream_close)};
    return worker;
}

void worker_give_back(Worker *worker)
{
    g_clear_error(&worker->error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->session->lock);
    g_ptr_array_add(worker->session->idle_workers, worker);
}

void workers_free(Session *session)
{
    FOR_EACH (Worker, worker, session->idle_workers) {
        g_hash_table_unref(worker->prepared);
        sqlite3_close(worker->database);
        g_hash_table_unref(worker->calls);
        g_hash_table_unref(worker->registered);
        g_hash_table_unref(worker->streams);
        g_free(worker);
    }
}

Call *worker_call(Worker *worker, const Expr *expr, GError **error)
{
    Call *call = g_hash_table_lookup(worker->calls, expr);
    if (!call) {
        call = g_new(Call, 1);
        *call = (Call){expr, worker->session, .worker = worker};
        g_hash_table_insert(worker->calls, (Expr *)expr, call);
    }
    call->error = error;
    return call;
}

bool call_open(const Expr *call, GError **error)
{
    return (!call->store || store_fill(call->store, error)) &&
           (!call->routine || statement_open(call->routine, error));
}

bool statement_open(const Statement *statement, GError **error)
{
    FOR_EACH (Expr, call, statement->calls) {
        if (!call_open(call, error))
            return false;
    }
    FOR_EACH (Feed, feed, statement->feeds) {
        if (feed->store && !store_fill(feed->store, error))
            return false;
        if (feed->searched && !search_open(feed->searched, error))
            return false;
    }
    return true;
}

/* The planner writes only SELECTs of known functions. This holds should it ever be misled. */
static int authorize(G_GNUC_UNUSED void *data, int action, const char *first, const char *second,
                     G_GNUC_UNUSED const char *database, G_GNUC_UNUSED const char *view)
{
    bool reads = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE ||
                 (action == SQLITE_FUNCTION && !g_str_equal(second, "load_extension"));
    /* SQLite asks this when a virtual table declares its columns, and then changes nothing. */
    bool declares = action == SQLITE_UPDATE && g_str_equal(first, "sqlite_master");
    return reads || declares ? SQLITE_OK : SQLITE_DENY;
}

static int check_progress(void *data)
{
    Worker *worker = data;
    return worker->error || !session_keep_going(worker->session, &worker->error);
}

static int open_database(Worker *worker)
{
    enum { STEPS_BETWEEN_CHECKS = 20000, MOST_SORTED_KILOBYTES = 64 << 10 };
    int status = sqlite3_open_v2(":memory:", &worker->database,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (status != SQLITE_OK)
        return status;
    sqlite3 *database = worker->database;
    /* Its sorter spills beyond the size of the cache. */
    g_autofree char *settings =
        g_strdup_printf("PRAGMA temp_store = FILE; PRAGMA cache_size = -%zu",
                        MIN(session_lane_budget(worker->session) >> 11, MOST_SORTED_KILOBYTES));
    status = sqlite3_exec(database, settings, NULL, NULL, NULL);
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(database, SQLITE_LIMIT_FUNCTION_ARG, MOST_ARGUMENTS);
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, WEIR_MAX_CELL_SIZE);
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_set_authorizer(database, authorize, NULL);
    sqlite3_progress_handler(database, STEPS_BETWEEN_CHECKS, check_progress, worker);
    return status;
}

static void fail(Worker *worker, GError **error)
{
    if (worker->error)
        g_propagate_error(error, g_steal_pointer(&worker->error));
    else
        weir_fail(error, "%s", sqlite3_errmsg(worker->database));
}

sqlite3_stmt *worker_prepare(Worker *worker, const Statement *statement, GError **error)
{
    sqlite3_stmt *prepared = g_hash_table_lookup(worker->prepared, statement);
    if (prepared)
        return prepared;
    int status = worker->database ? SQLITE_OK : open_database(worker);
    FOR_EACH (Expr, call, statement->calls) {
        if (status == SQLITE_OK && g_hash_table_add(worker->registered, call))
            status = register_call(worker, call);
    }
    FOR_EACH (Feed, feed, statement->feeds)
        status = status == SQLITE_OK ? register_feed(worker, feed) : status;
    if (status != SQLITE_OK ||
        sqlite3_prepare_v2(worker->database, statement->sql, -1, &prepared, NULL) != SQLITE_OK) {
        fail(worker, error);
        return NULL;
    }
    FOR_EACH (Expr, constant, statement->parameters)
        bind_value(prepared, (int)constant_index + 1, &constant->value);
    g_hash_table_insert(worker->prepared, (Statement *)statement, prepared);
    return prepared;
}

WeirStep worker_step(Worker *worker, sqlite3_stmt *prepared, GError **error)
{
    int status = sqlite3_step(prepared);
    if (status == SQLITE_ROW || status == SQLITE_DONE)
        return status == SQLITE_ROW ? WEIR_MORE : WEIR_DONE;
    fail(worker, error);
    return WEIR_FAILED;
}
