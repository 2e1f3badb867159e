/* What every stage of one query shares.
 *
 * A query is parsed (syntax/), given names and types (bind/), turned into relations (plan/) and
 * run (run/). values/ has the functions, which SQLite and the column evaluator both call. */
#pragma once

#include <glib.h>
#include <string.h>
#include <weir/autoptr.h>

/* $WEIR_SQL_DISABLE names those to do without, so that tests can compare the results. */
typedef enum {
    PUSHDOWN = 1 << 0, /* filters and limits reach the sources */
    VECTORS = 1 << 1,  /* expressions are evaluated a column at a time */
    HASH_AGGREGATE = 1 << 2,
    HASH_JOIN = 1 << 3,
    PIPELINES = 1 << 4, /* joins and projections run outside SQLite, in parallel */
    SORTING = 1 << 5,   /* so do ORDER BY, LIMIT, DISTINCT and compound selects */
} Optimisation;

typedef struct {
    WeirContext *context;
    const char *timezone;
    int64_t now; /* microseconds since 1970 */
    unsigned disabled;
    GArray *kept;
    int last_id;
    GPtrArray *statements; /* all that SQLite will be asked to run */
    /* The first error in preparing the query. Parsing and binding go on with stand-ins after it,
     * so that their callers need not check each step. */
    GError *error;
    bool error_rests_on_sample; /* it is about a column, which later rows may bring */

    int interrupted;
    GMutex lock; /* for the rest */
    GPtrArray *idle_workers;
    size_t resident; /* bytes of finished results that are held in memory */
} Session;

Session *session_new(WeirContext *context, const char *timezone);
void session_free(Session *session);

static inline bool session_uses(const Session *session, Optimisation optimisation)
{
    return !(session->disabled & optimisation);
}

/* What these return lives as long as the session. They are for preparing, on one thread. */
void *session_keep(Session *session, void *object, GDestroyNotify destroy);
void *session_allocate(Session *session, size_t size);
char *session_printf(Session *session, const char *format, ...) WEIR_PRINTF(2, 3);
GPtrArray *list_new(Session *session);
GPtrArray *list_of(Session *session, void *first);
#define NEW(session, type) ((type *)session_allocate(session, sizeof(type)))

/* Declares `item` as each pointer in a GPtrArray, which may grow meanwhile and holds no NULL. */
#define FOR_EACH(type, item, list)                                                                 \
    for (guint item##_index = 0, item##_more = 1; item##_more; item##_more = 0)                    \
        for (type * item; item##_index < (list)->len && (item = (list)->pdata[item##_index]);      \
             item##_index++)

void session_fail(Session *session, const char *format, ...) WEIR_PRINTF(2, 3);
/* Where to put an error, unless there is one already. */
GError **session_error(Session *session);
/* Fails with "no such KIND", and the nearest of the candidates. */
void session_fail_unknown(Session *session, const char *kind, const char *name,
                          GPtrArray *candidates);

bool session_keep_going(Session *session, GError **error);

/* The bytes that each thread of a sort or a grouping may hold. Only one of those fills at a time.
 */
size_t session_lane_budget(const Session *session);
/* Asks to hold a finished result in memory. If not, it belongs in a temporary file. */
bool session_reserve(Session *session, size_t bytes);
void session_release(Session *session, size_t bytes);
