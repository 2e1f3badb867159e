/* The metadata at the end of a file. Row groups stay as Thrift bytes until they are needed. */
#ifndef PARQUET_FOOTER_H
#define PARQUET_FOOTER_H

#include "../encoding/thrift.h"

/* In the structs below, an integer that the file leaves out is this, and bytes are NULL. */
#define ABSENT (-1)

typedef struct {
    WeirBuffer tail; /* the last bytes of the file, the footer among them */
    int64_t tail_offset;
    int64_t data_end; /* where the footer starts */
    ThriftList schema;
    ThriftList row_groups;
    ThriftList properties;
    ThriftList orders;
    WeirText created_by;
    int64_t encryption;
} Footer;

typedef struct {
    WeirText name;
    int64_t physical;
    int64_t length;
    int64_t repetition;
    int64_t child_count;
    Annotation annotation; /* from the converted type if there is no logical one */
    int64_t converted;
} SchemaElement;

typedef struct {
    WeirText min;
    WeirText max;
    WeirText old_min; /* these two were found by signed comparison, whatever the type */
    WeirText old_max;
    int64_t null_count;
    int64_t nan_count;
} Statistics;

typedef struct {
    WeirText other_file;
    int64_t codec;
    int64_t value_count;
    int64_t size;
    int64_t start; /* of the first page; checked with `size` only when it is read */
    int64_t dictionary_start;
    Statistics statistics;
} ColumnChunk;

bool footer_read(Footer *footer, WeirInput *input, WeirError **error);
void footer_clear(Footer *footer);
/* Whether Spark wrote the file, and not some tool that merely kept Spark's properties. */
bool footer_is_from_spark(const Footer *footer);

/* Each takes the next item off a copy of one of the footer's lists. */
bool footer_next_element(ThriftList *schema, SchemaElement *element, WeirError **error);
bool footer_next_row_group(ThriftList *row_groups, int64_t *rows, ColumnChunk *chunks,
                           size_t chunk_count, WeirError **error);
/* 0 if the file states none. */
int64_t footer_next_order(ThriftList *orders);

/* Fails with "the file is damaged: " and the text. */
bool fail_damaged(WeirError **error, const char *what);

#endif
