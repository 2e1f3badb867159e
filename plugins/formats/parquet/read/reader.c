/* The reader: a split for each row group that the hints leave. */
#include "../parquet.h"
#include "int96.h"
#include "pruning.h"

typedef struct {
    WeirContext *context;
    Scan scan;
    WeirSchema *schema; /* of the whole file */
    const WeirHints *hints;
    ThriftList row_groups;
    int64_t rows_passed;
} Reader;

static void close_reader(void *self)
{
    Reader *reader = self;
    weir_schema_unref(reader->schema);
    weir_schema_unref(reader->scan.schema);
    g_free(reader->scan.nodes);
    tree_clear(&reader->scan.tree);
    footer_clear(&reader->scan.footer);
    g_free(reader);
}

static void take_hints(void *self, const WeirHints *hints)
{
    Reader *reader = self;
    Scan *scan = &reader->scan;
    weir_schema_unref(scan->schema);
    scan->schema = weir_hints_select(hints, reader->schema);
    for (size_t i = 0; i < scan->schema->count; i++) {
        ptrdiff_t index = weir_schema_find(reader->schema, scan->schema->fields[i].name);
        scan->nodes[i] = &scan->tree.root.children[index];
    }
    reader->hints = hints;
}

static void *open_reader(const WeirSourceRequest *request, WeirError **error)
{
    static const WeirHints everything = {.limit = -1};
    Reader *reader = g_new0(Reader, 1);
    Scan *scan = &reader->scan;
    reader->context = request->context;
    scan->input = request->input;
    if (!footer_read(&scan->footer, scan->input, error) ||
        !tree_read(&scan->tree, &scan->footer, error) ||
        !int96_choose_types(scan, request->context, error)) {
        close_reader(reader);
        return NULL;
    }
    const WeirField *root = &scan->tree.root_field;
    reader->schema = weir_schema_new(root->children, root->child_count);
    reader->row_groups = scan->footer.row_groups;
    scan->nodes = g_new(const Node *, root->child_count);
    take_hints(reader, &everything);
    return reader;
}

static const WeirSchema *get_schema(void *self)
{
    return ((Reader *)self)->schema;
}

/* Checked for columns that are not read too, since a count takes the footer's word. */
static bool check_counts(const Reader *reader, const ColumnChunk *chunks, int64_t rows,
                         WeirError **error)
{
    const Tree *tree = &reader->scan.tree;
    for (size_t i = 0; i < tree->leaves->len; i++) {
        int64_t values = chunks[i].value_count;
        if (values < rows || (values > rows && !tree_leaf(tree, i)->max_repetition))
            return fail_damaged(error, "a row group and its columns differ in their counts");
    }
    return rows < INT64_MAX - reader->rows_passed ||
           fail_damaged(error, "it declares too many rows");
}

static bool may_pass(const Reader *reader, const ColumnChunk *chunks)
{
    const Tree *tree = &reader->scan.tree;
    for (size_t i = 0; i < reader->hints->predicate_count; i++) {
        const WeirPredicate *predicate = &reader->hints->predicates[i];
        ptrdiff_t index = weir_schema_find(reader->schema, predicate->field->name);
        const Node *node = index < 0 ? NULL : &tree->root.children[index];
        if (node && node->field->type != WEIR_JSON &&
            weir_field_same_type(node->field, predicate->field) &&
            !chunk_may_pass(&chunks[node->first_leaf], tree_leaf(tree, node->first_leaf),
                            predicate))
            return false;
    }
    return true;
}

static WeirStep next_split(void *self, void **split, WeirError **error)
{
    Reader *reader = self;
    const WeirHints *hints = reader->hints;
    int64_t limit = hints->limit < 0 || hints->predicate_count ? INT64_MAX : hints->limit;
    size_t leaves = reader->scan.tree.leaves->len;
    g_autofree ColumnChunk *chunks = g_new(ColumnChunk, leaves);
    while (reader->row_groups.count && reader->rows_passed < limit) {
        int64_t rows;
        if (!footer_next_row_group(&reader->row_groups, &rows, chunks, leaves, error) ||
            !check_counts(reader, chunks, rows, error))
            return WEIR_FAILED;
        int64_t before = reader->rows_passed;
        reader->rows_passed += rows;
        if (rows && may_pass(reader, chunks)) {
            *split = row_group_new(&reader->scan, g_steal_pointer(&chunks), before + 1, rows,
                                   MIN(rows, limit - before));
            return WEIR_MORE;
        }
        if (rows)
            weir_count(reader->context, "row_groups_skipped", 1);
    }
    return WEIR_DONE;
}

static WeirStep read_split(G_GNUC_UNUSED void *self, void *split, WeirBatch **batch,
                           WeirError **error)
{
    return row_group_read(split, batch, error);
}

static void free_split(G_GNUC_UNUSED void *self, void *split)
{
    row_group_free(split);
}

const WeirSourceClass parquet_reader = {
    .size = sizeof parquet_reader,
    .open = open_reader,
    .schema = get_schema,
    .hint = take_hints,
    .next_split = next_split,
    .read = read_split,
    .free_split = free_split,
    .close = close_reader,
};
