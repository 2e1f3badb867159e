/* Columns, laid out as Arrow arrays. Whoever makes a column fills it, with the append calls or by
 * writing its buffers and setting `length`. Once shared it is immutable and safe in any thread. */
#ifndef WEIR_COLUMN_H
#define WEIR_COLUMN_H

#include <weir/schema.h>

/* A source without declared types hands over cells, and the core does the rest: inference over
 * the whole input, --column, --null, date and number spellings, and a target table's types. */
typedef enum {
    WEIR_CELL_NULL,
    WEIR_CELL_BARE,   /* from a text table: may be any type; NULL if empty or named by --null */
    WEIR_CELL_QUOTED, /* the same, but empty is the empty string in a text column */
    WEIR_CELL_STRING, /* a JSON string, unescaped: text, a date or a time, never a number. With
                         numbers or booleans in one column, it makes the column json. */
    WEIR_CELL_TEXT,   /* text and nothing else. With other kinds, it makes the column text. */
    WEIR_CELL_NUMBER, /* a number in JSON's grammar, or NaN, Infinity or -Infinity */
    WEIR_CELL_BOOL,   /* true or false */
    WEIR_CELL_NESTED, /* a valid JSON array or object, with no white space between tokens */
    WEIR_CELL_MOMENT, /* an ISO date, time or timestamp, typed even under --no-infer */
    WEIR_CELL_BINARY, /* bytes. With other kinds, it makes the column binary. */
} WeirCellKind;

#define WEIR_MAX_CELL_SIZE ((1u << 28) - 1)

typedef struct {
    uint32_t offset; /* into the column's `data` */
    uint32_t tag;    /* size << 4 | kind */
} WeirCell;

typedef struct WeirColumn {
    WeirType type;
    size_t length;
    size_t capacity;   /* rows that `values` and `validity` have room for */
    uint8_t *validity; /* a set bit for each row with a value, low bit first; NULL if all have one.
                          A NULL row holds zeros or an empty range. Cells do not use it. */
    void *values;
    WeirBuffer data; /* the bytes of text, binary, json and cells; under 2 GiB */
} WeirColumn;

WEIR_API WeirColumn *weir_column_new(WeirType type, size_t capacity);
WEIR_API WeirColumn *weir_column_new_nulls(WeirType type, size_t length);
/* Cells that point into `data`, which stays valid (with WEIR_PADDING) until `release(owner)` is
 * called at the column's end. Fill `values` directly: the append calls cannot add bytes to it. */
WEIR_API WeirColumn *weir_column_new_cells_over(WeirText data, size_t capacity,
                                                void (*release)(void *owner), void *owner);
WEIR_API WeirColumn *weir_column_ref(const WeirColumn *column);
WEIR_API void weir_column_unref(WeirColumn *column);

/* Makes room for `rows` more rows. `values` and `validity` may move. */
WEIR_API void weir_column_reserve(WeirColumn *column, size_t rows);
/* The validity bitmap, made with every bit up to `capacity` set if there was none. */
WEIR_API uint8_t *weir_column_validity(WeirColumn *column);
WEIR_API void weir_column_append_null(WeirColumn *column);
/* One value in the type's layout: weir_type_width() bytes, or any number of them for text, binary
 * and json. */
WEIR_API void weir_column_append(WeirColumn *column, const void *value, size_t size);
/* For bool, every integer type, date, time and timestamps. The value must fit. */
WEIR_API void weir_column_append_integer(WeirColumn *column, int64_t value);
WEIR_API void weir_column_append_cell(WeirColumn *column, WeirCellKind kind, const char *text,
                                      size_t size);
/* Ends a text, binary or json value whose bytes the caller has just appended to `data`. */
WEIR_API void weir_column_end_value(WeirColumn *column);
/* Appends `count` rows of a column of the same type. */
WEIR_API void weir_column_append_rows(WeirColumn *column, const WeirColumn *from, size_t first,
                                      size_t count);

/* A new column of the given rows, in that order. */
WEIR_API WeirColumn *weir_column_take(const WeirColumn *column, const uint32_t *rows, size_t count);
WEIR_API size_t weir_column_null_count(const WeirColumn *column);
/* The memory that it holds. */
WEIR_API size_t weir_column_bytes(const WeirColumn *column);
/* A value of any type that weir_column_append_integer() takes; a uint64 comes as its bits. */
WEIR_API int64_t weir_column_integer(const WeirColumn *column, size_t row);
/* Orders two values of one type, neither NULL. Text goes by bytes; NaN is last and equals NaN. */
WEIR_API int weir_column_compare(const WeirColumn *a, size_t a_row, const WeirColumn *b,
                                 size_t b_row);

static inline bool weir_column_is_null(const WeirColumn *column, size_t row)
{
    return column->validity && !(column->validity[row >> 3] >> (row & 7) & 1);
}

static inline void weir_column_set_null(WeirColumn *column, size_t row)
{
    uint8_t *validity = column->validity ? column->validity : weir_column_validity(column);
    validity[row >> 3] &= (uint8_t) ~(1u << (row & 7));
}

/* A text, binary or json value. */
static inline WeirText weir_column_text(const WeirColumn *column, size_t row)
{
    const int32_t *offsets = (const int32_t *)column->values;
    WeirText text = {column->data.data + offsets[row], (size_t)(offsets[row + 1] - offsets[row])};
    return text;
}

static inline WeirCell weir_cell(WeirCellKind kind, size_t offset, size_t size)
{
    WeirCell cell = {(uint32_t)offset, (uint32_t)size << 4 | (uint32_t)kind};
    return cell;
}

static inline WeirCellKind weir_cell_kind(WeirCell cell)
{
    return (WeirCellKind)(cell.tag & 15);
}

static inline WeirText weir_cell_text(const WeirColumn *column, WeirCell cell)
{
    WeirText text = {column->data.data + cell.offset, cell.tag >> 4};
    return text;
}

#endif
