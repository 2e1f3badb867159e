/* Imports Arrow arrays by walking them: each nested layout says which rows of its children it
 * needs. */
#include "arrow_import.h"

#include <string.h>
#include <weir/nested.h>

#define ROWS_BUDGET ((size_t)16 << 20)
#define ONE_ROW_BUDGET ((size_t)INT32_MAX)
#define NO_ROW (-1)

static WeirColumn *import_range(Import *import, const ArrowType *type,
                                const struct ArrowArray *array, size_t first, size_t count);

static WeirColumn *import_child(const Span *span, size_t index, size_t first, size_t count)
{
    return import_range(span->import, &span->type->children[index], span->array->children[index],
                        first, count);
}

static GPtrArray *new_columns(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)weir_column_unref);
}

static bool add_column(GPtrArray *columns, WeirColumn *column)
{
    g_ptr_array_add(columns, column);
    return column;
}

static bool open_span(Span *span, size_t first, WeirBuffer *validity)
{
    const struct ArrowArray *array = span->array;
    ArrowLayout layout = span->type->layout;
    size_t children = layout == ARROW_DICTIONARY ? 0 : span->type->child_count;
    if ((size_t)array->n_children != children || array->offset < 0)
        return span_refuse(span, "an array does not match its type");
    if (array->length < 0 || first > (size_t)array->length ||
        span->count > (size_t)array->length - first)
        return span_refuse(span, "an array is shorter than its parent needs");
    span->first = first + (size_t)array->offset;
    bool has_bitmap = layout != ARROW_NULLS && layout != ARROW_RUNS && !span->type->branches;
    if (!has_bitmap || !array->null_count || array->n_buffers < 1 || !array->buffers[0])
        return true;
    bool loaded = span_load_bits(span, 0, validity);
    span->validity = (const uint8_t *)validity->data;
    return loaded;
}

static WeirColumn *import_leaf(const Span *span, bool (*fill)(const Span *, WeirColumn *))
{
    g_autoptr(WeirColumn) column = weir_column_new(span->type->field.type, span->count);
    column->length = span->count;
    if (span->validity) {
        uint8_t *validity = weir_column_validity(column);
        memcpy(validity, span->validity, (span->count + 7) / 8);
        if (span->count % 8)
            validity[span->count / 8] |= (uint8_t)(0xFF << span->count % 8);
    }
    return fill(span, column) ? g_steal_pointer(&column) : NULL;
}

/* The piece that has a row of the whole, or NULL for NO_ROW and for a NULL value. */
static inline const WeirColumn *locate(WeirColumn *const *pieces, int64_t *row)
{
    if (*row == NO_ROW)
        return NULL;
    for (; (size_t)*row >= (*pieces)->length; pieces++)
        *row -= (int64_t)(*pieces)->length;
    return weir_column_is_null(*pieces, (size_t)*row) ? NULL : *pieces;
}

static bool gather_bytes(const Span *span, WeirColumn *column, WeirColumn *const *pieces,
                         const int64_t *rows)
{
    int32_t *offsets = column->values;
    size_t size = 0;
    for (size_t i = 0; i < column->length; i++) {
        int64_t row = rows[i];
        const WeirColumn *piece = locate(pieces, &row);
        if (piece)
            size += weir_column_text(piece, (size_t)row).size;
        else
            weir_column_set_null(column, i);
        offsets[i + 1] = (int32_t)size;
    }
    if (!span_charge(span, size, 1))
        return false;
    char *data = weir_buffer_reserve(&column->data, size);
    column->data.size = size;
    for (size_t i = 0; i < column->length; i++) {
        int64_t row = rows[i];
        const WeirColumn *piece = locate(pieces, &row);
        if (piece) {
            WeirText text = weir_column_text(piece, (size_t)row);
            memcpy(data + offsets[i], text.data, text.size);
        }
    }
    return true;
}

/* The given rows of columns that lie end to end. */
static WeirColumn *gather(const Span *span, WeirType type, WeirColumn *const *pieces,
                          const int64_t *rows, size_t count)
{
    g_autoptr(WeirColumn) column = weir_column_new(type, count);
    if (weir_type_has_offsets(type)) {
        column->length = count;
        return gather_bytes(span, column, pieces, rows) ? g_steal_pointer(&column) : NULL;
    }
    size_t width = weir_type_width(type);
    for (size_t i = 0; i < count; i++) {
        int64_t row = rows[i];
        const WeirColumn *piece = locate(pieces, &row);
        if (piece)
            weir_column_append(column, (const char *)piece->values + (size_t)row * width, width);
        else
            weir_column_append_null(column);
    }
    return g_steal_pointer(&column);
}

/* The given rows of an array, of which only the range that they cover is imported. */
static WeirColumn *import_scattered(const Span *span, const ArrowType *type,
                                    const struct ArrowArray *array, int64_t *rows, size_t count)
{
    size_t low = SIZE_MAX;
    size_t high = 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i] != NO_ROW) {
            low = MIN(low, (size_t)rows[i]);
            high = MAX(high, (size_t)rows[i] + 1);
        }
    }
    low = MIN(low, high);
    g_autoptr(WeirColumn) range = import_range(span->import, type, array, low, high - low);
    if (!range)
        return NULL;
    for (size_t i = 0; i < count; i++)
        rows[i] -= rows[i] == NO_ROW ? 0 : (int64_t)low;
    return gather(span, type->field.type, &range, rows, count);
}

static WeirColumn *import_dictionary(const Span *span)
{
    const WeirArrowAccess *access = span->import->access;
    const struct ArrowArray *dictionary = span->array->dictionary;
    const ArrowType *index = &span->type->children[0];
    g_auto(WeirBuffer) stored = {0};
    if (!dictionary) {
        span_refuse(span, "a dictionary is missing");
        return NULL;
    }
    if (!span_load_integers(span, 1, span->count, index->width, &stored))
        return NULL;
    int64_t *rows = (int64_t *)stored.data;
    int64_t mask = index->field.type >= WEIR_UINT8 && index->width < 8
                       ? (INT64_C(1) << index->width * 8) - 1
                       : -1;
    for (size_t i = 0; i < span->count; i++) {
        rows[i] &= mask;
        if (span_is_null(span, i)) {
            rows[i] = NO_ROW;
        } else if (rows[i] < 0 || rows[i] >= dictionary->length) {
            span_refuse(span, "an index lies outside its dictionary");
            return NULL;
        }
    }
    if (access)
        return gather(span, span->type->field.type, access->dictionary(dictionary), rows,
                      span->count);
    return import_scattered(span, &span->type->children[1], dictionary, rows, span->count);
}

/* Finds the first run that ends after the span's first row. */
static bool find_run(const Span *span, size_t runs, size_t *run)
{
    for (size_t high = runs; *run < high;) {
        size_t middle = *run + (high - *run) / 2;
        g_autoptr(WeirColumn) end = import_child(span, 0, middle, 1);
        if (!end)
            return false;
        if (weir_column_integer(end, 0) > (int64_t)span->first)
            high = middle;
        else
            *run = middle + 1;
    }
    return true;
}

static WeirColumn *import_runs(const Span *span)
{
    size_t runs = (size_t)MAX(span->array->children[0]->length, 0);
    size_t run = 0;
    if (!find_run(span, runs, &run))
        return NULL;
    g_autoptr(WeirColumn) ends = import_child(span, 0, run, MIN(runs - run, span->count));
    if (!ends)
        return NULL;
    g_autofree int64_t *rows = g_new(int64_t, span->count);
    size_t row = 0;
    for (size_t i = 0; row < span->count; i++) {
        int64_t end = i < ends->length ? weir_column_integer(ends, i) : 0;
        if (end <= 0 || (size_t)end <= span->first + row) {
            span_refuse(span, "run ends go backwards or stop short");
            return NULL;
        }
        while (row < span->count && span->first + row < (size_t)end)
            rows[row++] = (int64_t)(run + i);
    }
    return import_scattered(span, &span->type->children[1], span->array->children[1], rows, row);
}

/* JSON repeats the names in each row, so it may be far larger than its children. */
static WeirColumn *nest(const Span *span, GPtrArray *children, const int32_t *offsets)
{
    const WeirField *field = &span->type->field;
    size_t labels = 0;
    for (size_t i = 0; i < field->child_count; i++)
        labels += strlen(field->children[i].name);
    if (!span_charge(span, span->count, labels))
        return NULL;
    return weir_nest(field, (WeirColumn **)children->pdata, offsets, span->validity, span->count,
                     span->import->error);
}

static bool import_members(const Span *span, GPtrArray *members)
{
    for (size_t i = 0; i < span->type->child_count; i++) {
        if (!add_column(members, import_child(span, i, span->first, span->count)))
            return false;
    }
    return true;
}

static WeirColumn *import_struct(const Span *span)
{
    g_autoptr(GPtrArray) members = new_columns();
    return import_members(span, members) ? nest(span, members, NULL) : NULL;
}

static bool make_fixed_offsets(const Span *span, int32_t *offsets, size_t *base)
{
    if (__builtin_mul_overflow(span->first, span->type->width, base))
        return span_refuse(span, "an array is shorter than its parent needs");
    for (size_t row = 0; row <= span->count; row++)
        offsets[row] = (int32_t)(row * span->type->width);
    return span_charge(span, span->count, span->type->width);
}

static WeirColumn *import_list(const Span *span)
{
    g_autofree int32_t *offsets = g_new(int32_t, span->count + 1);
    size_t base = 0;
    if (!(span->type->layout == ARROW_LIST ? span_read_offsets : make_fixed_offsets)(span, offsets,
                                                                                     &base))
        return NULL;
    g_autoptr(GPtrArray) children = new_columns();
    g_auto(WeirBuffer) validity = {0};
    Span items = {span->import, span->type->children, span->array->children[0],
                  .count = (size_t)offsets[span->count]};
    bool imported = span->type->field.shape == WEIR_SHAPE_LIST
                        ? add_column(children, import_child(span, 0, base, items.count))
                        : open_span(&items, base, &validity) && import_members(&items, children);
    return imported ? nest(span, children, offsets) : NULL;
}

static bool list_viewed_rows(const Span *span, int32_t *offsets, WeirBuffer *rows)
{
    g_auto(WeirBuffer) starts = {0};
    g_auto(WeirBuffer) sizes = {0};
    if (!span_load_integers(span, 1, span->count, span->type->width, &starts) ||
        !span_load_integers(span, 2, span->count, span->type->width, &sizes))
        return false;
    for (size_t row = 0; row < span->count; row++) {
        int64_t start = ((const int64_t *)starts.data)[row];
        int64_t size = span_is_null(span, row) ? 0 : ((const int64_t *)sizes.data)[row];
        if (size < 0 || (size && (start < 0 || start > INT64_MAX - size)))
            return span_refuse(span, "a list view has a negative size or offset");
        if (size > INT32_MAX - offsets[row])
            return span_refuse_size(span);
        if (!span_charge(span, (size_t)size, sizeof start))
            return false;
        for (int64_t item = start; item < start + size; item++)
            weir_buffer_append(rows, &item, sizeof item);
        offsets[row + 1] = offsets[row] + (int32_t)size;
    }
    return true;
}

static WeirColumn *import_list_view(const Span *span)
{
    g_autofree int32_t *offsets = g_new0(int32_t, span->count + 1);
    g_auto(WeirBuffer) rows = {0};
    g_autoptr(GPtrArray) items = new_columns();
    if (!list_viewed_rows(span, offsets, &rows) ||
        !add_column(items, import_scattered(span, span->type->children, span->array->children[0],
                                            (int64_t *)rows.data, (size_t)offsets[span->count])))
        return NULL;
    return nest(span, items, offsets);
}

/* Turns each tag into a child's number, and gives the row of that child. */
static bool load_choices(const Span *span, WeirBuffer *tags, WeirBuffer *rows)
{
    bool dense = span->type->layout == ARROW_DENSE_UNION;
    if (!span_load_bytes(span, 0, span->first, span->count, 1, tags) ||
        (dense && !span_load_integers(span, 1, span->count, sizeof(int32_t), rows)))
        return false;
    if (!dense)
        weir_buffer_reserve(rows, span->count * sizeof(int64_t));
    int64_t *places = (int64_t *)rows->data;
    for (size_t i = 0; i < span->count; i++) {
        uint8_t tag = (uint8_t)tags->data[i];
        if (!dense)
            places[i] = (int64_t)(span->first + i);
        if (tag >= ARROW_UNION_TAGS || span->type->branches[tag] >= span->type->child_count ||
            places[i] < 0)
            return span_refuse(span, "a union has an unknown tag or a negative offset");
        tags->data[i] = (char)span->type->branches[tag];
    }
    return true;
}

static WeirColumn *import_union(const Span *span)
{
    g_auto(WeirBuffer) tags = {0};
    g_auto(WeirBuffer) rows = {0};
    if (!load_choices(span, &tags, &rows))
        return NULL;
    g_autoptr(GPtrArray) branches = new_columns();
    g_autofree int64_t *chosen = g_new(int64_t, span->count);
    g_autofree uint32_t *places = g_new(uint32_t, span->count);
    for (size_t branch = 0; branch < span->type->child_count; branch++) {
        uint32_t count = 0;
        for (size_t i = 0; i < span->count; i++) {
            if ((uint8_t)tags.data[i] == branch) {
                places[i] = count;
                chosen[count++] = ((const int64_t *)rows.data)[i];
            }
        }
        if (!add_column(branches, import_scattered(span, &span->type->children[branch],
                                                   span->array->children[branch], chosen, count)))
            return NULL;
    }
    return weir_nest_union(span->type->child_fields, (WeirColumn **)branches->pdata,
                           (const uint8_t *)tags.data, places, span->count, span->import->error);
}

static WeirColumn *import_range(Import *import, const ArrowType *type,
                                const struct ArrowArray *array, size_t first, size_t count)
{
    if (!count)
        return weir_column_new(type->field.type, 0);
    g_auto(WeirBuffer) validity = {0};
    Span span = {import, type, array, .count = count};
    if (!open_span(&span, first, &validity) ||
        !span_charge(&span, count, weir_type_width(type->field.type)))
        return NULL;
    switch (type->layout) {
    case ARROW_NULLS:
        return weir_column_new_nulls(type->field.type, count);
    case ARROW_FIXED_BYTES:
    case ARROW_BYTES:
    case ARROW_VIEWS:
        return import_leaf(&span, arrow_import_bytes);
    case ARROW_LIST:
    case ARROW_FIXED_LIST:
        return import_list(&span);
    case ARROW_LIST_VIEW:
        return import_list_view(&span);
    case ARROW_STRUCT:
        return import_struct(&span);
    case ARROW_SPARSE_UNION:
    case ARROW_DENSE_UNION:
        return import_union(&span);
    case ARROW_RUNS:
        return import_runs(&span);
    case ARROW_DICTIONARY:
        return import_dictionary(&span);
    default:
        return import_leaf(&span, arrow_import_fixed);
    }
}

/* Writers often store more than they declare: digits past a decimal's precision, or a time of day
 * in a date. Such a column comes in a wider type, which `field` is then changed to. */
static WeirColumn *import_column(const Span *span, size_t child, WeirField *field)
{
    Import *import = span->import;
    for (ArrowType type = span->type->children[child];;) {
        import->too_narrow = false;
        WeirColumn *column =
            import_range(import, &type, span->array->children[child], span->first, span->count);
        if (column || !import->too_narrow || !arrow_widen(&type))
            return column;
        g_clear_error(import->error);
        type.field.name = field->name;
        *field = type.field;
    }
}

static WeirBatch *import_columns(Import *import, const WeirArrowImporter *importer,
                                 const struct ArrowArray *array, const WeirArrowRows *rows)
{
    g_auto(WeirBuffer) validity = {0};
    Span span = {import, &importer->root, array, .count = rows->count};
    if (!open_span(&span, (size_t)rows->first, &validity))
        return NULL;
    for (size_t row = 0; span.validity && row < span.count; row++) {
        if (span_is_null(&span, row)) {
            span_refuse(&span, "a whole row is NULL");
            return NULL;
        }
    }
    const WeirSchema *schema = rows->columns ? rows->columns : importer->schema;
    g_autoptr(WeirBatch) batch = weir_batch_new(schema, rows->count);
    g_autofree WeirField *fields = g_memdup2(schema->fields, schema->count * sizeof *fields);
    bool widened = false;
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = schema->fields[i].name;
        size_t child = rows->columns ? (size_t)weir_schema_find(importer->schema, name) : i;
        batch->columns[i] = import_column(&span, child, &fields[i]);
        widened |= !weir_field_same_type(&fields[i], &schema->fields[i]);
        if (!batch->columns[i]) {
            g_prefix_error(import->error, "column \"%s\": ", name);
            return NULL;
        }
    }
    if (widened) {
        weir_schema_unref(batch->schema);
        batch->schema = weir_schema_new(fields, schema->count);
    }
    return g_steal_pointer(&batch);
}

WeirBatch *weir_arrow_import_batch(const WeirArrowImporter *importer,
                                   const struct ArrowArray *array, WeirError **error)
{
    Import import = {.budget = SIZE_MAX, .error = error};
    WeirArrowRows rows = {.count = (size_t)array->length};
    return import_columns(&import, importer, array, &rows);
}

WeirBatch *weir_arrow_import_rows(const WeirArrowImporter *importer, const struct ArrowArray *array,
                                  const WeirArrowRows *rows, WeirError **error)
{
    for (WeirArrowRows part = *rows;; part.count = MAX(part.count / 4, 1)) {
        Import import = {rows->access, part.count > 1 ? ROWS_BUDGET : ONE_ROW_BUDGET,
                         .error = error};
        WeirBatch *batch = import_columns(&import, importer, array, &part);
        if (batch || !import.over_budget || part.count <= 1)
            return batch;
        g_clear_error(error);
    }
}
