/* Decides one column's type from the values that it is shown, and converts columns to that type.
 *
 * A typer first sees a sample, and conversion goes ahead on that. Whenever the answer for the whole
 * input could be another, conversion says so, and the caller starts a new typer on all of it. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

/* The user's reading options. They outlive the typer. */
typedef struct {
    const char *const *nulls;      /* bare cells that mean NULL, besides the empty one; or NULL */
    const char *date_format;       /* strptime style, or dmy, mdy or ymd; or NULL */
    const char *decimal_separator; /* "." or ","; or NULL */
    const char *timezone;          /* or NULL */
    bool infer;                    /* false: bare, quoted and string cells stay text */
    bool shapes;                   /* work out the shapes of nested cells */
} CellRules;

bool cell_rules_check(const CellRules *rules, GError **error);

typedef struct Typer Typer;

/* With `wanted` (copied), the type is given and only the spelling of dates and numbers is learnt.
 * Without it, cells are inferred and typed columns are widened to a type that holds them all. */
Typer *typer_new(const CellRules *rules, const WeirField *wanted);
void typer_free(Typer *typer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Typer, typer_free)

/* `column` holds cells or typed values, as `field` says; it is NULL for a type with no rows. */
void typer_observe(Typer *typer, const WeirField *field, const WeirColumn *column);
/* Adds what another typer saw of a later part of the input. */
void typer_merge(Typer *typer, const Typer *later);
/* What the column shows of how its table spells numbers. Before resolving, tell each typer the
 * bitwise or of these: beside 1.234,50 a column of 1.234 and 2.500 holds thousands. */
unsigned typer_habits(const Typer *typer);
void typer_assume_habits(Typer *typer, unsigned habits);
/* Ends observing. `whole` says that it has seen every row. Fails only if `whole`, when a wanted
 * type's spelling stays ambiguous. */
bool typer_resolve(Typer *typer, bool whole, GError **error);

/* The rest need a resolved typer, and are safe in any thread. */

/* Has no name. A column with no values is text. */
const WeirField *typer_field(const Typer *typer);
/* Why the column stays text though it looks like dates or numbers, naming the option; or NULL. */
const char *typer_doubt(const Typer *typer);
/* The column as typer_field(), with NULL for each misfit of a wanted type. Returns NULL, and sets
 * `contradiction` to the row, if a value shows that the sample was not enough. */
WeirColumn *typer_convert(const Typer *typer, const WeirField *field, const WeirColumn *column,
                          WeirMisfit misfit, void *data, size_t *contradiction);
