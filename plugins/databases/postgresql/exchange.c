/* Sending statements and waiting for their results. */
#include "server.h"

#include <poll.h>

enum { POLL_MILLISECONDS = 50 };

static WeirErrorKind kind_of(const char *state)
{
    static const struct {
        const char *prefix;
        WeirErrorKind kind;
    } kinds[] = {
        {"22", WEIR_ERROR_BAD_ROW},      /* a value */
        {"23", WEIR_ERROR_BAD_ROW},      /* a constraint */
        {"44", WEIR_ERROR_BAD_ROW},      /* a view's check option */
        {"54000", WEIR_ERROR_BAD_ROW},   /* too large for an index */
        {"P0001", WEIR_ERROR_BAD_ROW},   /* a trigger raised it */
        {"08", WEIR_ERROR_TRANSIENT},    /* the connection */
        {"40", WEIR_ERROR_TRANSIENT},    /* a deadlock */
        {"53", WEIR_ERROR_TRANSIENT},    /* out of some resource */
        {"55P03", WEIR_ERROR_TRANSIENT}, /* a lock */
        {"57P0", WEIR_ERROR_TRANSIENT},  /* a shutdown */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_has_prefix(state, kinds[i].prefix))
            return kinds[i].kind;
    }
    return WEIR_ERROR_FATAL;
}

bool postgresql_fail(Server *server, const PGresult *result, GError **error)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!state || !message) {
        const char *text = PQerrorMessage(server->connection);
        return weir_fail_as(error, WEIR_ERROR_TRANSIENT, "the connection was lost: %.*s",
                            (int)strcspn(text, "\n"), text);
    }
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    detail = detail ? detail : PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    WeirErrorKind kind = kind_of(state);
    /* What a query fails on is the query's fault. */
    if (kind == WEIR_ERROR_BAD_ROW && server->access == SQL_READING)
        kind = WEIR_ERROR_FATAL;
    return weir_fail_as(error, kind, "%s%s%s%s", message, detail ? ": " : "", detail ? detail : "",
                        g_str_equal(state, "55P03") ? "; --lock-timeout sets how long to wait"
                                                    : "");
}

int postgresql_poll(Server *server, short events, GError **error)
{
    if (!server->committing && !sql_keep_going(&server->base, error))
        return -1;
    struct pollfd watched = {PQsocket(server->connection), events};
    if (watched.fd < 0 && !postgresql_fail(server, NULL, error))
        return -1;
    return poll(&watched, 1, POLL_MILLISECONDS) > 0 ? watched.revents : 0;
}

static bool wait_for(Server *server, short events, GError **error)
{
    int came = postgresql_poll(server, events, error);
    if (came < 0)
        return false;
    return came == POLLOUT || PQconsumeInput(server->connection) ||
           postgresql_fail(server, NULL, error);
}

bool postgresql_receive(Server *server, GError **error)
{
    return wait_for(server, POLLIN, error);
}

bool postgresql_flush(Server *server, int sent, GError **error)
{
    int left = sent > 0 ? PQflush(server->connection) : -1;
    for (; left > 0; left = PQflush(server->connection)) {
        if (!wait_for(server, POLLIN | POLLOUT, error))
            return false;
    }
    return left == 0 || postgresql_fail(server, NULL, error);
}

static bool has_failed(const PGresult *result)
{
    return result && PQresultStatus(result) == PGRES_FATAL_ERROR;
}

PGresult *postgresql_result(Server *server, int sent, GError **error)
{
    if (!postgresql_flush(server, sent, error))
        return NULL;
    g_autoptr(PGresult) kept = NULL;
    for (;;) {
        while (PQisBusy(server->connection)) {
            /* A server that ends the session says why just before. */
            if (!postgresql_receive(server, has_failed(kept) ? NULL : error))
                return has_failed(kept) ? g_steal_pointer(&kept) : NULL;
        }
        PGresult *next = PQgetResult(server->connection);
        if (!next)
            break;
        if (PQresultStatus(next) == PGRES_COPY_IN || PQresultStatus(next) == PGRES_COPY_OUT)
            return next;
        PQclear(has_failed(kept) ? next : kept);
        kept = has_failed(kept) ? kept : next;
    }
    if (!kept)
        postgresql_fail(server, NULL, error);
    return g_steal_pointer(&kept);
}

PGresult *postgresql_success(Server *server, int sent, GError **error)
{
    g_autoptr(PGresult) result = postgresql_result(server, sent, error);
    if (has_failed(result) && !postgresql_fail(server, result, error))
        return NULL;
    return g_steal_pointer(&result);
}

bool postgresql_execute(SqlConnection *connection, const char *sql, int64_t *changed,
                        GPtrArray *cells, GError **error)
{
    Server *server = (Server *)connection;
    server->committing = sql == postgresql_driver.dialect.commit;
    g_autoptr(PGresult) result =
        postgresql_success(server, PQsendQuery(server->connection, sql), error);
    server->committing = false;
    if (!result)
        return false;
    if (PQresultStatus(result) == PGRES_COPY_IN || PQresultStatus(result) == PGRES_COPY_OUT)
        return weir_fail(error, "COPY to or from the client cannot be run here");
    if (changed)
        *changed = g_ascii_strtoll(PQcmdTuples(result), NULL, 10);
    for (int row = 0; cells && row < PQntuples(result); row++) {
        for (int i = 0; i < PQnfields(result); i++)
            g_ptr_array_add(
                cells, PQgetisnull(result, row, i) ? NULL : g_strdup(PQgetvalue(result, row, i)));
    }
    return true;
}
