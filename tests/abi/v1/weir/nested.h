/* Between json columns with a shape and the child columns that columnar formats store. Every call
 * is safe in any thread. */
#ifndef WEIR_NESTED_H
#define WEIR_NESTED_H

#include <weir/batch.h>

/* A json column of `length` lists, structs or maps, from a column for each child of the field. A
 * struct's children have `length` rows. Row i of a list or map is its children's rows from
 * offsets[i] to offsets[i + 1], which the caller has checked. `validity` is as a column's, or NULL.
 * Fails on a NULL key that an object cannot hold, and on more than 2 GiB. */
WEIR_API WeirColumn *weir_nest(const WeirField *field, WeirColumn *const *children,
                               const int32_t *offsets, const uint8_t *validity, size_t length,
                               WeirError **error);
/* A json column whose row i is row rows[i] of branch tags[i], which the caller has checked. */
WEIR_API WeirColumn *weir_nest_union(const WeirField *fields, WeirColumn *const *branches,
                                     const uint8_t *tags, const uint32_t *rows, size_t length,
                                     WeirError **error);

/* A column taken apart. Where the field has a shape, `column` has the validity and, for a list or
 * map, offsets into the children's rows, but no bytes; a NULL struct has NULL in each child. */
typedef struct WeirUnnested {
    const WeirField *field;
    WeirColumn *column;
    struct WeirUnnested *children; /* one for each child of the field */
} WeirUnnested;

/* Takes any column: one without a shape is only referenced. Fails on a value that is not of the
 * shape. The field must outlive the result. */
WEIR_API WeirUnnested *weir_unnest(const WeirField *field, const WeirColumn *column,
                                   WeirError **error);
WEIR_API void weir_unnested_free(WeirUnnested *unnested);

static inline bool weir_field_has_shape(const WeirField *field)
{
    return field->type == WEIR_JSON && field->shape != WEIR_SHAPE_ANY;
}

#endif
