/* The types that a table's columns have for one consumer. A query sees the inferred ones, a text
 * file wants the cells as they were typed, and a database table has its own. */
#pragma once

#include "batch/typer.h"
#include "table/table.h"

#define FILE_COLUMN "_file"

typedef struct {
    bool as_typed; /* the consumer is a text table */
    bool shapes;   /* it stores nested values as such */
    /* A sink's own types, and the sink that a value which does not fit them counts against. */
    const WeirField *(*target)(void *data, const char *column);
    void *data;
    WeirContext *sink;
} TypingWish;

typedef struct Typing Typing;

bool typing_check_options(const ReadOptions *options, GError **error);
/* Samples the table if need be. Equal wishes share a typing, which belongs to the table. */
Typing *table_typing(WeirTable *table, const TypingWish *wish, GError **error);
void typing_free(Typing *typing);

/* Hidden columns included. Lasts as long as the typing. */
const WeirSchema *typing_schema(const Typing *typing);
/* Whether no row still to be read can change it. */
bool typing_is_final(const Typing *typing);
/* Whether a value may fail to fit, and so be a bad row. */
bool typing_has_given_types(const Typing *typing);

/* What has been seen of each column in some part of a table. */
typedef struct Evidence Evidence;

Evidence *evidence_new(Typing *typing);
void evidence_free(Evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)
void evidence_add(Evidence *evidence, const WeirBatch *batch);
void evidence_merge(Evidence *evidence, const Evidence *later);
/* Takes over the evidence, and sets the types from it. Conversions under way keep the old ones. */
bool typing_conclude(Typing *typing, Evidence *evidence, bool whole, GError **error);

/* Turns batches as the source gave them into batches of chosen, typed columns. */
typedef struct Conversion Conversion;

/* NULL `columns` are all that are not hidden. With `strict`, a column that the types lack
 * contradicts them. */
Conversion *conversion_new(Typing *typing, const char *const *columns, size_t count, bool strict,
                           GError **error);
void conversion_free(Conversion *conversion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conversion, conversion_free)
const WeirSchema *conversion_schema(const Conversion *conversion);
/* Rejects the rows that do not fit. Fails with SCHEMA_CHANGED on a contradiction. Any thread. */
WeirBatch *conversion_apply(const Conversion *conversion, const WeirBatch *batch, GError **error);
/* One column of a batch, or NULL if it is not there or does not convert cleanly. */
WeirColumn *typing_try_column(const Typing *typing, const WeirBatch *batch, const WeirField *field);
