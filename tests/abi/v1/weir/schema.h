/* Types, fields and schemas. */
#ifndef WEIR_SCHEMA_H
#define WEIR_SCHEMA_H

#include <weir/base.h>

/* The comments give each type's layout in WeirColumn.values, in the machine's byte order. */
typedef enum {
    WEIR_BOOL, /* uint8_t, 0 or 1 (Arrow's bool8) */
    WEIR_INT8,
    WEIR_INT16,
    WEIR_INT32,
    WEIR_INT64,
    WEIR_UINT8,
    WEIR_UINT16,
    WEIR_UINT32,
    WEIR_UINT64,
    WEIR_FLOAT32,
    WEIR_FLOAT64,
    WEIR_DECIMAL,     /* WeirInt128: the value times 10^scale */
    WEIR_DATE,        /* int32_t days since 1970-01-01 */
    WEIR_TIME,        /* int64_t units since midnight */
    WEIR_TIMESTAMP,   /* int64_t units since 1970-01-01T00:00:00 */
    WEIR_TIMESTAMPTZ, /* the same, in UTC */
    WEIR_UUID,        /* 16 bytes, in written order */
    WEIR_TEXT,        /* length + 1 int32_t offsets into `data`; valid UTF-8 */
    WEIR_BINARY,      /* offsets, as for text */
    WEIR_JSON,        /* offsets; each value is valid JSON with no white space between tokens */
    WEIR_CELLS,       /* WeirCell: not typed yet. Sources make these; sinks never see them. */
} WeirType;

__extension__ typedef __int128 WeirInt128;

#define WEIR_MAX_PRECISION 38
#define WEIR_MAX_NESTING 512
#define WEIR_MAX_COLUMNS 100000

/* The value is the number of digits after the second. */
typedef enum { WEIR_SECONDS = 0, WEIR_MILLIS = 3, WEIR_MICROS = 6, WEIR_NANOS = 9 } WeirUnit;

/* What is known of the values of a json field. Inside them, a value of a child's type is spelt as
 * weir_json_append_value() spells it, so that a writer can store it typed again. */
typedef enum {
    WEIR_SHAPE_ANY,    /* any JSON; no children */
    WEIR_SHAPE_LIST,   /* arrays; one child */
    WEIR_SHAPE_STRUCT, /* objects; a child for each member, in any order, absent meaning NULL */
    WEIR_SHAPE_MAP,    /* two children, key and value: objects if the key is text, otherwise
                          arrays of {"key":...,"value":...} */
} WeirShape;

enum {
    WEIR_FIELD_NOT_NULL = 1 << 0, /* the source declares it so; it may still hold NULLs after a
                                     join or a union of files, so writers stay nullable */
    WEIR_FIELD_HIDDEN = 1 << 1,   /* reaches a query by name, but no copy and no `*` */
};

typedef struct WeirField {
    const char *name;
    WeirType type;
    uint32_t flags;
    int32_t precision; /* decimal: 1 to WEIR_MAX_PRECISION */
    int32_t scale;     /* decimal: 0 to precision */
    WeirUnit unit;     /* time, timestamp and timestamptz */
    WeirShape shape;   /* json */
    const struct WeirField *children;
    size_t child_count;
    const char *native; /* the source's own type as "system:type", or NULL */
} WeirField;

/* Immutable and reference-counted; any thread may use one. */
typedef struct WeirSchema {
    const WeirField *fields;
    size_t count;
} WeirSchema;

/* Copies the fields deeply. A blank name becomes _c0, _c1... by position, and a repeated one gets
 * _2, _3... */
WEIR_API WeirSchema *weir_schema_new(const WeirField *fields, size_t count);
WEIR_API WeirSchema *weir_schema_ref(const WeirSchema *schema);
WEIR_API void weir_schema_unref(WeirSchema *schema); /* NULL is allowed, as for every unref */
/* The position of the field with exactly this name, or -1. Constant time. */
WEIR_API ptrdiff_t weir_schema_find(const WeirSchema *schema, const char *name);

/* Bytes for each entry of WeirColumn.values. */
WEIR_API size_t weir_type_width(WeirType type);
/* Whether values of the two fields mean the same: type, precision, scale, unit and shape. */
WEIR_API bool weir_field_same_type(const WeirField *a, const WeirField *b);
/* Appends the type as users write it: int64, decimal(12,2), timestamp. */
WEIR_API void weir_field_append_type(const WeirField *field, WeirBuffer *out);
/* Sets type, precision, scale and unit from such a name, or from a usual SQL spelling of it (INT,
 * STRING, DOUBLE, VARCHAR(20), timestamp(9)), in any letter case. */
WEIR_API bool weir_field_parse_type(WeirField *field, const char *text, WeirError **error);

static inline bool weir_type_has_offsets(WeirType type)
{
    return type == WEIR_TEXT || type == WEIR_BINARY || type == WEIR_JSON;
}

static inline bool weir_type_is_integer(WeirType type)
{
    return type >= WEIR_INT8 && type <= WEIR_UINT64;
}

#endif
