#include "table/typing_private.h"

#include <string.h>

enum { QUOTED_VALUE = 60 };

struct Conversion {
    Typing *typing;
    const Evidence *types;
    WeirSchema *schema;
    const ColumnEvidence **columns; /* NULL for FILE_COLUMN */
    bool strict;
};

/* The first misfit of each row. */
typedef struct {
    const ColumnEvidence *column;
    char *message;
} Misfit;

typedef struct {
    size_t length;
    const ColumnEvidence *column;
    Misfit *rows; /* NULL while there is none */
} Misfits;

void conversion_free(Conversion *conversion)
{
    if (!conversion)
        return;
    weir_schema_unref(conversion->schema);
    g_free(conversion->columns);
    g_free(conversion);
}

Conversion *conversion_new(Typing *typing, const char *const *columns, size_t count, bool strict,
                           GError **error)
{
    const WeirSchema *all = typing_schema(typing);
    g_autoptr(Conversion) conversion = g_new0(Conversion, 1);
    *conversion = (Conversion){typing, typing->current, .strict = strict};
    count = columns ? count : all->count;
    conversion->columns = g_new(const ColumnEvidence *, count + 1);
    g_autofree WeirField *fields = g_new(WeirField, count + 1);
    size_t chosen = 0;
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t index = columns ? weir_schema_find(all, columns[i]) : (ptrdiff_t)i;
        if (index < 0) {
            weir_fail(error, "%s has no column '%s'", typing->table->context->name, columns[i]);
            return NULL;
        }
        if (!columns && all->fields[index].flags & WEIR_FIELD_HIDDEN)
            continue;
        const ColumnEvidence *column =
            g_hash_table_lookup(typing->current->by_name, all->fields[index].name);
        if (column && typer_doubt(column->typer))
            weir_warn(typing->table->context, "column %s: %s", column->name,
                      typer_doubt(column->typer));
        conversion->columns[chosen] = column;
        fields[chosen++] = all->fields[index];
    }
    conversion->schema = weir_schema_new(fields, chosen);
    return g_steal_pointer(&conversion);
}

const WeirSchema *conversion_schema(const Conversion *conversion)
{
    return conversion->schema;
}

static void note_misfit(void *data, size_t row, const char *message)
{
    Misfits *misfits = data;
    if (!misfits->rows)
        misfits->rows = g_new0(Misfit, misfits->length);
    if (!misfits->rows[row].message)
        misfits->rows[row] = (Misfit){misfits->column, g_strdup(message)};
}

static void misfits_clear(Misfits *misfits)
{
    for (size_t row = 0; misfits->rows && row < misfits->length; row++)
        g_free(misfits->rows[row].message);
    g_free(misfits->rows);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Misfits, misfits_clear)

/* The message is seen only when it is too late to start again. */
static void fail_contradicted(const Conversion *conversion, const WeirBatch *batch, size_t index,
                              size_t row, GError **error)
{
    const WeirField *field = &batch->schema->fields[index];
    const ColumnEvidence *known = g_hash_table_lookup(conversion->types->by_name, field->name);
    g_auto(WeirBuffer) text = {0};
    weir_buffer_append_string(&text, batch->source ? batch->source : "the query's result");
    if (known && row < batch->length) {
        int64_t line = weir_batch_line(batch, row);
        weir_buffer_printf(&text, ": %s %" G_GINT64_FORMAT, line ? "line" : "row",
                           line ? line : weir_batch_row(batch, row));
        g_auto(WeirBuffer) value = {0};
        weir_json_append_value(&value, field, batch->columns[index], row);
        weir_buffer_printf(&text, ", column %s: %.*s does not fit the type ", field->name,
                           QUOTED_VALUE, weir_buffer_string(&value));
        weir_field_append_type(typer_field(known->typer), &text);
    } else {
        weir_buffer_printf(&text, ": from line %" G_GINT64_FORMAT " on there is a new column %s",
                           batch->first_line, field->name);
    }
    if (conversion->types->whole)
        weir_fail_as(error, WEIR_ERROR_TRANSIENT, "%s; the input changed while it was being read",
                     weir_buffer_string(&text));
    else
        weir_fail_as(error, WEIR_ERROR_SCHEMA_CHANGED,
                     "%s, and earlier rows have already been sent on; give --column %s:TYPE, or "
                     "write to a file with -e",
                     weir_buffer_string(&text), field->name);
}

static WeirColumn *file_column(const WeirBatch *batch)
{
    WeirColumn *column = weir_column_new(WEIR_TEXT, batch->length);
    g_autofree char *name = g_utf8_make_valid(batch->source ? batch->source : "", -1);
    for (size_t row = 0, size = strlen(name); row < batch->length; row++)
        weir_column_append(column, name, size);
    return column;
}

/* Sparse JSON lacks most of its columns in any one batch, so those of a type are all one. */
static WeirColumn *shared_nulls(WeirColumn **by_type, WeirType type, size_t length)
{
    return by_type[type] ? weir_column_ref(by_type[type])
                         : (by_type[type] = weir_column_new_nulls(type, length));
}

static WeirBatch *reject_misfits(const Conversion *conversion, const WeirBatch *raw,
                                 const WeirBatch *typed, const Misfits *misfits, GError **error)
{
    const Typing *typing = conversion->typing;
    g_autofree uint32_t *kept = g_new(uint32_t, raw->length);
    size_t count = 0;
    for (size_t row = 0; row < raw->length; row++) {
        const Misfit *misfit = &misfits->rows[row];
        if (!misfit->message) {
            kept[count++] = (uint32_t)row;
            continue;
        }
        WeirContext *by = misfit->column->from_target ? typing->wish.sink : typing->table->context;
        by->rows += misfit->column->from_target;
        if (!weir_reject_row(by, raw, row, misfit->column->name, misfit->message, error))
            return NULL;
    }
    return weir_batch_take(typed, kept, count);
}

WeirBatch *conversion_apply(const Conversion *conversion, const WeirBatch *raw, GError **error)
{
    for (size_t i = 0; conversion->strict && i < raw->schema->count; i++) {
        const WeirField *field = &raw->schema->fields[i];
        if (!(field->flags & WEIR_FIELD_HIDDEN) &&
            !g_hash_table_contains(conversion->types->by_name, field->name)) {
            fail_contradicted(conversion, raw, i, 0, error);
            return NULL;
        }
    }
    g_autoptr(WeirBatch) typed = weir_batch_new_like(conversion->schema, raw);
    g_auto(Misfits) misfits = {raw->length};
    WeirColumn *nulls[WEIR_CELLS] = {0};
    for (size_t i = 0; i < conversion->schema->count; i++) {
        const ColumnEvidence *column = misfits.column = conversion->columns[i];
        ptrdiff_t index = column ? weir_schema_find(raw->schema, column->name) : -1;
        size_t row = 0;
        if (!column)
            typed->columns[i] = file_column(raw);
        else if (index < 0)
            typed->columns[i] =
                shared_nulls(nulls, conversion->schema->fields[i].type, raw->length);
        else
            typed->columns[i] = typer_convert(column->typer, &raw->schema->fields[index],
                                              raw->columns[index], note_misfit, &misfits, &row);
        if (!typed->columns[i]) {
            fail_contradicted(conversion, raw, (size_t)index, row, error);
            return NULL;
        }
    }
    return misfits.rows ? reject_misfits(conversion, raw, typed, &misfits, error)
                        : g_steal_pointer(&typed);
}

WeirColumn *typing_try_column(const Typing *typing, const WeirBatch *batch, const WeirField *field)
{
    const ColumnEvidence *column = g_hash_table_lookup(typing->current->by_name, field->name);
    ptrdiff_t index = weir_schema_find(batch->schema, field->name);
    if (!column || index < 0 || !weir_field_same_type(typer_field(column->typer), field))
        return NULL;
    g_auto(Misfits) misfits = {batch->length};
    size_t row;
    g_autoptr(WeirColumn) typed = typer_convert(column->typer, &batch->schema->fields[index],
                                                batch->columns[index], note_misfit, &misfits, &row);
    return misfits.rows ? NULL : g_steal_pointer(&typed);
}
