#include "footer.h"

/* Most footers fit in this, and so do small files whole. */
#define TAIL_SIZE ((int64_t)64 << 10)
#define TRAILER_SIZE (4 + MARKER_SIZE)
#define ENCRYPTED_MARKER "PARE"

typedef struct {
    ThriftList chunks;
    int64_t rows;
} RowGroup;

static const ThriftLayout file_layout = {
    [2] = {MEMBER_LIST, offsetof(Footer, schema)},
    [4] = {MEMBER_LIST, offsetof(Footer, row_groups)},
    [5] = {MEMBER_LIST, offsetof(Footer, properties)},
    [6] = {MEMBER_BYTES, offsetof(Footer, created_by)},
    [7] = {MEMBER_LIST, offsetof(Footer, orders)},
    [8] = {MEMBER_UNION, offsetof(Footer, encryption)},
};

static const ThriftLayout decimal_layout = {
    [1] = {MEMBER_INTEGER, offsetof(SchemaElement, annotation.scale)},
    [2] = {MEMBER_INTEGER, offsetof(SchemaElement, annotation.precision)},
};

static const ThriftLayout clock_layout = {
    [1] = {MEMBER_INTEGER, offsetof(SchemaElement, annotation.utc)},
    [2] = {MEMBER_UNION, offsetof(SchemaElement, annotation.unit)},
};

static const ThriftLayout integer_layout = {
    [1] = {MEMBER_INTEGER, offsetof(SchemaElement, annotation.bits)},
    [2] = {MEMBER_INTEGER, offsetof(SchemaElement, annotation.is_signed)},
};

static const ThriftLayout logical_layout = {
    [LOGICAL_DECIMAL] = {MEMBER_STRUCT, .members = decimal_layout},
    [LOGICAL_TIME] = {MEMBER_STRUCT, .members = clock_layout},
    [LOGICAL_TIMESTAMP] = {MEMBER_STRUCT, .members = clock_layout},
    [LOGICAL_INTEGER] = {MEMBER_STRUCT, .members = integer_layout},
};

static const ThriftLayout element_layout = {
    [1] = {MEMBER_INTEGER, offsetof(SchemaElement, physical)},
    [2] = {MEMBER_INTEGER, offsetof(SchemaElement, length)},
    [3] = {MEMBER_INTEGER, offsetof(SchemaElement, repetition)},
    [4] = {MEMBER_BYTES, offsetof(SchemaElement, name)},
    [5] = {MEMBER_INTEGER, offsetof(SchemaElement, child_count)},
    [6] = {MEMBER_INTEGER, offsetof(SchemaElement, converted)},
    [7] = {MEMBER_INTEGER, offsetof(SchemaElement, annotation.scale)},
    [8] = {MEMBER_INTEGER, offsetof(SchemaElement, annotation.precision)},
    [10] = {MEMBER_UNION, offsetof(SchemaElement, annotation.logical), logical_layout},
};

static const ThriftLayout statistics_layout = {
    [1] = {MEMBER_BYTES, offsetof(ColumnChunk, statistics.old_max)},
    [2] = {MEMBER_BYTES, offsetof(ColumnChunk, statistics.old_min)},
    [3] = {MEMBER_INTEGER, offsetof(ColumnChunk, statistics.null_count)},
    [5] = {MEMBER_BYTES, offsetof(ColumnChunk, statistics.max)},
    [6] = {MEMBER_BYTES, offsetof(ColumnChunk, statistics.min)},
    [9] = {MEMBER_INTEGER, offsetof(ColumnChunk, statistics.nan_count)},
};

static const ThriftLayout metadata_layout = {
    [4] = {MEMBER_INTEGER, offsetof(ColumnChunk, codec)},
    [5] = {MEMBER_INTEGER, offsetof(ColumnChunk, value_count)},
    [7] = {MEMBER_INTEGER, offsetof(ColumnChunk, size)},
    [9] = {MEMBER_INTEGER, offsetof(ColumnChunk, start)},
    [11] = {MEMBER_INTEGER, offsetof(ColumnChunk, dictionary_start)},
    [12] = {MEMBER_STRUCT, .members = statistics_layout},
};

static const ThriftLayout chunk_layout = {
    [1] = {MEMBER_BYTES, offsetof(ColumnChunk, other_file)},
    [3] = {MEMBER_STRUCT, .members = metadata_layout},
};

static const ThriftLayout row_group_layout = {
    [1] = {MEMBER_LIST, offsetof(RowGroup, chunks)},
    [3] = {MEMBER_INTEGER, offsetof(RowGroup, rows)},
};

bool fail_damaged(WeirError **error, const char *what)
{
    return weir_fail(error, "the Parquet file is damaged: %s", what);
}

static bool fail_encrypted(WeirError **error)
{
    return weir_fail(error, "the Parquet file is encrypted, and weir reads no encrypted files");
}

/* Grows the tail to the last `size` bytes of the file. */
static bool extend_tail(Footer *footer, WeirInput *input, size_t size, WeirError **error)
{
    WeirBuffer *tail = &footer->tail;
    if (size <= tail->size)
        return true;
    size_t more = size - tail->size;
    weir_buffer_reserve(tail, more);
    memmove(tail->data + more, tail->data, tail->size);
    tail->size = size;
    footer->tail_offset -= (int64_t)more;
    return weir_input_read_at(input, footer->tail_offset, tail->data, more, error);
}

bool footer_read(Footer *footer, WeirInput *input, WeirError **error)
{
    int64_t file_size = weir_input_info(input)->size;
    if (file_size < MARKER_SIZE + TRAILER_SIZE)
        return weir_fail(error, "%" G_GINT64_FORMAT " bytes are too few for a Parquet file",
                         file_size);
    footer->tail_offset = file_size;
    if (!extend_tail(footer, input, (size_t)MIN(file_size, TAIL_SIZE), error))
        return false;
    const char *trailer = footer->tail.data + footer->tail.size - TRAILER_SIZE;
    if (memcmp(trailer + 4, ENCRYPTED_MARKER, MARKER_SIZE) == 0)
        return fail_encrypted(error);
    if (memcmp(trailer + 4, MARKER, MARKER_SIZE) != 0)
        return weir_fail(error, "the file does not end with Parquet's " MARKER " marker: it is cut "
                                "short, still being written, or in another format (see --format)");
    size_t size = load32(trailer);
    footer->data_end = file_size - TRAILER_SIZE - (int64_t)size;
    if (footer->data_end < MARKER_SIZE)
        return fail_damaged(error, "its footer is larger than the file");
    if (!extend_tail(footer, input, size + TRAILER_SIZE, error))
        return false;
    ByteCursor bytes =
        cursor_over(footer->tail.data + (footer->data_end - footer->tail_offset), size);
    if (!thrift_read(&bytes, file_layout, footer) || !footer->row_groups.bytes.at)
        return fail_damaged(error, "its footer is malformed");
    return !footer->encryption || fail_encrypted(error);
}

void footer_clear(Footer *footer)
{
    weir_buffer_clear(&footer->tail);
}

static bool next_item(ThriftList *list, const ThriftLayout layout, void *into)
{
    if (!list->count)
        return false;
    list->count--;
    return thrift_read(&list->bytes, layout, into);
}

static bool starts_with(WeirText text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

bool footer_is_from_spark(const Footer *footer)
{
    static const ThriftLayout key_layout = {[1] = {MEMBER_BYTES}};
    ThriftList properties = footer->properties;
    for (WeirText key = {0}; next_item(&properties, key_layout, &key);)
        if (starts_with(key, "org.apache.spark."))
            return starts_with(footer->created_by, "parquet-mr");
    return false;
}

bool footer_next_element(ThriftList *schema, SchemaElement *element, WeirError **error)
{
    *element = (SchemaElement){.physical = ABSENT, .converted = ABSENT};
    if (!next_item(schema, element_layout, element) || !element->name.data ||
        (uint64_t)element->child_count > schema->count || (uint64_t)element->repetition > REPEATED)
        return fail_damaged(error, "its schema is malformed");
    Annotation stated = element->annotation;
    if (stated.logical == LOGICAL_NONE || stated.logical > LOGICAL_FLOAT16) {
        element->annotation = annotation_from_converted(element->converted);
        element->annotation.precision = stated.precision;
        element->annotation.scale = stated.scale;
    }
    return true;
}

static bool next_chunk(ThriftList *list, ColumnChunk *chunk, WeirError **error)
{
    *chunk = (ColumnChunk){
        .value_count = ABSENT,
        .statistics = {.null_count = ABSENT, .nan_count = ABSENT},
    };
    if (!next_item(list, chunk_layout, chunk) || chunk->value_count < 0)
        return fail_damaged(error, "a column's metadata is malformed");
    if (chunk->other_file.size)
        return weir_fail(error, "this is a summary of other Parquet files: read those instead");
    if (chunk->dictionary_start > 0 && chunk->dictionary_start < chunk->start)
        chunk->start = chunk->dictionary_start;
    return true;
}

bool footer_next_row_group(ThriftList *row_groups, int64_t *rows, ColumnChunk *chunks,
                           size_t chunk_count, WeirError **error)
{
    RowGroup group = {.rows = ABSENT};
    if (!next_item(row_groups, row_group_layout, &group) || group.rows < 0 ||
        group.chunks.count != chunk_count)
        return fail_damaged(error, "a row group does not match the schema");
    for (size_t i = 0; i < chunk_count; i++)
        if (!next_chunk(&group.chunks, &chunks[i], error))
            return false;
    *rows = chunk_count ? group.rows : 0;
    return true;
}

int64_t footer_next_order(ThriftList *orders)
{
    if (!orders->count)
        return 0;
    orders->count--;
    return thrift_read_choice(&orders->bytes);
}
