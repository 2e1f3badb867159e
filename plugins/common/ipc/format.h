/* The numbers of Arrow's Schema.fbs, Message.fbs and File.fbs: each table's slots, and enums. */
#ifndef WEIR_IPC_FORMAT_H
#define WEIR_IPC_FORMAT_H

#include <stdint.h>

#define IPC_CONTINUATION (-1)
#define IPC_ALIGNMENT 8
/* In place of a compressed buffer's size: it is stored as it is. */
#define IPC_STORED (-1)
#define IPC_EXTENSION_KEY "ARROW:extension:name"

enum { IPC_V4 = 3, IPC_V5 = 4 };
enum { HEADER_SCHEMA = 1, HEADER_DICTIONARY, HEADER_BATCH };

enum { MESSAGE_VERSION, MESSAGE_HEADER_TYPE, MESSAGE_HEADER, MESSAGE_BODY_SIZE };
enum { FOOTER_VERSION, FOOTER_SCHEMA, FOOTER_DICTIONARIES, FOOTER_BATCHES };
enum { SCHEMA_ENDIANNESS, SCHEMA_FIELDS };
enum {
    FIELD_NAME,
    FIELD_NULLABLE,
    FIELD_TYPE_TYPE,
    FIELD_TYPE,
    FIELD_DICTIONARY,
    FIELD_CHILDREN,
    FIELD_METADATA,
};
enum { PAIR_KEY, PAIR_VALUE };
enum { ENCODING_ID, ENCODING_INDEX_TYPE };
enum { BATCH_LENGTH, BATCH_NODES, BATCH_BUFFERS, BATCH_COMPRESSION, BATCH_VARIADIC_COUNTS };
enum { COMPRESSION_CODEC };
enum { DICTIONARY_ID, DICTIONARY_DATA, DICTIONARY_IS_DELTA };

/* The comments give the slots of each type's table. */
typedef enum {
    TYPE_NULL = 1,
    TYPE_INT,   /* bits, signed */
    TYPE_FLOAT, /* half, single or double */
    TYPE_BINARY,
    TYPE_UTF8,
    TYPE_BOOL,
    TYPE_DECIMAL,   /* precision, scale, bits */
    TYPE_DATE,      /* unit */
    TYPE_TIME,      /* unit, bits */
    TYPE_TIMESTAMP, /* unit, zone */
    TYPE_INTERVAL,  /* unit */
    TYPE_LIST,
    TYPE_STRUCT,
    TYPE_UNION,        /* dense, tags */
    TYPE_FIXED_BINARY, /* size */
    TYPE_FIXED_LIST,   /* size */
    TYPE_MAP,
    TYPE_DURATION, /* unit */
    TYPE_LARGE_BINARY,
    TYPE_LARGE_UTF8,
    TYPE_LARGE_LIST,
    TYPE_RUNS,
    TYPE_BINARY_VIEW,
    TYPE_UTF8_VIEW,
    TYPE_LIST_VIEW,
    TYPE_LARGE_LIST_VIEW,
    TYPE_COUNT,
} IpcType;

/* The letters of the C data interface's format strings, in the order of the tables' numbers. */
#define IPC_UNIT_LETTERS "smun"
#define IPC_INTEGER_LETTERS "CcSsIiLl"
#define IPC_FLOAT_LETTERS "efg"

typedef struct {
    int64_t length;
    int64_t null_count;
} IpcNode;

typedef struct {
    int64_t offset;
    int64_t size;
} IpcExtent;

#endif
