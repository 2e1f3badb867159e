/* Thrift's compact protocol, in which footers and page headers are written. */
#ifndef PARQUET_THRIFT_H
#define PARQUET_THRIFT_H

#include "../format.h"

typedef enum {
    THRIFT_STOP,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_I8,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
    THRIFT_UUID,
} ThriftType;

/* Structs that are still to be read. The count is no more than the bytes could hold. */
typedef struct {
    ByteCursor bytes;
    size_t count;
} ThriftList;

/* The comments give the type of the C member. */
typedef enum {
    MEMBER_IGNORED,
    MEMBER_INTEGER, /* int64_t, for booleans too */
    MEMBER_BYTES,   /* WeirText */
    MEMBER_LIST,    /* ThriftList */
    MEMBER_STRUCT,  /* none: its own members go into the same C struct */
    MEMBER_UNION,   /* the same, and an int64_t for the id of the member that is set */
} MemberKind;

#define THRIFT_IDS 13

/* Where a struct's fields go, by id. Fields with other ids or of other types are passed over. */
typedef struct ThriftMember {
    MemberKind kind;
    size_t offset;
    const struct ThriftMember *members;
} ThriftMember, ThriftLayout[THRIFT_IDS];

/* Sets the members of `into` that the struct has. False if it is cut short or malformed. */
bool thrift_read(ByteCursor *bytes, const ThriftLayout layout, void *into);
/* The id of the member that a union has, or 0. */
int64_t thrift_read_choice(ByteCursor *bytes);

/* A struct being written. Its fields must come in the order of their ids. */
typedef struct {
    WeirBuffer *out;
    int last_id;
} ThriftWriter;

void thrift_put_bool(ThriftWriter *writer, int id, bool value);
void thrift_put_i8(ThriftWriter *writer, int id, int8_t value);
void thrift_put_i32(ThriftWriter *writer, int id, int64_t value);
void thrift_put_i64(ThriftWriter *writer, int id, int64_t value);
void thrift_put_bytes(ThriftWriter *writer, int id, const void *data, size_t size);
/* The caller then appends the items. */
void thrift_put_list(ThriftWriter *writer, int id, ThriftType type, size_t count);
/* The caller then fills and ends the inner struct. */
ThriftWriter thrift_put_struct(ThriftWriter *writer, int id);
void thrift_put_empty_struct(ThriftWriter *writer, int id);
void thrift_end(ThriftWriter *writer);

#endif
