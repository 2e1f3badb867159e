#include "int96.h"

#include "chunk_reader.h"

#define READ_AHEAD ((size_t)4 << 20)

typedef struct {
    bool not_micros;
    bool not_nanos;
} Misfits;

static void note_misfits(Misfits *misfits, const WeirColumn *stored)
{
    for (size_t i = 0; i < stored->length; i++) {
        WeirInt128 nanos = int96_nanoseconds((const uint8_t *)weir_column_text(stored, i).data);
        WeirInt128 micros = nanos / 1000;
        misfits->not_nanos |= nanos != (int64_t)nanos;
        misfits->not_micros |= micros != (int64_t)micros || micros * 1000 != nanos;
    }
}

static bool survey_chunk(const Scan *scan, const Leaf *leaf, const ColumnChunk *chunk,
                         Misfits *misfits, WeirError **error)
{
    Leaf as_bytes = *leaf;
    as_bytes.field = &(WeirField){.type = WEIR_BINARY};
    as_bytes.conversion = CONVERT_FIXED_BYTES;
    ChunkReader reader;
    chunk_reader_init(&reader, &as_bytes, chunk);
    ChunkSource source = {scan->input, &scan->footer};
    Entries entries = {0};
    bool read =
        chunk_bytes_start(&source, &(ChunkBytes *){&reader.pages.bytes}, 1, READ_AHEAD, error);
    while (read && reader.left && (read = chunk_read_entries(&reader, &entries, READ_AHEAD, error)))
        note_misfits(misfits, entries.values);
    weir_column_unref(entries.values);
    chunk_reader_clear(&reader);
    chunk_source_clear(&source);
    return read;
}

static bool has_int96(const Tree *tree)
{
    for (size_t i = 0; i < tree->leaves->len; i++)
        if (tree_leaf(tree, i)->physical == PHYSICAL_INT96)
            return true;
    return false;
}

bool int96_choose_types(Scan *scan, WeirContext *context, WeirError **error)
{
    if (!has_int96(&scan->tree) || footer_is_from_spark(&scan->footer))
        return true;
    size_t count = scan->tree.leaves->len;
    g_autofree ColumnChunk *chunks = g_new(ColumnChunk, count);
    g_autofree Misfits *misfits = g_new0(Misfits, count);
    for (ThriftList groups = scan->footer.row_groups; groups.count;) {
        int64_t rows;
        if (!weir_keep_going(context, error) ||
            !footer_next_row_group(&groups, &rows, chunks, count, error))
            return false;
        for (size_t i = 0; rows && i < count; i++) {
            const Leaf *leaf = tree_leaf(&scan->tree, i);
            if (leaf->physical == PHYSICAL_INT96 &&
                !survey_chunk(scan, leaf, &chunks[i], &misfits[i], error))
                return false;
        }
    }
    for (size_t i = 0; i < count; i++) {
        WeirField *field = tree_leaf(&scan->tree, i)->field;
        if (misfits[i].not_micros) {
            field->type = misfits[i].not_nanos ? WEIR_TEXT : WEIR_TIMESTAMP;
            field->unit = misfits[i].not_nanos ? WEIR_SECONDS : WEIR_NANOS;
        }
    }
    return true;
}
