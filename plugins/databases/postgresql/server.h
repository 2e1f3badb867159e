/* The parts of the PostgreSQL driver. */
#pragma once

#include "sqldb/connection.h"
#include "sqldb/result.h"
#include "sqldb/sqldb.h"
#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PQconninfoOption, PQconninfoFree)

extern const SqlDriver postgresql_driver;

/* The connection never blocks: each wait watches for the run to stop. */
typedef struct {
    SqlConnection base;
    PGconn *connection;
    SqlAccess access;
    bool committing; /* too late to stop */
} Server;

/* Built-in types have the same numbers on every server. */
enum {
    OID_BOOL = 16,
    OID_BYTEA = 17,
    OID_INT8 = 20,
    OID_INT2 = 21,
    OID_INT4 = 23,
    OID_TEXT = 25,
    OID_JSON = 114,
    OID_FLOAT4 = 700,
    OID_FLOAT8 = 701,
    OID_BPCHAR = 1042,
    OID_VARCHAR = 1043,
    OID_DATE = 1082,
    OID_TIME = 1083,
    OID_TIMESTAMP = 1114,
    OID_TIMESTAMPTZ = 1184,
    OID_NUMERIC = 1700,
    OID_UUID = 2950,
    OID_JSONB = 3802,
};

/* How a column's values travel; it is the SqlColumn's `code`. */
typedef enum {
    FORM_BINARY, /* in the binary form of the field's type */
    FORM_JSONB,  /* the same, after a version byte */
    FORM_TEXT,   /* as text that only the server understands */
    FORM_NUMBER, /* the same, for a numeric that no decimal is sure to hold */
    FORM_ARRAY,  /* as text, or as a JSON list */
} Form;

/* The binary forms count from 2000-01-01. */
#define EPOCH_DAYS 10957
#define DAY_MICROS INT64_C(86400000000)
#define COPY_SIGNATURE "PGCOPY\n\377\r\n\0"

/* connect.c */
SqlConnection *postgresql_connect(const SqlAddress *address, SqlAccess access, GError **error);
void postgresql_disconnect(SqlConnection *connection);

/* exchange.c */

/* Waits a moment for the poll() events. Returns those that came, or -1 once the run stops. */
int postgresql_poll(Server *server, short events, GError **error);
/* Waits for more input, and takes it in. */
bool postgresql_receive(Server *server, GError **error);
/* `sent` is what a PQsend or PQput call returned. Waits until it has all gone. */
bool postgresql_flush(Server *server, int sent, GError **error);
/* Waits for all results, and gives the first that failed or started a COPY, or else the last. */
PGresult *postgresql_result(Server *server, int sent, GError **error);
/* As above, but a failed result is an error. */
PGresult *postgresql_success(Server *server, int sent, GError **error);
/* Fails with the result's error or, for NULL, the connection's. */
bool postgresql_fail(Server *server, const PGresult *result, GError **error);
bool postgresql_execute(SqlConnection *connection, const char *sql, int64_t *changed,
                        GPtrArray *cells, GError **error);

/* types.c */

/* Sets the column's field, form and limits. */
void postgresql_read_type(SqlColumn *column, Oid type, int modifier);
char *postgresql_type_name(SqlConnection *connection, const WeirField *field, size_t key_count);
bool postgresql_describe(SqlConnection *connection, SqlTable *table, GError **error);

GPtrArray *postgresql_find_cascades(SqlConnection *connection, const SqlTable *table,
                                    GError **error);

/* snapshot.c: the one view of a database that all of a run's readers have */

typedef struct Snapshot Snapshot;

/* Lives as long as the run. */
Snapshot *snapshot_of(const SqlAddress *address, GError **error);
/* Whether several connections can see the same rows. */
bool snapshot_is_shared(const Snapshot *snapshot);
bool snapshot_is_utf8(const Snapshot *snapshot);
/* A new connection, in a read-only transaction with that view. */
Server *snapshot_connect(const Snapshot *snapshot, const SqlAddress *address, GError **error);
/* The columns of the statement's result. `copyable` says whether it can be a subquery. */
SqlTable *snapshot_describe(Snapshot *snapshot, WeirContext *context, const char *sql,
                            bool *copyable, GError **error);

/* decode.c */

/* Adds one row of a binary COPY. False if it is not one with these columns. */
bool postgresql_decode_row(SqlResult *result, const Form *forms, WeirText row);

/* reader.c */
SqlReader *postgresql_open_reader(const SqlAddress *address, const SqlSelection *selection,
                                  GError **error);
bool postgresql_append_comparison(SqlReader *reader, size_t column, const WeirPredicate *predicate,
                                  GString *sql);
bool postgresql_select(SqlReader *reader, const SqlSelection *selection, GError **error);
WeirStep postgresql_next_split(SqlReader *reader, void **split, GError **error);
WeirStep postgresql_read(SqlReader *reader, void *split, WeirBatch **batch, GError **error);
void postgresql_free_split(SqlReader *reader, void *split);
void postgresql_interrupt_reader(SqlReader *reader);
void postgresql_close_reader(SqlReader *reader);

/* encode.c: as SqlDriver.encode */
void postgresql_encode_binary(const SqlTarget *target, WeirColumn *const *columns, size_t length,
                              WeirBuffer *out, size_t *ends);

/* writer.c */
void *postgresql_open_writer(const SqlTarget *target, GError **error);
void postgresql_encode(void *self, WeirColumn *const *columns, size_t length, WeirBuffer *out,
                       size_t *ends);
bool postgresql_write(void *self, const SqlRows *rows, GArray *refusals, GError **error);
void postgresql_close_writer(void *self);
