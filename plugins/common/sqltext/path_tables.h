/* The syntax by which a query names files, whatever the engine: 'path', format.`path`, and
 * CREATE TEMPORARY VIEW. */
#pragma once

#include "script.h"

typedef struct {
    const char *format; /* NULL: detect it */
    const char *url;
} SqlPath;

/* Steps over 'path' or format.`path`, if that is what stands where a table is expected. */
bool sql_accept_path(WeirContext *context, const SqlToken **next, SqlPath *path);
WeirTable *sql_path_open(WeirContext *context, const SqlPath *path, GError **error);

typedef struct {
    const char *name;
    bool replace;
    bool if_absent;
    GPtrArray *columns;     /* the declared names; may be empty */
    const SqlToken *select; /* after AS; or NULL, and then: */
    const char *url;
    GPtrArray *options; /* "key=value", ending in NULL */
} SqlView;

/* Reads a statement that starts with CREATE. The view lives no longer than the script. */
SqlView *sql_view_parse(const SqlToken *statement, GError **error);
void sql_view_free(SqlView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqlView, sql_view_free)
/* For a view without `select`. */
WeirTable *sql_view_open(WeirContext *context, const SqlView *view, GError **error);
