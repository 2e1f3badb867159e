/* What one thread needs to compute expressions: the state of each call, and a connection to SQLite
 * with its prepared statements. The session keeps idle workers for the next batch. */
#pragma once

#include "run/frame.h"
#include "run/relation.h"
#include "values/function.h"

#include <sqlite3.h>

/* A virtual table, named t<id>, with columns c0, c1... Its rows are those of a store, or of a
 * stream, or else of the frame that is being evaluated. */
typedef struct {
    int id;
    GPtrArray *types;
    Store *store;
    Item *searched; /* if its ranges find the store's rows, through the hidden column `sought` */
    Relation *streamed;
    GPtrArray *columns; /* of the frame */
} Feed;

/* SQL that the planner wrote. */
struct Statement {
    const char *sql;
    GPtrArray *parameters; /* constants and, in a routine, columns that number its arguments */
    GPtrArray *calls;      /* expressions that it calls as f<id> */
    GPtrArray *feeds;
};

typedef struct Worker {
    Session *session;
    GHashTable *calls;
    sqlite3 *database; /* opened when it is first needed */
    GHashTable *prepared;
    GHashTable *registered; /* the calls that SQLite has been told of */
    GError *error;          /* from a callback, in place of SQLite's message */
    Frame *frame;
    GHashTable *streams; /* opened ahead for feeds, which take them */
} Worker;

Worker *worker_take(Session *session);
void worker_give_back(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_give_back)
/* Before the session is freed. */
void workers_free(Session *session);

Call *worker_call(Worker *worker, const Expr *expr, GError **error);
/* These fill the stores that it needs. */
bool call_open(const Expr *call, GError **error);
bool statement_open(const Statement *statement, GError **error);
/* The worker owns the result. */
sqlite3_stmt *worker_prepare(Worker *worker, const Statement *statement, GError **error);
WeirStep worker_step(Worker *worker, sqlite3_stmt *prepared, GError **error);

/* sqlite_values.c */
enum { MOST_ARGUMENTS = 127 };
Value take_value(const Type *type, sqlite3_value *given);
void bind_value(sqlite3_stmt *prepared, int index, const Value *given);
void give_result(sqlite3_context *context, const Type *type, const Value *value);
void append_result(WeirColumn *column, const Type *type, sqlite3_stmt *prepared, int index);
/* Whether text that SQLite made is UTF-8, which it does not promise. */
bool check_results(const WeirColumn *column, GError **error);
int register_call(Worker *worker, const Expr *expr);
/* feed.c */
int register_feed(Worker *worker, const Feed *feed);
