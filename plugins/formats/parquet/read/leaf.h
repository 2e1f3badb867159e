/* A column of the file: how its values are stored, and how they become weir's. */
#ifndef PARQUET_LEAF_H
#define PARQUET_LEAF_H

#include "footer.h"

typedef enum {
    CONVERT_NOTHING,
    CONVERT_INTEGER, /* to an integer of another size */
    CONVERT_FLOAT16,
    CONVERT_DECIMAL,
    CONVERT_LONG_DECIMAL, /* to text */
    CONVERT_INT96,        /* to a timestamp in the field's unit, or to text */
    CONVERT_INTERVAL,     /* to ISO 8601 text */
    CONVERT_FIXED_BYTES,
} Conversion;

typedef struct {
    WeirField *field;
    Physical physical;
    size_t width; /* of a stored value: 1 for a boolean, 0 for a byte array */
    Conversion conversion;
    int scale;
    int64_t order; /* of its statistics */
    uint32_t max_definition;
    uint32_t max_repetition;
} Leaf;

/* Sets the type of the leaf's field, and all of the leaf but its levels and order. */
bool leaf_describe(Leaf *leaf, const SchemaElement *element, WeirError **error);

/* Appends values of the leaf's width, laid end to end. */
bool leaf_append(const Leaf *leaf, WeirColumn *column, const uint8_t *stored, size_t count,
                 WeirError **error);
/* Appends one value of a byte array. */
bool leaf_append_bytes(const Leaf *leaf, WeirColumn *column, WeirText stored, WeirError **error);

/* The nanoseconds since 1970 that an INT96 holds. */
WeirInt128 int96_nanoseconds(const uint8_t *stored);

#endif
