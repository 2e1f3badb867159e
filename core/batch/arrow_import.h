/* What the parts of the Arrow import share. */
#ifndef WEIR_ARROW_IMPORT_H
#define WEIR_ARROW_IMPORT_H

#include <glib.h>
#include <weir/arrow.h>
#include <weir/autoptr.h>

#define ARROW_UNION_TAGS 128

/* The comments say what `width` is, where it is not the bytes of a value. */
typedef enum {
    ARROW_NULLS,
    ARROW_BITS,
    ARROW_BYTE_BOOL,
    ARROW_PLAIN, /* the column's own layout */
    ARROW_HALF,
    ARROW_DECIMAL,
    ARROW_DATE_MILLIS,
    ARROW_TIME,
    ARROW_INTERVAL,
    ARROW_FIXED_BYTES,
    ARROW_BYTES, /* bytes of an offset */
    ARROW_VIEWS,
    ARROW_LIST,       /* bytes of an offset; maps too */
    ARROW_LIST_VIEW,  /* bytes of an offset */
    ARROW_FIXED_LIST, /* items in a list */
    ARROW_STRUCT,
    ARROW_SPARSE_UNION,
    ARROW_DENSE_UNION,
    ARROW_RUNS,
    ARROW_DICTIONARY, /* its two children are the index type and the value type */
} ArrowLayout;

typedef struct ArrowType {
    ArrowLayout layout;
    size_t width;
    int scale;       /* of a decimal as stored; the field's is never negative */
    WeirField field; /* what it becomes */
    struct ArrowType *children;
    size_t child_count;
    const WeirField *child_fields; /* each child's `field`, side by side */
    const uint8_t *branches;       /* a union's child for each tag; too large for an unused one */
} ArrowType;

struct WeirArrowImporter {
    ArrowType root;
    WeirSchema *schema;
    GPtrArray *memory;
};

/* One attempt at some rows. */
typedef struct {
    const WeirArrowAccess *access;
    size_t budget; /* bytes that may still be allocated */
    bool over_budget;
    bool too_narrow; /* a value does not fit the type that was declared for it */
    WeirError **error;
} Import;

/* Rows of one array. */
typedef struct {
    Import *import;
    const ArrowType *type;
    const struct ArrowArray *array;
    size_t first; /* in its buffers, so with its own offset added */
    size_t count;
    const uint8_t *validity; /* from bit 0; NULL if every row has a value */
} Span;

static inline bool span_is_null(const Span *span, size_t row)
{
    return span->validity && !(span->validity[row >> 3] >> (row & 7) & 1);
}

/* Changes a type to one that holds more of what its layout can store. False if there is none. */
bool arrow_widen(ArrowType *type);

/* Fails as damaged data, naming what is wrong. */
bool span_refuse(const Span *span, const char *fault);
/* Fails so that fewer rows are tried. */
bool span_refuse_size(const Span *span);
/* Takes count * width bytes from the budget, before they are allocated. */
bool span_charge(const Span *span, size_t count, size_t width);
/* Appends `count` items of a buffer from item `first` on, as they are stored. */
bool span_load_bytes(const Span *span, int64_t buffer, size_t first, size_t count, size_t width,
                     WeirBuffer *out);
/* The same for numbers, which end up in the machine's byte order. */
bool span_load_numbers(const Span *span, int64_t buffer, size_t count, size_t width,
                       WeirBuffer *out);
/* The same for signed numbers, which are widened to int64_t. `out` must be empty. */
bool span_load_integers(const Span *span, int64_t buffer, size_t count, size_t width,
                        WeirBuffer *out);
/* A value for each row, straight into a column, and in the machine's byte order if `numbers`. */
bool span_read_values(const Span *span, void *out, bool numbers);
/* A bit for each row, moved down to start at bit 0. `out` must be empty. */
bool span_load_bits(const Span *span, int64_t buffer, WeirBuffer *out);
/* Fills `offsets` with the count + 1 of buffer 1, less the first, which `base` gets. */
bool span_read_offsets(const Span *span, int32_t *offsets, size_t *base);
void arrow_reverse_bytes(void *items, size_t count, size_t width);

/* Each fills a column that has the span's length and validity already. */
bool arrow_import_fixed(const Span *span, WeirColumn *column);
bool arrow_import_bytes(const Span *span, WeirColumn *column);

#endif
