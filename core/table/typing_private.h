/* Shared by typing.c, which learns types, and conversion.c, which applies them. */
#pragma once

#include "table/typing.h"

typedef struct {
    char *name;
    uint32_t flags;
    Typer *typer;
    bool from_target;
} ColumnEvidence;

struct Evidence {
    Typing *typing;
    GPtrArray *columns;
    GHashTable *by_name;
    WeirSchema *schema; /* once concluded */
    bool whole;
};

struct Typing {
    WeirTable *table;
    TypingWish wish;
    CellRules rules;
    WeirSchema *declared;
    GMutex mutex;
    GHashTable *targets; /* by column: a schema of the one field, or NULL */
    Evidence *current;
    GPtrArray *concluded;
};
