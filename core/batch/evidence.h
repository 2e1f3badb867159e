/* What the cells of one column show about its type, and the verdict that follows. */
#pragma once

#include "number_range.h"
#include "shape.h"
#include "spelling.h"
#include "typer.h"
#include "widen.h"

#define KIND_BIT(kind) (1u << (kind))
enum { UNTYPED_KINDS = KIND_BIT(WEIR_CELL_BARE) | KIND_BIT(WEIR_CELL_QUOTED) };

/* For the two spellings of numbers, or the two orders of dates. */
typedef struct {
    uint64_t only[SPELLINGS]; /* cells that suit that one alone */
    bool torn;                /* some cell has a different value in each */
} Votes;

typedef struct {
    const CellRules *rules;
    bool lenient;      /* the type is given, so a cell that does not fit shows nothing */
    unsigned kinds;    /* of the cells that are not NULL */
    unsigned readings; /* those that every cell allows */
    unsigned signs;
    unsigned table_habits;
    Votes numbers;
    NumberRange ranges[SPELLINGS];
    Votes dates;
    int64_t farthest_day;
    Shape *shape;
} CellEvidence;

typedef struct {
    WeirField field; /* owns its parts */
    Extent extent;
    NumberSpelling spelling;
    DateOrder order;
    const char *doubt;
} Verdict;

void cell_evidence_init(CellEvidence *evidence, const CellRules *rules, const WeirField *wanted);
void cell_evidence_clear(CellEvidence *evidence);
/* Cells that --null names are NULL already. */
void cell_evidence_observe(CellEvidence *evidence, const char *data, const WeirCell *cells,
                           size_t count);
void cell_evidence_merge(CellEvidence *evidence, const CellEvidence *other);
unsigned cell_evidence_habits(const CellEvidence *evidence);
/* With a wanted type, only the spellings and the doubt mean anything. */
Verdict cell_evidence_verdict(const CellEvidence *evidence, bool prefer_decimal);
