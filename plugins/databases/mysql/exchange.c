/* Running statements, and answering the server when it asks for a file. */
#include "server.h"

#include <errmsg.h>
#include <mysqld_error.h>

/* MySQL's, which MariaDB's header lacks or numbers otherwise. */
enum { CHECK_VIOLATED = 3819, DISCONNECTED_WHEN_IDLE = 4031 };

static WeirErrorKind kind_of(unsigned number, const char *state)
{
    switch (number) {
    case ER_TRUNCATED_WRONG_VALUE_FOR_FIELD:
    case ER_NO_DEFAULT_FOR_FIELD:
    case ER_NO_PARTITION_FOR_GIVEN_VALUE:
    case ER_VIEW_CHECK_FAILED:
    case WARN_DATA_TRUNCATED:
    case CHECK_VIOLATED:
        return WEIR_ERROR_BAD_ROW;
    case ER_NON_UNIQ_ERROR:
        return WEIR_ERROR_FATAL;
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK:
    case ER_CON_COUNT_ERROR:
    case ER_SERVER_SHUTDOWN:
    case ER_CONNECTION_KILLED:
    case DISCONNECTED_WHEN_IDLE:
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SSL_CONNECTION_ERROR:
        return WEIR_ERROR_TRANSIENT;
    default:
        return g_str_has_prefix(state, "22") || g_str_has_prefix(state, "23") ||
                       g_str_has_prefix(state, "45")
                   ? WEIR_ERROR_BAD_ROW
                   : WEIR_ERROR_FATAL;
    }
}

bool maria_fail(Server *server, unsigned number, const char *state, const char *message,
                GError **error)
{
    if (g_atomic_int_get(&server->base.interrupted) && !g_atomic_int_get(&server->committing)) {
        server->cut_off = true;
        return sql_keep_going(&server->base, error);
    }
    WeirErrorKind kind = kind_of(number, state);
    if (kind == WEIR_ERROR_BAD_ROW && server->access == SQL_READING)
        kind = WEIR_ERROR_FATAL;
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    return weir_fail_as(error, kind, "%s%s", valid,
                        number == ER_LOCK_WAIT_TIMEOUT ? "; --lock-timeout sets how long to wait"
                                                       : "");
}

static void take_cells(MYSQL_RES *result, GPtrArray *cells)
{
    for (MYSQL_ROW row; cells && (row = mysql_fetch_row(result));) {
        for (unsigned i = 0; i < mysql_num_fields(result); i++)
            g_ptr_array_add(cells, g_strdup(row[i]));
    }
    mysql_free_result(result);
}

bool maria_run(Server *server, WeirText sql, int64_t *changed, GPtrArray *cells, GError **error)
{
    MYSQL *mysql = server->mysql;
    int status = mysql_real_query(mysql, sql.data, sql.size) ? 1 : 0;
    for (; status == 0; status = mysql_next_result(mysql)) {
        MYSQL_RES *result = mysql_store_result(mysql);
        if (result)
            take_cells(result, cells);
        else if (mysql_field_count(mysql))
            break;
        if (changed)
            *changed = (int64_t)mysql_affected_rows(mysql);
    }
    return status < 0 ||
           maria_fail(server, mysql_errno(mysql), mysql_sqlstate(mysql), mysql_error(mysql), error);
}

bool maria_execute(SqlConnection *connection, const char *sql, int64_t *changed, GPtrArray *cells,
                   GError **error)
{
    Server *server = (Server *)connection;
    g_atomic_int_set(&server->committing, sql == maria_driver.dialect.commit);
    bool done = maria_run(server, (WeirText){sql, strlen(sql)}, changed, cells, error);
    g_atomic_int_set(&server->committing, false);
    return done;
}

/* What a backslash means depends on the session's mode; hexadecimal does not. */
void maria_append_string(GString *sql, WeirText text)
{
    if (!text.size || !memchr(text.data, '\\', text.size)) {
        sql_append_quoted(sql, text, '\'', '\'');
        return;
    }
    g_auto(WeirBuffer) hex = {0};
    sql_append_hex(&hex, text);
    g_string_append_printf(sql, " _utf8mb4 X'%s'", weir_buffer_string(&hex));
}

/* The name that the server asks for is never looked at, so no file can be reached this way. */
static int open_upload(void **state, const char *name G_GNUC_UNUSED, void *server)
{
    *state = server;
    return !((Server *)server)->upload.data;
}

static int read_upload(void *state, char *out, unsigned room)
{
    WeirText *upload = &((Server *)state)->upload;
    size_t size = MIN(room, upload->size);
    memcpy(out, upload->data, size);
    *upload = (WeirText){upload->data + size, upload->size - size};
    return (int)size;
}

static void close_upload(void *state)
{
    ((Server *)state)->upload = (WeirText){0};
}

static int refuse_upload(void *state G_GNUC_UNUSED, char *message, unsigned room)
{
    g_strlcpy(message, "the server asked for a local file, which weir never sends", room);
    return CR_UNKNOWN_ERROR;
}

void maria_serve_uploads(Server *server)
{
    mysql_set_local_infile_handler(server->mysql, open_upload, read_upload, close_upload,
                                   refuse_upload, server);
}
