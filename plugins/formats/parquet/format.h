/* The numbers that parquet.thrift gives to types, encodings and codecs. */
#ifndef PARQUET_FORMAT_H
#define PARQUET_FORMAT_H

#include <glib.h>
#include <string.h>
#include <weir/autoptr.h>
#include <weir/foreign.h>

#include "blocks/blocks.h"
#include "blocks/varint.h"

#if G_BYTE_ORDER != G_LITTLE_ENDIAN
#error "Parquet's values are little-endian, and are copied as they are"
#endif

#define MARKER "PAR1"
#define MARKER_SIZE 4

typedef enum {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTES,
    PHYSICAL_FIXED,
} Physical;

enum { REQUIRED, OPTIONAL, REPEATED };

enum {
    LOGICAL_NONE,
    LOGICAL_STRING,
    LOGICAL_MAP,
    LOGICAL_LIST,
    LOGICAL_ENUM,
    LOGICAL_DECIMAL,
    LOGICAL_DATE,
    LOGICAL_TIME,
    LOGICAL_TIMESTAMP,
    LOGICAL_INTERVAL, /* reserved: files state it only as a converted type */
    LOGICAL_INTEGER,
    LOGICAL_NULL,
    LOGICAL_JSON,
    LOGICAL_BSON,
    LOGICAL_UUID,
    LOGICAL_FLOAT16,
};

enum { UNIT_MILLIS = 1, UNIT_MICROS, UNIT_NANOS };
enum { ORDER_OF_TYPE = 1, ORDER_IEEE_754 };
enum { PAGE_DATA, PAGE_INDEX, PAGE_DICTIONARY, PAGE_DATA_V2 };

typedef enum {
    ENCODING_PLAIN = 0,
    ENCODING_PLAIN_DICTIONARY = 2,
    ENCODING_RLE = 3,
    ENCODING_BIT_PACKED = 4,
    ENCODING_DELTA = 5,
    ENCODING_DELTA_LENGTH = 6,
    ENCODING_DELTA_BYTES = 7,
    ENCODING_DICTIONARY = 8,
    ENCODING_STREAM_SPLIT = 9,
    ENCODING_ALP = 10,
} Encoding;

typedef enum {
    CODEC_NONE,
    CODEC_SNAPPY,
    CODEC_GZIP,
    CODEC_LZO,
    CODEC_BROTLI,
    CODEC_LZ4_HADOOP,
    CODEC_ZSTD,
    CODEC_LZ4,
} Codec;

/* What a column's values mean. */
typedef struct {
    int64_t logical;
    int64_t precision;
    int64_t scale;
    int64_t unit;
    int64_t utc;
    int64_t bits;
    int64_t is_signed;
} Annotation;

/* Older files annotate with a "converted type". Both of these know the same pairs. */
Annotation annotation_from_converted(int64_t converted);
/* -1 if there is none for it. */
int annotation_to_converted(const Annotation *annotation);

/* NULL for CODEC_NONE, and for a codec that weir lacks. */
const BlockCodec *codec_blocks(int64_t codec);

static inline uint32_t load32(const void *from)
{
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint64_t load64(const void *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void store32(void *to, uint32_t value)
{
    memcpy(to, &value, sizeof value);
}

static inline void store64(void *to, uint64_t value)
{
    memcpy(to, &value, sizeof value);
}

/* Quicker than memcpy for short values. Both sides need WEIR_PADDING after them. */
static inline void copy_padded(void *to, const void *from, size_t size)
{
    memcpy(to, from, 32);
    for (size_t done = 32; done < size; done += 32)
        memcpy((char *)to + done, (const char *)from + done, 32);
}

#endif
