/* The parts of the SQLite driver. */
#pragma once

#include "sqldb/sqldb.h"
#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

extern const SqlDriver sqlite_driver;

/* What this process's connections to one file know of each other. */
typedef struct {
    char *path;
    unsigned runs;
    gint writers;
    void *holder;    /* the writer that last began a transaction */
    GRecMutex mutex; /* for `view` */
    sqlite3 *view;   /* a connection on which all readers take turns; or NULL */
} SharedFile;

typedef struct {
    SqlConnection base;
    sqlite3 *database;
    char *path; /* NULL in memory */
    SharedFile *file;
    SqlAccess access;
    bool borrowed; /* `database` is the file's view */
    bool pending;  /* the file is still to be made, and `database` an empty one in memory */
    bool created;
    int64_t lock_timeout, waiting_since;
} Database;

/* shared.c: lives at least as long as the run */
SharedFile *sqlite_shared_file(WeirContext *context, const char *path);

/* connection.c */

/* To be held while a reader uses its connection. NULL if that is its own. */
GRecMutexLocker *sqlite_take_turn(Database *database);
char *sqlite_identity(const SqlAddress *address);
SqlConnection *sqlite_connect(const SqlAddress *address, SqlAccess access, GError **error);
void sqlite_disconnect(SqlConnection *connection);
bool sqlite_execute(SqlConnection *connection, const char *sql, int64_t *changed, GPtrArray *cells,
                    GError **error);
bool sqlite_begin(SqlConnection *connection, GError **error);
bool sqlite_check_deferred(SqlConnection *connection, GError **error);
/* Fails with the connection's last error. */
bool sqlite_fail(Database *database, GError **error);

/* types.c */

/* What SQLite does to a value that is stored in a column; it is the SqlColumn's `code`. */
typedef enum { AFFINITY_NONE, AFFINITY_TEXT, AFFINITY_NUMERIC } Affinity;

/* Sets the type that a declared type stands for, or WEIR_CELLS. `declared` may be NULL. */
void sqlite_read_type(const char *declared, WeirField *field);
char *sqlite_type_name(SqlConnection *connection, const WeirField *field, size_t key_count);
bool sqlite_describe(SqlConnection *connection, SqlTable *table, GError **error);

GPtrArray *sqlite_find_cascades(SqlConnection *connection, const SqlTable *table, GError **error);

/* A decimal or a uint64 as one of SQLite's numbers. */
typedef struct {
    int kind; /* SQLITE_INTEGER, SQLITE_FLOAT, or SQLITE_TEXT if neither holds it exactly */
    int64_t integer;
    double real;
} Number;

Number sqlite_number(const WeirField *field, const WeirColumn *values, size_t row);

/* reader.c */
SqlReader *sqlite_open_reader(const SqlAddress *address, const SqlSelection *selection,
                              GError **error);
bool sqlite_append_comparison(SqlReader *reader, size_t column, const WeirPredicate *predicate,
                              GString *sql);
bool sqlite_select(SqlReader *reader, const SqlSelection *selection, GError **error);
WeirStep sqlite_read(SqlReader *reader, void *split, WeirBatch **batch, GError **error);
void sqlite_interrupt_reader(SqlReader *reader);
void sqlite_close_reader(SqlReader *reader);

/* writer.c */
void *sqlite_open_writer(const SqlTarget *target, GError **error);
void sqlite_encode(void *self, WeirColumn *const *columns, size_t length, WeirBuffer *out,
                   size_t *ends);
bool sqlite_write(void *self, const SqlRows *rows, GArray *refusals, GError **error);
void sqlite_close_writer(void *self);
