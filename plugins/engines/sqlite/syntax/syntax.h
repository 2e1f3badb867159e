/* A SELECT as it was written. Lists are never NULL. */
#pragma once

#include "session.h"
#include "sqltext/path_tables.h"

typedef struct Node Node;
typedef struct Select Select;

typedef enum {
    NODE_NULL,
    NODE_NUMBER,
    NODE_STRING,
    NODE_BLOB,
    NODE_PARAMETER,
    NODE_NAME,     /* `text`, after `qualifier` and a dot if there is one */
    NODE_STAR,     /* likewise */
    NODE_OPERATOR, /* `text` is its symbol, or its keyword in lower case */
    NODE_CALL,
    NODE_CAST, /* `text` is the type */
    NODE_TRY_CAST,
    NODE_COLLATE,
    NODE_CASE,    /* conditions and results in turn, then the ELSE */
    NODE_CASE_OF, /* the same, after an operand */
    NODE_IN,      /* the operand, then the list unless there is a `select` */
    NODE_SUBQUERY,
    NODE_EXISTS,
    NODE_ROW,
} NodeKind;

typedef struct {
    Node *node;
    bool descending;
    bool nulls_first;
} SortTerm;

typedef struct {
    const char *name; /* in a WINDOW clause */
    const char *base; /* the window that it extends */
    GPtrArray *partition;
    GPtrArray *order;
    const char *frame; /* keywords, with $ for each of the offsets; or NULL */
    GPtrArray *offsets;
} Window;

struct Node {
    NodeKind kind;
    const char *text;
    const char *qualifier;
    bool quoted;
    GPtrArray *children;
    Select *select;
    bool distinct;
    Node *filter;
    Window *window;
    int height;
};

typedef enum { JOIN_INNER = 0, JOIN_LEFT = 1, JOIN_RIGHT = 2, JOIN_FULL = 3 } JoinKind;

/* One of `name`, `path.url`, `select` and `joined` is set. */
typedef struct {
    const char *name;
    GPtrArray *arguments; /* makes `name` a function; else NULL */
    SqlPath path;
    Select *select;
    GPtrArray *joined; /* a join in parentheses */
    const char *alias;
    GPtrArray *column_names;

    JoinKind join;
    bool natural;
    Node *on;
    GPtrArray *using;
} FromTerm;

typedef struct {
    Node *node;
    const char *alias;
    const char *written;
} ResultTerm;

typedef enum { UNION_ALL, UNION, INTERSECT, EXCEPT } Compound;

typedef struct {
    Compound compound; /* with the blocks before it */
    bool distinct;
    GPtrArray *results;
    GPtrArray *from;
    Node *where;
    GPtrArray *groups;
    Node *having;
    GPtrArray *windows;
} SelectBlock;

typedef struct {
    const char *name;
    GPtrArray *column_names;
    Select *select;
} WithTerm;

struct Select {
    GPtrArray *with;
    GPtrArray *blocks;
    GPtrArray *order;
    Node *limit;
    Node *offset;
};

/* Parses the rest of a statement. A failure is left in the session. */
Select *parse_statement(Session *session, const SqlToken *tokens);
