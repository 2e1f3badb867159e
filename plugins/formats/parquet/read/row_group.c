#include "row_group.h"

#include "assembly.h"

#define BATCH_BYTES ((size_t)256 << 10)
#define FEWEST_ROWS 256
#define MOST_ROWS 16384
/* Rows far larger than those before them end a batch early, at about this size. */
#define LARGEST_BATCH ((size_t)4 << 20)
#define LEAST_COLUMN_ROOM ((size_t)32 << 10)
#define LOCAL_READ_AHEAD ((size_t)256 << 10)
#define REMOTE_READ_AHEAD ((size_t)16 << 20)

typedef struct {
    ChunkReader *chunk;  /* of its first leaf */
    Assembly *assembly;  /* if it is nested */
    WeirColumn *decoded; /* rows that are read, and from `taken` on are in no batch yet */
    size_t taken;
} FieldReader;

struct RowGroupReader {
    const Scan *scan;
    ColumnChunk *chunks;
    int64_t next_row;
    int64_t left;
    double share; /* of the group's rows that are wanted */
    size_t batch_rows;
    ChunkSource source;
    ChunkReader *readers; /* for the leaves of the wanted fields */
    size_t reader_count;
    FieldReader *fields; /* NULL until the first read */
};

RowGroupReader *row_group_new(const Scan *scan, ColumnChunk *chunks, int64_t first_row,
                              int64_t rows, int64_t wanted)
{
    RowGroupReader *group = g_new(RowGroupReader, 1);
    *group = (RowGroupReader){
        .scan = scan,
        .chunks = chunks,
        .next_row = first_row,
        .left = wanted,
        .share = (double)wanted / (double)rows,
        .batch_rows = VALUES_STEP,
        .source = {scan->input, &scan->footer},
    };
    return group;
}

void row_group_free(RowGroupReader *group)
{
    for (size_t i = 0; group->fields && i < group->scan->schema->count; i++) {
        g_clear_pointer(&group->fields[i].assembly, assembly_free);
        weir_column_unref(group->fields[i].decoded);
    }
    for (size_t i = 0; i < group->reader_count; i++)
        chunk_reader_clear(&group->readers[i]);
    chunk_source_clear(&group->source);
    g_free(group->fields);
    g_free(group->readers);
    g_free(group->chunks);
    g_free(group);
}

static bool start(RowGroupReader *group, WeirError **error)
{
    const Scan *scan = group->scan;
    size_t leaves = 0;
    for (size_t i = 0; i < scan->schema->count; i++)
        leaves += scan->nodes[i]->leaf_count;
    group->readers = g_new(ChunkReader, leaves);
    group->fields = g_new0(FieldReader, scan->schema->count + 1);
    g_autofree ChunkBytes **chunks = g_new(ChunkBytes *, leaves);
    for (size_t i = 0; i < scan->schema->count; i++) {
        const Node *node = scan->nodes[i];
        FieldReader *field = &group->fields[i];
        field->chunk = &group->readers[group->reader_count];
        if (node->field->shape != WEIR_SHAPE_ANY)
            field->assembly = assembly_new(node, field->chunk);
        for (size_t leaf = node->first_leaf; leaf < node->first_leaf + node->leaf_count; leaf++) {
            ChunkReader *reader = &group->readers[group->reader_count];
            chunk_reader_init(reader, tree_leaf(&scan->tree, leaf), &group->chunks[leaf]);
            chunks[group->reader_count++] = &reader->pages.bytes;
        }
    }
    size_t budget = LOCAL_READ_AHEAD;
    if (!weir_input_info(scan->input)->cheap)
        budget += (size_t)(group->share * REMOTE_READ_AHEAD);
    return chunk_bytes_start(&group->source, chunks, leaves, budget, error);
}

static bool decode(RowGroupReader *group, size_t index, size_t rows, WeirError **error)
{
    const WeirSchema *schema = group->scan->schema;
    FieldReader *field = &group->fields[index];
    size_t room = MAX(LARGEST_BATCH / schema->count, LEAST_COLUMN_ROOM);
    field->taken = 0;
    field->decoded = field->assembly ? assembly_read_rows(field->assembly, rows, room, error)
                                     : chunk_read_rows(field->chunk, rows, room, error);
    if (!field->decoded)
        g_prefix_error(error, "column \"%s\", from row %" G_GINT64_FORMAT ": ",
                       schema->fields[index].name, group->next_row);
    return field->decoded != NULL;
}

/* Has every field decode rows, and lowers `rows` to what all of them have. */
static bool decode_all(RowGroupReader *group, size_t *rows, WeirError **error)
{
    size_t count = group->scan->schema->count;
    for (FieldReader *field = group->fields; field < group->fields + count; field++)
        if (field->decoded)
            *rows = MIN(*rows, field->decoded->length - field->taken);
    for (size_t i = 0; i < count; i++) {
        FieldReader *field = &group->fields[i];
        if (!field->decoded && !decode(group, i, *rows, error))
            return false;
        *rows = MIN(*rows, field->decoded->length - field->taken);
    }
    return true;
}

static WeirColumn *take_rows(FieldReader *field, size_t rows)
{
    if (rows == field->decoded->length)
        return g_steal_pointer(&field->decoded);
    WeirColumn *column = weir_column_new(field->decoded->type, rows);
    weir_column_append_rows(column, field->decoded, field->taken, rows);
    field->taken += rows;
    if (field->taken == field->decoded->length)
        g_clear_pointer(&field->decoded, weir_column_unref);
    return column;
}

static bool needs_mending(const FieldReader *field, const WeirColumn *column)
{
    if (column->type == WEIR_JSON)
        return !field->assembly || !weir_column_is_utf8(column);
    return column->type == WEIR_TEXT && field->chunk->decoder.doubtful &&
           !weir_column_is_utf8(column);
}

static WeirBatch *take_batch(RowGroupReader *group, size_t rows)
{
    WeirBatch *batch = weir_batch_new(group->scan->schema, rows);
    batch->first_row = group->next_row;
    size_t bytes = 0;
    bool mend = false;
    for (size_t i = 0; i < batch->schema->count; i++) {
        WeirColumn *column = batch->columns[i] = take_rows(&group->fields[i], rows);
        bytes += rows * weir_type_width(column->type) + column->data.size;
        mend = mend || needs_mending(&group->fields[i], column);
    }
    size_t fitting = BATCH_BYTES / (bytes / rows + 1);
    group->batch_rows = CLAMP(fitting / FEWEST_ROWS * FEWEST_ROWS, FEWEST_ROWS, MOST_ROWS);
    if (mend)
        weir_batch_mend_text(&batch);
    return batch;
}

WeirStep row_group_read(RowGroupReader *group, WeirBatch **batch, WeirError **error)
{
    size_t rows = (size_t)MIN(group->left, (int64_t)group->batch_rows);
    if ((!group->fields && !start(group, error)) || !decode_all(group, &rows, error))
        return WEIR_FAILED;
    group->left -= (int64_t)rows;
    for (size_t i = 0; !group->left && group->share == 1 && i < group->scan->schema->count; i++)
        if (group->fields[i].assembly && !assembly_finish(group->fields[i].assembly, error))
            return WEIR_FAILED;
    *batch = take_batch(group, rows);
    group->next_row += (int64_t)rows;
    return group->left ? WEIR_MORE : WEIR_DONE;
}
