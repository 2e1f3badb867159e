/* An ORC file as its footer describes it. Immutable once open. */
#ifndef WEIR_ORC_H
#define WEIR_ORC_H

#include "blocks/blocks.h"

#include <glib.h>
#include <weir/autoptr.h>

typedef enum {
    ORC_BOOLEAN,
    ORC_BYTE,
    ORC_SHORT,
    ORC_INT,
    ORC_LONG,
    ORC_FLOAT,
    ORC_DOUBLE,
    ORC_STRING,
    ORC_BINARY,
    ORC_TIMESTAMP,
    ORC_LIST,
    ORC_MAP,
    ORC_STRUCT,
    ORC_UNION,
    ORC_DECIMAL,
    ORC_DATE,
    ORC_VARCHAR,
    ORC_CHAR,
    ORC_INSTANT,
    ORC_GEOMETRY,
    ORC_GEOGRAPHY,
    ORC_KIND_COUNT,
} OrcKind;

/* A type's position in the file's list is its column's number in each stripe. */
typedef struct {
    OrcKind kind;
    uint64_t precision;
    uint64_t scale;
    GArray *children; /* uint32_t positions */
    GPtrArray *names;
    /* The footer does not settle `field`: see orc_survey(). */
    bool needs_survey;
    WeirField field;
    WeirField *child_fields;
} OrcType;

typedef struct {
    uint64_t offset;
    uint64_t index_size;
    uint64_t data_size;
    uint64_t footer_size;
    uint64_t rows;
} OrcStripe;

typedef struct {
    WeirContext *context;
    WeirInput *input;
    const BlockCodec *codec; /* or NULL */
    size_t block_size;
    bool
        short_decimals; /* those of up to 18 digits are plain integers, as in the draft version 2 */
    bool julian;        /* days before October 1582 count in the Julian calendar */
    GArray *types;
    GArray *stripes;
    WeirSchema *schema;
} OrcFile;

OrcFile *orc_file_open(WeirContext *context, WeirInput *input, WeirError **error);
void orc_file_close(OrcFile *file);

/* Checks that the types form a tree, and sets their fields and the schema. */
bool orc_build_schema(OrcFile *file, WeirError **error);
/* Reads the columns that need it, to choose types that hold every value: timestamps that may lie
 * beyond the reach of nanoseconds, and the decimals of Hive 0.11, which declare no scale. */
bool orc_survey(OrcFile *file, WeirError **error);

static inline OrcType *orc_type(const OrcFile *file, size_t position)
{
    return &g_array_index(file->types, OrcType, position);
}

static inline uint32_t orc_child(const OrcType *type, size_t index)
{
    return g_array_index(type->children, uint32_t, index);
}

static inline bool orc_fail(WeirError **error, const char *fault)
{
    return weir_fail(error, "the ORC file is damaged: %s", fault);
}

#endif
