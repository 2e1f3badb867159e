/* The parts of the driver for MySQL and MariaDB. Its names start with `maria_`, because the client
 * library has taken `mysql_`. */
#pragma once

#include "sqldb/connection.h"
#include "sqldb/result.h"
#include "sqldb/sqldb.h"
#include "sqldb/tabbed.h"
#include <mysql.h>

extern const SqlDriver maria_driver;

typedef struct {
    SqlConnection base;
    MYSQL *mysql;
    SqlAddress address;
    SqlAccess access;
    int socket; /* a copy, which stays valid for `interrupt` when the library closes its own */
    gint committing;
    bool cut_off;    /* in the middle of a statement */
    WeirText upload; /* all that the server can get by asking for a file */
} Server;

/* How a column's values are written; it is the SqlColumn's `code`. */
typedef enum { FORM_PLAIN, FORM_BITS } Form;

/* connect.c */
SqlConnection *maria_connect(const SqlAddress *address, SqlAccess access, GError **error);
void maria_disconnect(SqlConnection *connection);
void maria_interrupt(SqlConnection *connection);

/* exchange.c */
bool maria_fail(Server *server, unsigned number, const char *state, const char *message,
                GError **error);
/* Runs statements that may hold any bytes. */
bool maria_run(Server *server, WeirText sql, int64_t *changed, GPtrArray *cells, GError **error);
bool maria_execute(SqlConnection *connection, const char *sql, int64_t *changed, GPtrArray *cells,
                   GError **error);
void maria_append_string(GString *sql, WeirText text);
void maria_serve_uploads(Server *server);

/* types.c */
char *maria_type_name(SqlConnection *connection, const WeirField *field, size_t key_count);
bool maria_describe(SqlConnection *connection, SqlTable *table, GError **error);
GPtrArray *maria_find_cascades(SqlConnection *connection, const SqlTable *table, GError **error);
/* The type in which a column of a result is read. */
WeirField maria_result_field(const MYSQL_FIELD *column);

/* reader.c */
SqlReader *maria_open_reader(const SqlAddress *address, const SqlSelection *selection,
                             GError **error);
bool maria_append_comparison(SqlReader *reader, size_t column, const WeirPredicate *predicate,
                             GString *sql);
bool maria_select(SqlReader *reader, const SqlSelection *selection, GError **error);
WeirStep maria_read(SqlReader *reader, void *split, WeirBatch **batch, GError **error);
void maria_interrupt_reader(SqlReader *reader);
void maria_close_reader(SqlReader *reader);

/* writer.c */
void *maria_open_writer(const SqlTarget *target, GError **error);
void maria_encode(void *self, WeirColumn *const *columns, size_t length, WeirBuffer *out,
                  size_t *ends);
bool maria_write(void *self, const SqlRows *rows, GArray *refusals, GError **error);
void maria_close_writer(void *self);
