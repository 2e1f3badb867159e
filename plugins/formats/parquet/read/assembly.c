#include "assembly.h"

/* Counts the next entry as the start of a row, with nothing in it. */
#define PAST_THE_END 0

typedef struct {
    ChunkReader *reader;
    Entries entries;
    size_t entry;
    size_t value;
} LeafCursor;

struct Assembly {
    const Node *node;
    WeirBuffer *out;
    size_t room;
    WeirError **error;
    bool started;
    LeafCursor cursors[]; /* each at its next entry, unless its chunk has ended */
};

static bool append_node(Assembly *assembly, const Node *node);

Assembly *assembly_new(const Node *node, ChunkReader *readers)
{
    Assembly *assembly = g_malloc0(sizeof *assembly + node->leaf_count * sizeof(LeafCursor));
    assembly->node = node;
    for (size_t i = 0; i < node->leaf_count; i++)
        assembly->cursors[i].reader = &readers[i];
    return assembly;
}

void assembly_free(Assembly *assembly)
{
    for (size_t i = 0; i < assembly->node->leaf_count; i++)
        weir_column_unref(assembly->cursors[i].entries.values);
    g_free(assembly);
}

static bool fail_mismatch(Assembly *assembly)
{
    return fail_damaged(assembly->error, "the parts of a nested value do not agree");
}

static LeafCursor *first_cursor(Assembly *assembly, const Node *node)
{
    return &assembly->cursors[node->first_leaf - assembly->node->first_leaf];
}

static uint32_t next_repetition(const LeafCursor *cursor)
{
    return cursor->entries.count ? cursor->entries.repetitions[cursor->entry] : PAST_THE_END;
}

static bool refill(Assembly *assembly, LeafCursor *cursor)
{
    cursor->entry = cursor->value = 0;
    return chunk_read_entries(cursor->reader, &cursor->entries, assembly->room, assembly->error);
}

static bool advance(Assembly *assembly, LeafCursor *cursor)
{
    return ++cursor->entry < cursor->entries.count || refill(assembly, cursor);
}

static inline void put(Assembly *assembly, const char *text)
{
    WeirBuffer *out = assembly->out;
    size_t size = strlen(text);
    if (out->capacity - out->size < size)
        weir_buffer_reserve(out, size);
    memcpy(out->data + out->size, text, size);
    out->size += size;
}

/* A NULL or empty value has one entry in each of its leaves, at the same level. */
static bool append_absent(Assembly *assembly, const Node *node, const char *text)
{
    LeafCursor *cursors = first_cursor(assembly, node);
    uint32_t level = cursors->entries.definitions[cursors->entry];
    for (LeafCursor *cursor = cursors; cursor < cursors + node->leaf_count; cursor++) {
        if (!cursor->entries.count || cursor->entries.definitions[cursor->entry] != level)
            return fail_mismatch(assembly);
        if (!advance(assembly, cursor))
            return false;
    }
    put(assembly, text);
    return true;
}

static bool append_leaf(Assembly *assembly, const Node *node, LeafCursor *cursor)
{
    const WeirColumn *values = cursor->entries.values;
    size_t index = cursor->value++;
    if (values->type != WEIR_JSON)
        weir_json_append_value(assembly->out, node->field, values, index);
    else if (!weir_json_append_compact(assembly->out, weir_column_text(values, index)))
        return weir_fail(assembly->error, "a value of \"%s\" is not valid JSON", node->field->name);
    return advance(assembly, cursor);
}

static bool append_struct(Assembly *assembly, const Node *node)
{
    for (size_t i = 0; i < node->field->child_count; i++) {
        const Node *child = &node->children[i];
        put(assembly, i ? "," : "{");
        weir_buffer_append(assembly->out, child->key.data, child->key.size);
        if (!append_node(assembly, child))
            return false;
    }
    put(assembly, "}");
    return true;
}

static bool append_pair(Assembly *assembly, const Node *map, bool as_member)
{
    put(assembly, as_member ? "" : "{\"key\":");
    size_t key_start = assembly->out->size;
    if (!append_node(assembly, &map->children[0]))
        return false;
    if (as_member && assembly->out->data[key_start] != '"')
        return fail_damaged(assembly->error, "a map has a NULL key");
    put(assembly, as_member ? ":" : ",\"value\":");
    if (!append_node(assembly, &map->children[1]))
        return false;
    put(assembly, as_member ? "" : "}");
    return true;
}

static bool is_too_large(Assembly *assembly)
{
    if (assembly->out->size <= INT32_MAX)
        return false;
    weir_fail(assembly->error, "a nested value takes more than 2 GiB as JSON");
    return true;
}

static bool append_items(Assembly *assembly, const Node *node, const LeafCursor *cursor)
{
    bool map = node->field->shape == WEIR_SHAPE_MAP;
    bool object = map && node->children[0].field->type == WEIR_TEXT;
    if (cursor->entries.definitions[cursor->entry] == node->definition)
        return append_absent(assembly, node, object ? "{}" : "[]");
    put(assembly, object ? "{" : "[");
    do {
        bool appended =
            map ? append_pair(assembly, node, object) : append_node(assembly, node->children);
        if (!appended || is_too_large(assembly))
            return false;
        put(assembly, ",");
    } while (next_repetition(cursor) == node->repetition);
    assembly->out->data[assembly->out->size - 1] = object ? '}' : ']';
    return true;
}

static bool append_node(Assembly *assembly, const Node *node)
{
    LeafCursor *cursor = first_cursor(assembly, node);
    if (!cursor->entries.count)
        return fail_mismatch(assembly);
    if (cursor->entries.definitions[cursor->entry] < node->definition)
        return append_absent(assembly, node, "null");
    switch (node->field->shape) {
    case WEIR_SHAPE_ANY:
        return append_leaf(assembly, node, cursor);
    case WEIR_SHAPE_STRUCT:
        return append_struct(assembly, node);
    default:
        return append_items(assembly, node, cursor);
    }
}

static bool append_row(Assembly *assembly, WeirColumn *column)
{
    for (size_t i = 0; i < assembly->node->leaf_count; i++)
        if (next_repetition(&assembly->cursors[i]))
            return fail_mismatch(assembly);
    size_t start = column->data.size;
    if (!append_node(assembly, assembly->node) || is_too_large(assembly))
        return false;
    if (column->data.data[start] != 'n') {
        weir_column_end_value(column);
        return true;
    }
    column->data.size = start;
    weir_column_append_null(column);
    return true;
}

WeirColumn *assembly_read_rows(Assembly *assembly, size_t rows, size_t room, WeirError **error)
{
    g_autoptr(WeirColumn) column = weir_column_new(WEIR_JSON, rows);
    weir_buffer_reserve(&column->data, rows);
    assembly->out = &column->data;
    assembly->room = room;
    assembly->error = error;
    for (size_t i = 0; !assembly->started && i < assembly->node->leaf_count; i++)
        if (!refill(assembly, &assembly->cursors[i]))
            return NULL;
    assembly->started = true;
    while (column->length < rows && column->data.size < room)
        if (!append_row(assembly, column))
            return NULL;
    return g_steal_pointer(&column);
}

bool assembly_finish(Assembly *assembly, WeirError **error)
{
    for (size_t i = 0; i < assembly->node->leaf_count; i++)
        if (assembly->cursors[i].entries.count)
            return fail_damaged(error, "a column has more rows than its row group");
    return true;
}
