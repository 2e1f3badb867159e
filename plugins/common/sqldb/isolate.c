#include "sqldb/isolate.h"

typedef struct {
    SqlIsolation *isolation;
    size_t next;      /* the first row that is neither written nor rejected */
    size_t suspected; /* a bad row is among this many from `next` on; or 0 */
    size_t last_bad;
    SqlRefusal culprit; /* what the server said of the last suspected row, if it pointed there */
} Search;

static void clear_refusal(void *data)
{
    SqlRefusal *refusal = data;
    g_clear_pointer(&refusal->column, g_free);
    g_clear_pointer(&refusal->message, g_free);
}

void sql_refuse(GArray *refusals, size_t row, const char *column, const char *message)
{
    SqlRefusal refusal = {row, g_strdup(column), g_strdup(message)};
    g_array_append_val(refusals, refusal);
}

static bool reject_next(Search *search, const char *column, const char *message, GError **error)
{
    SqlIsolation *isolation = search->isolation;
    size_t row = search->next++;
    /* Strides near the distance between bad rows waste the least. */
    size_t distance = search->next - search->last_bad;
    isolation->stride = (MIN(isolation->stride, distance * 2) + distance) / 2;
    search->last_bad = search->next;
    search->suspected = 0;
    return isolation->reject(isolation->data, row, column, message, error);
}

static bool went_in(Search *search, size_t count, const GArray *refusals, GError **error)
{
    SqlIsolation *isolation = search->isolation;
    if (!sql_execute(isolation->connection, isolation->connection->driver->dialect.keep, error))
        return false;
    for (guint i = 0; i < refusals->len; i++) {
        const SqlRefusal *refusal = &g_array_index(refusals, SqlRefusal, i);
        if (!isolation->reject(isolation->data, search->next + refusal->row, refusal->column,
                               refusal->message, error))
            return false;
    }
    search->next += count;
    if (!search->suspected && count >= isolation->stride)
        isolation->stride = count * 2;
    search->suspected = search->suspected && !refusals->len ? search->suspected - count : 0;

    g_autofree char *column = g_steal_pointer(&search->culprit.column);
    g_autofree char *message = g_steal_pointer(&search->culprit.message);
    return !message || search->suspected != 1 || reject_next(search, column, message, error);
}

static bool was_refused(Search *search, size_t count, GArray *refusals, const char *message,
                        GError **error)
{
    SqlConnection *connection = search->isolation->connection;
    if (!sql_execute(connection, connection->driver->dialect.undo, error))
        return false;
    clear_refusal(&search->culprit);
    SqlRefusal *pointed = refusals->len ? &g_array_index(refusals, SqlRefusal, 0) : NULL;
    if (pointed && pointed->row >= count)
        pointed = NULL;
    search->suspected = pointed ? pointed->row + 1 : count;
    if (search->suspected == 1)
        return reject_next(search, pointed ? pointed->column : NULL,
                           pointed ? pointed->message : message, error);
    if (pointed) {
        search->culprit = *pointed;
        *pointed = (SqlRefusal){0};
    }
    return true;
}

/* A row that the server pointed at is bad only once those before it are in: one of them may be
 * the bad one, and its twin good. */
static size_t rows_to_try(const Search *search, size_t left)
{
    if (search->culprit.message)
        return search->suspected - 1;
    if (search->suspected)
        return (search->suspected + 1) / 2;
    return MIN(left, search->isolation->stride);
}

static bool try_rows(Search *search, size_t count, GError **error)
{
    SqlIsolation *isolation = search->isolation;
    g_autoptr(GArray) refusals = g_array_new(FALSE, FALSE, sizeof(SqlRefusal));
    g_array_set_clear_func(refusals, clear_refusal);
    g_autoptr(GError) failure = NULL;
    if (isolation->attempt(isolation->data, search->next, count, refusals, &failure))
        return went_in(search, count, refusals, error);
    if (weir_error_kind(failure) == WEIR_ERROR_BAD_ROW)
        return was_refused(search, count, refusals, failure->message, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool sql_isolate(SqlIsolation *isolation, size_t first, size_t count, GError **error)
{
    SqlConnection *connection = isolation->connection;
    const SqlDialect *dialect = &connection->driver->dialect;
    if (!isolation->stride)
        isolation->stride = SIZE_MAX;
    Search search = {.isolation = isolation, .next = first, .last_bad = first};
    bool going = sql_execute(connection, dialect->savepoint, error);
    while (going && search.next < first + count) {
        going = sql_keep_going(connection, error) &&
                try_rows(&search, rows_to_try(&search, first + count - search.next), error);
    }
    clear_refusal(&search.culprit);
    return going && sql_execute(connection, dialect->release, error);
}
