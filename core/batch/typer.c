#include "typer.h"

#include "cell_decode.h"
#include "field.h"
#include "text.h"

struct Typer {
    const CellRules *rules;
    bool has_wanted;
    WeirField wanted;
    CellEvidence cells;
    bool exact_cells; /* their source declares them exact numbers */
    char *cells_native;
    bool has_typed;
    bool widened;
    WeirField typed; /* wide enough for every typed column */
    Extent extent;   /* of their values */
    bool whole;
    Verdict verdict;
};

bool cell_rules_check(const CellRules *rules, GError **error)
{
    const char *separator = rules->decimal_separator;
    if (separator && !g_str_equal(separator, ".") && !g_str_equal(separator, ","))
        return weir_fail(error, "--decimal-separator must be . or , and not '%s'", separator);
    if (rules->date_format && !spelling_is_date_format(rules->date_format))
        return weir_fail(error,
                         "--date-format must be dmy, mdy, ymd or a pattern such as %%d/%%m/%%Y, "
                         "and not '%s'",
                         rules->date_format);
    g_autoptr(GTimeZone) zone = moment_zone_new(rules->timezone);
    if (rules->timezone && !zone)
        return weir_fail(error,
                         "--timezone must be a name such as Europe/Berlin or an offset such as "
                         "+01:00, and not '%s'",
                         rules->timezone);
    return true;
}

static WeirField nameless_copy(const WeirField *field)
{
    WeirField nameless = *field;
    nameless.name = NULL;
    return field_copy(&nameless);
}

Typer *typer_new(const CellRules *rules, const WeirField *wanted)
{
    Typer *typer = g_new0(Typer, 1);
    typer->rules = rules;
    typer->has_wanted = wanted != NULL;
    if (wanted)
        typer->wanted = nameless_copy(wanted);
    cell_evidence_init(&typer->cells, rules, wanted);
    return typer;
}

void typer_free(Typer *typer)
{
    if (!typer)
        return;
    field_clear(&typer->wanted);
    field_clear(&typer->typed);
    field_clear(&typer->verdict.field);
    cell_evidence_clear(&typer->cells);
    g_free(typer->cells_native);
    g_free(typer);
}

/* The same cells, with those that --null names made empty. A quoted one is then NULL unless its
 * column is text, and there it must be left alone: `quoted_too` says which. */
static WeirColumn *apply_nulls(const CellRules *rules, const WeirColumn *column, bool quoted_too)
{
    if (!rules->nulls || !*rules->nulls)
        return weir_column_ref(column);
    WeirText data = {column->data.data, column->data.size};
    WeirColumn *copy = weir_column_new_cells_over(data, column->length, NULL, NULL);
    WeirCell *cells = memcpy(copy->values, column->values, column->length * sizeof *cells);
    copy->length = column->length;
    for (const char *const *word = rules->nulls; *word; word++) {
        size_t size = strlen(*word);
        uint32_t bare = weir_cell(WEIR_CELL_BARE, 0, size).tag;
        uint32_t quoted = quoted_too ? weir_cell(WEIR_CELL_QUOTED, 0, size).tag : bare;
        uint32_t string = weir_cell(WEIR_CELL_STRING, 0, size).tag;
        for (WeirCell *cell = cells; cell < cells + copy->length; cell++) {
            if ((cell->tag == bare || cell->tag == string || cell->tag == quoted) &&
                memcmp(data.data + cell->offset, *word, size) == 0)
                cell->tag =
                    weir_cell_kind(*cell) == WEIR_CELL_QUOTED ? WEIR_CELL_QUOTED : WEIR_CELL_NULL;
        }
    }
    return copy;
}

static void observe_type(Typer *typer, const WeirField *field)
{
    if (typer->has_typed) {
        typer->widened |= !weir_field_same_type(&typer->typed, field);
        field_widen(&typer->typed, field);
    } else {
        typer->typed = nameless_copy(field);
        typer->has_typed = true;
    }
}

static void observe_source(Typer *typer, bool exact, const char *native)
{
    typer->exact_cells |= exact;
    if (!typer->cells_native)
        typer->cells_native = g_strdup(native);
}

void typer_observe(Typer *typer, const WeirField *field, const WeirColumn *column)
{
    if (field->type == WEIR_CELLS) {
        observe_source(typer, field->precision != 0, field->native);
        g_autoptr(WeirColumn) cells = column ? apply_nulls(typer->rules, column, true) : NULL;
        if (cells)
            cell_evidence_observe(&typer->cells, cells->data.data, cells->values, cells->length);
    } else if (!typer->has_wanted) {
        observe_type(typer, field);
        if (column)
            extent_observe(&typer->extent, field, column);
    }
}

void typer_merge(Typer *typer, const Typer *later)
{
    cell_evidence_merge(&typer->cells, &later->cells);
    observe_source(typer, later->exact_cells, later->cells_native);
    if (later->has_typed)
        observe_type(typer, &later->typed);
    typer->widened |= later->widened;
    extent_merge(&typer->extent, later->extent);
}

unsigned typer_habits(const Typer *typer)
{
    return cell_evidence_habits(&typer->cells);
}

void typer_assume_habits(Typer *typer, unsigned habits)
{
    typer->cells.table_habits = habits;
}

static void widen_by_typed(const Typer *typer, Verdict *verdict)
{
    WeirField field = field_copy(&typer->typed);
    bool widened = typer->widened;
    if (typer->cells.kinds) {
        widened |= !weir_field_same_type(&field, &verdict->field);
        field_widen(&field, &verdict->field);
    }
    extent_merge(&verdict->extent, typer->extent);
    if (widened && !field_holds(&field, verdict->extent))
        field_widen(&field, &(WeirField){.type = WEIR_TEXT});
    field_clear(&verdict->field);
    verdict->field = field;
}

static void decide(Typer *typer)
{
    Verdict *verdict = &typer->verdict;
    field_clear(&verdict->field);
    bool among_decimals = typer->has_typed && typer->typed.type == WEIR_DECIMAL;
    *verdict = cell_evidence_verdict(&typer->cells, typer->exact_cells || among_decimals);
    verdict->field.native = g_strdup(typer->cells_native);
    if (typer->has_wanted) {
        field_clear(&verdict->field);
        verdict->field = field_copy(&typer->wanted);
    } else if (typer->has_typed) {
        widen_by_typed(typer, verdict);
    }
}

bool typer_resolve(Typer *typer, bool whole, GError **error)
{
    typer->whole = whole;
    decide(typer);
    if (whole && typer->has_wanted && typer->verdict.doubt)
        return weir_fail(error, "%s", typer->verdict.doubt);
    return true;
}

const WeirField *typer_field(const Typer *typer)
{
    return &typer->verdict.field;
}

const char *typer_doubt(const Typer *typer)
{
    return typer->has_wanted ? NULL : typer->verdict.doubt;
}

static Typer *typer_copy(const Typer *typer)
{
    Typer *copy = typer_new(typer->rules, typer->has_wanted ? &typer->wanted : NULL);
    typer_merge(copy, typer);
    typer_assume_habits(copy, typer->cells.table_habits);
    return copy;
}

/* Whether `trial`, which has seen more than `typer`, comes to the same verdict. */
static bool agrees(Typer *trial, const Typer *typer)
{
    decide(trial);
    const Verdict *before = &typer->verdict, *after = &trial->verdict;
    if (!weir_field_same_type(&before->field, &after->field))
        return false;
    if (weir_type_has_offsets(after->field.type))
        return true;
    return before->spelling == after->spelling && before->order == after->order && !after->doubt;
}

static bool stands_after(const Typer *typer, const WeirColumn *cells, size_t count)
{
    g_autoptr(Typer) trial = typer_copy(typer);
    cell_evidence_observe(&trial->cells, cells->data.data, cells->values, count);
    return agrees(trial, typer);
}

/* The cell that overturns the verdict, or -1 if the verdict stands after them all. */
static ptrdiff_t find_contradiction(const Typer *typer, const WeirColumn *cells)
{
    if (typer->whole || !cells->length || stands_after(typer, cells, cells->length))
        return -1;
    size_t standing = 0, fallen = cells->length;
    while (fallen - standing > 1) {
        size_t middle = standing + (fallen - standing) / 2;
        *(stands_after(typer, cells, middle) ? &standing : &fallen) = middle;
    }
    return (ptrdiff_t)standing;
}

static WeirColumn *convert_to_fixed(const Typer *typer, const Decoding *decoding,
                                    size_t *contradiction)
{
    g_auto(WeirBuffer) rest = {0};
    g_autoptr(WeirColumn) column =
        decode_plain_cells(decoding, typer->has_wanted ? ~0u : typer->cells.kinds, &rest);
    const uint32_t *rows = (const uint32_t *)rest.data;
    size_t count = rest.size / sizeof *rows;
    if (!count)
        return g_steal_pointer(&column);
    g_autoptr(WeirColumn) others = weir_column_take(decoding->cells, rows, count);
    ptrdiff_t found = find_contradiction(typer, others);
    if (found >= 0) {
        *contradiction = rows[found];
        return NULL;
    }
    decode_other_cells(decoding, rows, count, column);
    return g_steal_pointer(&column);
}

static WeirColumn *convert_cells(const Typer *typer, const WeirColumn *column, WeirMisfit misfit,
                                 void *data, size_t *contradiction)
{
    WeirType type = typer->verdict.field.type;
    g_autoptr(WeirColumn) cells = apply_nulls(typer->rules, column, true);
    Decoding decoding = {cells, &typer->verdict, typer->rules, misfit, data};
    if (!weir_type_has_offsets(type))
        return convert_to_fixed(typer, &decoding, contradiction);
    ptrdiff_t found = typer->has_wanted ? -1 : find_contradiction(typer, cells);
    if (found >= 0) {
        *contradiction = (size_t)found;
        return NULL;
    }
    g_autoptr(WeirColumn) as_quoted = apply_nulls(typer->rules, column, type == WEIR_JSON);
    decoding.cells = as_quoted;
    return decode_long_cells(&decoding, typer->has_wanted);
}

/* Widening keeps text as it is, where a cast would parse it. */
static WeirColumn *widen_to_binary(const WeirField *field, const WeirColumn *column)
{
    g_autoptr(WeirColumn) text = weir_column_to_text(field, column);
    WeirColumn *binary = weir_column_new(WEIR_BINARY, column->length);
    weir_column_append_rows(binary, text, 0, text->length);
    return binary;
}

WeirColumn *typer_convert(const Typer *typer, const WeirField *field, const WeirColumn *column,
                          WeirMisfit misfit, void *data, size_t *contradiction)
{
    const WeirField *to = &typer->verdict.field;
    if (field->type == WEIR_CELLS)
        return convert_cells(typer, column, misfit, data, contradiction);
    bool settled = typer->whole || typer->has_wanted;
    if (weir_field_same_type(field, to))
        return weir_column_ref(column);
    if (weir_column_null_count(column) == column->length)
        return weir_column_new_nulls(to->type, column->length);
    if (!settled) {
        g_autoptr(Typer) trial = typer_copy(typer);
        typer_observe(trial, field, column);
        if (!agrees(trial, typer)) {
            *contradiction = 0;
            return NULL;
        }
    }
    if (to->type == WEIR_BINARY && !typer->has_wanted)
        return widen_to_binary(field, column);
    return weir_column_cast(column, field, to, typer->rules->timezone, misfit, data);
}
