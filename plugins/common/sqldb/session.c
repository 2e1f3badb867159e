#include "sqldb/session.h"

struct SqlSession {
    GMutex mutex;
    SqlConnection *connection;
    SqlConnection *definer; /* for DDL that would commit the load */
    GPtrArray *undo;
    unsigned members, writers;
    gint numbers;
    bool per_batch, disable_fk_checks; /* as its latest member has them */
    bool in_transaction;
    bool abandoned; /* a writer left without committing, so no one else may commit */
    bool foreign_keys_off;
};

static void *new_session(void *data G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    SqlSession *session = g_new0(SqlSession, 1);
    g_mutex_init(&session->mutex);
    session->undo = g_ptr_array_new_with_free_func(g_free);
    return session;
}

static void free_session(void *data)
{
    SqlSession *session = data;
    g_ptr_array_unref(session->undo);
    g_mutex_clear(&session->mutex);
    g_free(session);
}

bool sql_session_join(SqlMember *member, const SqlDriver *driver, bool per_batch, GError **error)
{
    /* A server can hold two writers' transactions at once; a file cannot. */
    bool in_a_file = !driver->dialect.has_schemas, apart = per_batch && !in_a_file;
    g_autofree char *identity = sql_identity(driver, &member->address);
    g_autofree char *key = g_strdup_printf("%s session %d %s", driver->name, apart, identity);
    SqlSession *session =
        weir_shared(member->address.context, key, new_session, NULL, free_session, error);
    if (!session)
        return false;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->mutex);
    if (session->members && in_a_file &&
        (session->per_batch != per_batch ||
         session->disable_fk_checks != member->disable_fk_checks))
        return weir_fail(error, "the sinks in one file share a connection, so they must agree on "
                                "`transaction` and `disable_fk_checks`");
    if (!session->members)
        session->connection = driver->connect(&member->address, SQL_WRITING, error);
    if (!session->connection)
        return false;
    session->members++;
    session->per_batch = per_batch;
    session->disable_fk_checks = member->disable_fk_checks;
    member->session = session;
    member->connection = session->connection;
    return true;
}

/* Closing the connection is the rollback: it works in any state, even in mid-statement. */
static void end_session(SqlSession *session)
{
    g_clear_pointer(&session->connection, sql_disconnect);
    for (guint i = session->undo->len; i--;) {
        g_autoptr(GError) error = NULL;
        const char *undo = session->undo->pdata[i];
        if (!sql_execute(session->definer, undo, &error))
            weir_warn(session->definer->context, "could not clean up with %s: %s", undo,
                      error->message);
    }
    g_clear_pointer(&session->definer, sql_disconnect);
    g_ptr_array_set_size(session->undo, 0);
    session->writers = 0;
    session->in_transaction = session->abandoned = session->foreign_keys_off = false;
}

void sql_session_leave(SqlMember *member)
{
    SqlSession *session = member->session;
    if (!session)
        return;
    g_autoptr(GMutexLocker) locker = sql_session_lock(member);
    session->abandoned |= member->writing;
    if (!--session->members)
        end_session(session);
}

unsigned sql_session_number(SqlMember *member)
{
    return (unsigned)g_atomic_int_add(&member->session->numbers, 1) + 1;
}

GMutexLocker *sql_session_lock(SqlMember *member)
{
    GMutexLocker *locker = g_mutex_locker_new(&member->session->mutex);
    member->connection->context = member->address.context;
    return locker;
}

static bool check_not_abandoned(const SqlSession *session, GError **error)
{
    return !session->abandoned || weir_fail(error, "another sink in this database has failed");
}

bool sql_session_write(SqlMember *member, GError **error)
{
    SqlSession *session = member->session;
    SqlConnection *connection = member->connection;
    const SqlDialect *dialect = &connection->driver->dialect;
    if (!check_not_abandoned(session, error))
        return false;
    bool off = member->disable_fk_checks;
    if (off != session->foreign_keys_off &&
        !sql_execute(connection, off ? dialect->foreign_keys_off : dialect->foreign_keys_on, error))
        return false;
    session->foreign_keys_off = off;
    if (!session->in_transaction && !connection->driver->begin(connection, error))
        return false;
    session->in_transaction = true;
    session->writers += !member->writing;
    member->writing = true;
    return true;
}

bool sql_session_commit(SqlMember *member, GError **error)
{
    SqlSession *session = member->session;
    SqlConnection *connection = member->connection;
    if (!member->writing)
        return true;
    if (!check_not_abandoned(session, error))
        return false;
    if (session->in_transaction && (session->per_batch || session->writers == 1)) {
        /* A commit whose answer is lost may have happened, so its table has to stay. */
        g_ptr_array_set_size(session->undo, 0);
        if (!sql_execute(connection, connection->driver->dialect.commit, error)) {
            g_prefix_error(error, "the commit was not confirmed: ");
            return false;
        }
        session->in_transaction = false;
    }
    session->writers--;
    member->writing = false;
    return true;
}

bool sql_session_define(SqlMember *member, const char *sql, const char *undo, GError **error)
{
    SqlSession *session = member->session;
    const SqlDriver *driver = member->connection->driver;
    if (!driver->dialect.ddl_commits)
        return sql_session_write(member, error) && sql_execute(member->connection, sql, error);
    if (!session->definer)
        session->definer = driver->connect(&member->address, SQL_WRITING, error);
    if (!session->definer || !sql_execute(session->definer, sql, error))
        return false;
    if (undo)
        g_ptr_array_add(session->undo, g_strdup(undo));
    return true;
}
