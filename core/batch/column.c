#include "wide.h"

#include <math.h>

typedef struct {
    WeirColumn public;
    gatomicrefcount references;
    bool borrows_data;
    void (*release)(void *owner);
    void *owner;
} Column;

static size_t bitmap_size(size_t rows)
{
    return (rows + 7) / 8;
}

static size_t values_size(WeirType type, size_t rows)
{
    return (rows + weir_type_has_offsets(type)) * weir_type_width(type);
}

static Column *allocate(WeirType type, size_t capacity)
{
    Column *self = g_new(Column, 1);
    *self = (Column){.public = {.type = type, .capacity = capacity}};
    g_atomic_ref_count_init(&self->references);
    self->public.values = g_malloc(values_size(type, capacity) + WEIR_PADDING);
    return self;
}

WeirColumn *weir_column_new(WeirType type, size_t capacity)
{
    WeirColumn *column = &allocate(type, capacity)->public;
    if (weir_type_has_offsets(type))
        *(int32_t *)column->values = 0;
    if (weir_type_has_offsets(type) || type == WEIR_CELLS)
        weir_buffer_reserve(&column->data, 0);
    return column;
}

WeirColumn *weir_column_new_nulls(WeirType type, size_t length)
{
    WeirColumn *column = weir_column_new(type, length);
    memset(column->values, 0, values_size(type, length));
    if (type != WEIR_CELLS) {
        uint8_t *validity = weir_column_validity(column);
        memset(validity, 0, length / 8);
        validity[length / 8] = (uint8_t)(0xFF << length % 8);
    }
    column->length = length;
    return column;
}

WeirColumn *weir_column_new_cells_over(WeirText data, size_t capacity, void (*release)(void *owner),
                                       void *owner)
{
    Column *self = allocate(WEIR_CELLS, capacity);
    self->public.data = (WeirBuffer){(char *)data.data, data.size, data.size};
    self->borrows_data = true;
    self->release = release;
    self->owner = owner;
    return &self->public;
}

WeirColumn *column_new_with_nulls_of(WeirType type, const WeirColumn *like)
{
    WeirColumn *column = weir_column_new(type, like->length);
    if (like->validity)
        memcpy(weir_column_validity(column), like->validity, bitmap_size(like->length));
    return column;
}

WeirColumn *weir_column_ref(const WeirColumn *column)
{
    g_atomic_ref_count_inc(&((Column *)column)->references);
    return (WeirColumn *)column;
}

void weir_column_unref(WeirColumn *column)
{
    Column *self = (Column *)column;
    if (!self || !g_atomic_ref_count_dec(&self->references))
        return;
    if (!self->borrows_data)
        g_free(column->data.data);
    else if (self->release)
        self->release(self->owner);
    g_free(column->values);
    g_free(column->validity);
    g_free(self);
}

static void grow_validity(WeirColumn *column, size_t kept)
{
    size_t size = bitmap_size(column->capacity) + WEIR_PADDING;
    column->validity = g_realloc(column->validity, size);
    memset(column->validity + kept, 0xFF, size - kept);
}

void weir_column_reserve(WeirColumn *column, size_t rows)
{
    if (G_LIKELY(column->length + rows <= column->capacity))
        return;
    size_t kept = bitmap_size(column->capacity);
    column->capacity = MAX(column->length + rows, MAX(column->capacity * 2, 8));
    column->values =
        g_realloc(column->values, values_size(column->type, column->capacity) + WEIR_PADDING);
    if (column->validity)
        grow_validity(column, kept);
}

uint8_t *weir_column_validity(WeirColumn *column)
{
    if (!column->validity)
        grow_validity(column, 0);
    return column->validity;
}

void column_set_data_size(WeirColumn *column, size_t size)
{
    if (G_UNLIKELY(size > INT32_MAX))
        g_error("a column of one batch cannot hold more than 2 GiB");
    column->data.size = size;
}

/* Adds a row that has a value, for the caller to fill. */
static inline size_t add_row(WeirColumn *column)
{
    if (G_UNLIKELY(column->length == column->capacity))
        weir_column_reserve(column, 1);
    size_t row = column->length++;
    if (column->validity)
        column->validity[row >> 3] |= (uint8_t)(1u << (row & 7));
    return row;
}

void weir_column_end_value(WeirColumn *column)
{
    column_set_data_size(column, column->data.size);
    size_t row = add_row(column);
    ((int32_t *)column->values)[row + 1] = (int32_t)column->data.size;
}

void weir_column_append_null(WeirColumn *column)
{
    size_t row = add_row(column), width = weir_type_width(column->type);
    if (weir_type_has_offsets(column->type))
        ((int32_t *)column->values)[row + 1] = ((int32_t *)column->values)[row];
    else
        memset((char *)column->values + row * width, 0, width);
    if (column->type != WEIR_CELLS)
        weir_column_set_null(column, row);
}

void weir_column_append(WeirColumn *column, const void *value, size_t size)
{
    if (weir_type_has_offsets(column->type)) {
        weir_buffer_append(&column->data, value, size);
        weir_column_end_value(column);
        return;
    }
    size_t row = add_row(column);
    if (size == sizeof(uint64_t))
        memcpy((uint64_t *)column->values + row, value, sizeof(uint64_t));
    else
        memcpy((char *)column->values + row * size, value, size);
}

void weir_column_append_integer(WeirColumn *column, int64_t value)
{
    size_t row = add_row(column), width = weir_type_width(column->type);
    if (width == 8)
        ((int64_t *)column->values)[row] = value;
    else if (width == 4)
        ((uint32_t *)column->values)[row] = (uint32_t)value;
    else if (width == 2)
        ((uint16_t *)column->values)[row] = (uint16_t)value;
    else
        ((uint8_t *)column->values)[row] = (uint8_t)value;
}

void weir_column_append_cell(WeirColumn *column, WeirCellKind kind, const char *text, size_t size)
{
    size_t row = add_row(column);
    ((WeirCell *)column->values)[row] = weir_cell(kind, column->data.size, size);
    if (size)
        weir_buffer_append(&column->data, text, size);
}

static void append_texts(WeirColumn *column, const WeirColumn *from, size_t first, size_t count)
{
    const int32_t *offsets = (const int32_t *)from->values + first;
    int32_t *appended = (int32_t *)column->values + column->length;
    int32_t shift = (int32_t)column->data.size - offsets[0];
    weir_buffer_append(&column->data, from->data.data + offsets[0],
                       (size_t)(offsets[count] - offsets[0]));
    column_set_data_size(column, column->data.size);
    for (size_t i = 1; i <= count; i++)
        appended[i] = offsets[i] + shift;
}

/* The rows go in one at a time up to a byte's edge, then eight at a time. */
static void append_validity(WeirColumn *column, const WeirColumn *from, size_t first, size_t count)
{
    uint8_t *validity = weir_column_validity(column);
    for (size_t done = 0; done < count;) {
        size_t row = column->length + done, source = first + done;
        size_t step = MIN(8 - row % 8, count - done);
        unsigned bits = 0xFF, mask = ((1u << step) - 1) << row % 8;
        if (from->validity)
            bits = (from->validity[source / 8] | from->validity[source / 8 + 1] << 8) >> source % 8;
        validity[row / 8] = (uint8_t)((validity[row / 8] & ~mask) | (bits << row % 8 & mask));
        done += step;
    }
}

void weir_column_append_rows(WeirColumn *column, const WeirColumn *from, size_t first, size_t count)
{
    weir_column_reserve(column, count);
    if (column->type == WEIR_CELLS) {
        const WeirCell *cells = (const WeirCell *)from->values + first;
        for (size_t i = 0; i < count; i++) {
            WeirText text = weir_cell_text(from, cells[i]);
            weir_column_append_cell(column, weir_cell_kind(cells[i]), text.data, text.size);
        }
        return;
    }
    size_t width = weir_type_width(column->type);
    if (weir_type_has_offsets(column->type))
        append_texts(column, from, first, count);
    else
        memcpy((char *)column->values + column->length * width,
               (const char *)from->values + first * width, count * width);
    if (column->validity || from->validity)
        append_validity(column, from, first, count);
    column->length += count;
}

size_t weir_column_null_count(const WeirColumn *column)
{
    size_t nulls = 0, row = 0;
    if (column->type == WEIR_CELLS) {
        for (const WeirCell *cells = column->values; row < column->length; row++)
            nulls += weir_cell_kind(cells[row]) == WEIR_CELL_NULL;
        return nulls;
    }
    if (!column->validity)
        return 0;
    for (; row + 64 <= column->length; row += 64)
        nulls += (size_t)__builtin_popcountll(~load_word((const char *)column->validity + row / 8));
    for (; row < column->length; row++)
        nulls += weir_column_is_null(column, row);
    return nulls;
}

/* Columns over one chunk share its bytes, so each counts only those that its cells cover. */
static size_t data_bytes(const WeirColumn *column)
{
    if (!((const Column *)column)->borrows_data)
        return column->data.capacity;
    const WeirCell *cells = column->values;
    size_t bytes = 0;
    for (size_t row = 0; row < column->length; row++)
        bytes += weir_cell_text(column, cells[row]).size;
    return bytes;
}

size_t weir_column_bytes(const WeirColumn *column)
{
    return sizeof(Column) + values_size(column->type, column->capacity) + WEIR_PADDING +
           (column->validity ? bitmap_size(column->capacity) : 0) + data_bytes(column);
}

int64_t weir_column_integer(const WeirColumn *column, size_t row)
{
    switch (column->type) {
    case WEIR_BOOL:
    case WEIR_UINT8:
        return ((const uint8_t *)column->values)[row];
    case WEIR_INT8:
        return ((const int8_t *)column->values)[row];
    case WEIR_INT16:
        return ((const int16_t *)column->values)[row];
    case WEIR_UINT16:
        return ((const uint16_t *)column->values)[row];
    case WEIR_INT32:
    case WEIR_DATE:
        return ((const int32_t *)column->values)[row];
    case WEIR_UINT32:
        return ((const uint32_t *)column->values)[row];
    default:
        return ((const int64_t *)column->values)[row];
    }
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_floats(double a, double b)
{
    return isunordered(a, b) ? !!isnan(a) - !!isnan(b) : ORDER(a, b);
}

static int compare_texts(WeirText a, WeirText b)
{
    int order = memcmp(a.data, b.data, MIN(a.size, b.size));
    return order ? ORDER(order, 0) : ORDER(a.size, b.size);
}

static WeirText value_bytes(const WeirColumn *column, size_t row)
{
    if (column->type == WEIR_UUID)
        return (WeirText){(const char *)column->values + row * 16, 16};
    if (column->type == WEIR_CELLS)
        return weir_cell_text(column, ((const WeirCell *)column->values)[row]);
    return weir_column_text(column, row);
}

int weir_column_compare(const WeirColumn *a, size_t a_row, const WeirColumn *b, size_t b_row)
{
    switch (a->type) {
    case WEIR_UINT64:
        return ORDER(((uint64_t *)a->values)[a_row], ((uint64_t *)b->values)[b_row]);
    case WEIR_FLOAT32:
        return compare_floats(((float *)a->values)[a_row], ((float *)b->values)[b_row]);
    case WEIR_FLOAT64:
        return compare_floats(((double *)a->values)[a_row], ((double *)b->values)[b_row]);
    case WEIR_DECIMAL:
        return ORDER(((WeirInt128 *)a->values)[a_row], ((WeirInt128 *)b->values)[b_row]);
    case WEIR_UUID:
    case WEIR_TEXT:
    case WEIR_BINARY:
    case WEIR_JSON:
    case WEIR_CELLS:
        return compare_texts(value_bytes(a, a_row), value_bytes(b, b_row));
    default:
        return ORDER(weir_column_integer(a, a_row), weir_column_integer(b, b_row));
    }
}
