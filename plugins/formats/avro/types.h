/* A file's schema, compiled for decoding. Immutable once parsed. */
#ifndef WEIR_AVRO_TYPES_H
#define WEIR_AVRO_TYPES_H

#include "avro.h"

/* From AVRO_BYTES to AVRO_DURATION, a value is stored as bytes, a string or a fixed. */
typedef enum {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_TIME,
    AVRO_ENUM,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_JSON,
    AVRO_DECIMAL,
    AVRO_WIDE_DECIMAL,
    AVRO_BIG_DECIMAL, /* each value has a scale of its own */
    AVRO_UUID,
    AVRO_DURATION,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_RECORD,
    AVRO_UNION,
} AvroKind;

#define AVRO_NOT_FIXED (-1)

typedef struct AvroType {
    AvroKind kind;
    int64_t size;     /* of a fixed */
    int scale;        /* of a wide decimal */
    WeirInt128 limit; /* no decimal or time reaches it */
    WeirField field;  /* what it becomes, but for the name */
    const struct AvroType **children;
    size_t child_count;
    WeirColumn *labels; /* an enum's symbols; a record's `"name":` for each child */
    const char **names; /* of a record's children */
    size_t weight;      /* of `field`, with every reuse of a named type written out */
    int depth;
} AvroType;

typedef struct {
    WeirSchema *schema;
    const AvroType **columns;
    GPtrArray *types;
    GPtrArray *memory;
} AvroSchema;

AvroSchema *avro_schema_parse(WeirText json, WeirError **error);
void avro_schema_free(AvroSchema *schema);

/* Reads one value after another from a padded block. After a fault it reads zeros, so that loops
 * need to ask only now and then. */
typedef struct {
    ByteCursor bytes;
    const char *fault;
    size_t fault_column;
    bool full; /* the batch holds enough */
    WeirColumn *scratch[WEIR_CELLS];
    WeirBuffer unwanted;
} AvroDecoder;

/* Adds up to `count` rows to the columns, which have room for them and are NULL where unwanted.
 * Stops early when the batch is full, or at a fault. Returns the count of whole rows. */
size_t avro_decode_rows(AvroDecoder *decoder, const AvroSchema *schema, WeirColumn **columns,
                        size_t first, size_t count);
/* Lowers `rows` to the count of whole rows at the start of padded bytes, and sets their size.
 * Returns the fault, if there is one besides a last row that is cut. */
const char *avro_measure_rows(const AvroSchema *schema, WeirText bytes, int64_t *rows,
                              size_t *size);
void avro_decoder_clear(AvroDecoder *decoder);

#endif
