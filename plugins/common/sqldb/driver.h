/* What a SQL database supplies to the shared reader and loader.
 *
 * A plugin fills a SqlDriver and names it in SQL_DEFINE_CLASSES() (sqldb.h).
 * Load modes, name matching, staging, the search for bad rows, shared transactions, checkpoints
 * and the SQL for hints are then done for it. plugins/databases/sqlite is the smallest example.
 *
 * Errors: a driver gives WEIR_ERROR_BAD_ROW when the server blames a value or a constraint,
 * WEIR_ERROR_TRANSIENT when a rerun may succeed, and WEIR_ERROR_FATAL otherwise. */
#pragma once

#include "sqldb/config.h"
#include "sqldb/table.h"

typedef struct SqlDriver SqlDriver;

/* The start of a driver's own connection struct. One thread uses it at a time. */
typedef struct {
    const SqlDriver *driver;
    WeirContext *context;
    gint interrupted;
} SqlConnection;

/* What a connection is for. A reading one must be unable to write. */
typedef enum { SQL_READING, SQL_WRITING } SqlAccess;

/* The first member of a driver's own struct for reading. Every pointer outlives it. */
typedef struct {
    const WeirSchema *schema; /* of all columns; set by `open_reader` */
} SqlReader;

/* The rows to read: SELECT columns FROM from WHERE where LIMIT limit. */
typedef struct {
    const char *table;     /* quoted; or NULL for a query */
    const char *query;     /* one statement, with no semicolon after it */
    const size_t *columns; /* positions in the reader's schema, ascending; at least one */
    size_t column_count;
    const char *where; /* only for a table; or NULL */
    int64_t limit;     /* only for a table; negative: none */
} SqlSelection;

/* Where a bulk load goes. It stays as it is from `open_writer` to `close_writer`. */
typedef struct {
    SqlConnection *connection;
    const char *table;               /* quoted */
    const SqlColumn *const *columns; /* of the table */
    const WeirField *fields;         /* the types in which the values come */
    size_t count;
} SqlTarget;

/* Consecutive rows as `encode` made them: row i is data[bounds[i]] to data[bounds[i + 1]]. */
typedef struct {
    const char *data;
    const size_t *bounds;
    size_t count;
} SqlRows;

/* A row that the server would not take. */
typedef struct {
    size_t row;   /* position in the SqlRows */
    char *column; /* or NULL */
    char *message;
} SqlRefusal;

/* The statements and phrases that differ between databases. NULL leaves a step out. */
typedef struct {
    const char *quotes;     /* the characters that open and close a name */
    bool has_schemas;       /* a server, where a dot parts a schema from a table's name */
    size_t longest_name;    /* in bytes; 0 if there is no limit */
    bool names_ignore_case; /* two columns cannot differ only in case */
    bool backslash_escapes; /* in strings; # starts a comment too */
    bool no_zones;          /* a timestamp is written without its Z */
    bool ddl_commits;       /* so tables are made on a second connection, and dropped again
                               if the load fails */
    const char *commit;
    /* `keep` and `undo` both leave the savepoint set, for the next attempt. Without savepoints,
     * `write` and each statement must have no effect when they fail. */
    const char *savepoint, *keep, *undo, *release;
    const char *foreign_keys_off, *foreign_keys_on;
    const char *lock_table;      /* before the name: keeps other writers out during a replace */
    const char *lock_mode;       /* after the name */
    const char *for_update;      /* ends a SELECT that locks its rows */
    const char *table_options;   /* ends a CREATE TABLE */
    const char *insert_override; /* between the columns of an INSERT and its SELECT */
    const char *empty_stage;     /* before the name; "DELETE FROM" if NULL */
    const char *drop_stage;      /* before the name; "DROP TABLE" if NULL */
    const char *state_columns;   /* the definitions of key, value and updated_at */
    const char *list_tables;     /* rows of schema (NULL for the default one) and name */
} SqlDialect;

/* The parts of a statement that joins the table, as `t`, to staged rows, as `s`. */
typedef struct {
    const char *table;
    const char *rows;           /* a subquery in brackets */
    const char *match;          /* the join's condition */
    const char *const *changed; /* quoted names of the columns that an update sets; ends in NULL */
} SqlJoin;

struct SqlDriver {
    const char *name; /* as it starts WeirField.native */
    SqlDialect dialect;

    /* Connections. `identity` is optional: equal strings mean one database, and the default is
     * the URL. `connect` changes nothing; its sessions run in UTC. */
    char *(*identity)(const SqlAddress *address);
    SqlConnection *(*connect)(const SqlAddress *address, SqlAccess access, GError **error);
    void (*disconnect)(SqlConnection *connection);
    /* Optional, from another thread. A driver that can, polls sql_keep_going() instead. */
    void (*interrupt)(SqlConnection *connection);
    /* Runs any number of statements. Where they are not NULL, sets `changed` to the rows that the
     * last one changed, and adds the cells of its result to `cells` as text, row by row. */
    bool (*execute)(SqlConnection *connection, const char *sql, int64_t *changed, GPtrArray *cells,
                    GError **error);
    void (*append_string)(GString *sql, WeirText text);
    /* Fills the table's columns and primary key, and may correct its name. It adds no column if
     * there is no such table. */
    bool (*describe)(SqlConnection *connection, SqlTable *table, GError **error);

    /* Reading. `open_reader` learns the columns of selection->table or ->query. `select` comes
     * once, before the first split; the rest is as in WeirSourceClass. */
    SqlReader *(*open_reader)(const SqlAddress *address, const SqlSelection *selection,
                              GError **error);
    /* Appends `column comparison value` (for WEIR_IN, all the values) as a condition that passes
     * at least the rows it should. Returns false if there is no safe one. */
    bool (*append_comparison)(SqlReader *reader, size_t column, const WeirPredicate *predicate,
                              GString *sql);
    bool (*select)(SqlReader *reader, const SqlSelection *selection, GError **error);
    WeirStep (*next_split)(SqlReader *reader, void **split, GError **error); /* optional */
    WeirStep (*read)(SqlReader *reader, void *split, WeirBatch **batch, GError **error);
    void (*free_split)(SqlReader *reader, void *split);
    void (*interrupt_reader)(SqlReader *reader);
    void (*close_reader)(SqlReader *reader);

    /* Writing. `begin` starts the load's transaction. `check_deferred` is optional: it fails if
     * the commit would, for a deferred constraint. */
    bool (*begin)(SqlConnection *connection, GError **error);
    bool (*check_deferred)(SqlConnection *connection, GError **error);
    /* Optional: the quoted names of the other tables that deleting a row would change. */
    GPtrArray *(*find_cascades)(SqlConnection *connection, const SqlTable *table, GError **error);
    /* The type of a new column. `key_count` is 0 unless it is part of the primary key. */
    char *(*type_name)(SqlConnection *connection, const WeirField *field, size_t key_count);
    /* Optional: the statement that makes a temporary table of the `selected` columns of `table`
     * and of SQL_ORDINAL, an indexed integer. */
    char *(*stage_statement)(const char *stage, const char *table, const char *selected);
    /* Optional: indexes the key columns within the transaction, if nothing does yet, and returns
     * the statement that drops the index again; or NULL. */
    char *(*index_key)(SqlConnection *connection, const char *table, const char *const *keys);
    /* Optional, where UPDATE ... FROM and DELETE ... WHERE (keys) IN are not the way. */
    char *(*update_statement)(const SqlJoin *join);
    char *(*delete_statement)(const SqlJoin *join);

    void *(*open_writer)(const SqlTarget *target, GError **error);
    /* Appends the rows to `out`, and sets ends[i] to its size after row i. Many threads at once. */
    void (*encode)(void *writer, WeirColumn *const *columns, size_t length, WeirBuffer *out,
                   size_t *ends);
    /* True: every row is in, but for those added to `refusals`, in order. False with a bad row:
     * the loader undoes the call and tries fewer rows; one refusal may point at the culprit. */
    bool (*write)(void *writer, const SqlRows *rows, GArray *refusals, GError **error);
    void (*close_writer)(void *writer);
};

/* The column of a staging table that numbers its rows. */
#define SQL_ORDINAL "_weir_row"
#define SQL_STATE_TABLE "_weir_state"

/* For drivers to call. */

/* As weir_keep_going(), and false too once the connection was interrupted. */
bool sql_keep_going(SqlConnection *connection, GError **error);
/* From any thread: makes what the connection is waiting for fail soon. */
void sql_interrupt(SqlConnection *connection);
bool sql_execute(SqlConnection *connection, const char *sql, GError **error);
/* The cells of the result, row by row; NULL stands for NULL. */
GPtrArray *sql_query(SqlConnection *connection, const char *sql, GError **error);
void sql_disconnect(SqlConnection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqlConnection, sql_disconnect)

void sql_append_name(GString *sql, const SqlDriver *driver, const char *name);
char *sql_quote_name(const SqlDriver *driver, const char *name);
char *sql_quote_string(const SqlDriver *driver, const char *text);
/* Appends the text between two of the character, doubling it inside. */
void sql_append_quoted(GString *sql, WeirText text, char open, char close);
/* Appends " = v", " < v" or " IN (v, ...)", with `append_value` for each value. */
void sql_append_operands(GString *sql, const WeirPredicate *predicate,
                         void (*append_value)(GString *sql, const WeirField *field,
                                              const WeirColumn *values, size_t row));
/* Whether the values are neither dates nor timestamps outside the years 1 to 9999. */
bool sql_years_are_plain(const WeirField *field, const WeirColumn *values);
/* Such text has the same bytes, and so the same order, in every encoding that a server may use. */
bool sql_is_ascii(const WeirColumn *values);
/* Appends the names of the columns, with commas between them. */
void sql_append_columns(GString *sql, const SqlTarget *target);
/* Appends " FROM table WHERE ... LIMIT n". */
void sql_append_from(GString *sql, const SqlSelection *selection);
/* The schema of the selected columns. */
WeirSchema *sql_selected_schema(const SqlReader *reader, const SqlSelection *selection);
/* The part of field->native after "driver:", or NULL if it is another system's. */
const char *sql_native_type(const SqlDriver *driver, const WeirField *field);
void sql_refuse(GArray *refusals, size_t row, const char *column, const char *message);
