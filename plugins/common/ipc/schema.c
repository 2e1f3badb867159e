/* A schema message to the C data interface's structs. */
#include "decoder.h"

#include <string.h>

/* Tables may share children and strings, so a small message could describe a vast schema. */
#define MAX_EXPANSION 64
#define FIELD_COST 1024

typedef struct {
    Decoder *decoder;
    int64_t budget;
    WeirError **error;
} Parser;

static const struct {
    const char *format; /* NULL where the type's table decides */
    size_t buffer_count;
} types[TYPE_COUNT] = {
    [TYPE_NULL] = {"n", 0},          [TYPE_INT] = {NULL, 2},
    [TYPE_FLOAT] = {NULL, 2},        [TYPE_BINARY] = {"z", 3},
    [TYPE_UTF8] = {"u", 3},          [TYPE_BOOL] = {"b", 2},
    [TYPE_DECIMAL] = {NULL, 2},      [TYPE_DATE] = {NULL, 2},
    [TYPE_TIME] = {NULL, 2},         [TYPE_TIMESTAMP] = {NULL, 2},
    [TYPE_INTERVAL] = {NULL, 2},     [TYPE_LIST] = {"+l", 2},
    [TYPE_STRUCT] = {"+s", 1},       [TYPE_UNION] = {NULL, 1},
    [TYPE_FIXED_BINARY] = {NULL, 2}, [TYPE_FIXED_LIST] = {NULL, 1},
    [TYPE_MAP] = {"+m", 2},          [TYPE_DURATION] = {NULL, 2},
    [TYPE_LARGE_BINARY] = {"Z", 3},  [TYPE_LARGE_UTF8] = {"U", 3},
    [TYPE_LARGE_LIST] = {"+L", 2},   [TYPE_RUNS] = {"+r", 0},
    [TYPE_BINARY_VIEW] = {"vz", 2},  [TYPE_UTF8_VIEW] = {"vu", 2},
    [TYPE_LIST_VIEW] = {"+vl", 3},   [TYPE_LARGE_LIST_VIEW] = {"+vL", 3},
};

/* The importer refuses the question mark. */
static char letter(const char *letters, int64_t index)
{
    return (char)((uint64_t)index < strlen(letters) ? letters[index] : '?');
}

static char *integer_format(FlatTable type)
{
    int64_t bits = flat_integer(type, 0, 4, 0);
    int64_t index = -1;
    for (int64_t size = 0; size < 4; size++) {
        if (bits == 8 << size)
            index = 2 * size + (flat_integer(type, 1, 1, 0) != 0);
    }
    return g_strdup_printf("%c", letter(IPC_INTEGER_LETTERS, index));
}

static char *union_format(FlatTable type, size_t child_count)
{
    GString *format = g_string_new(flat_integer(type, 0, 2, 0) ? "+ud:" : "+us:");
    FlatVector tags = flat_vector(type, 1, sizeof(int32_t));
    for (size_t i = 0; i < child_count; i++) {
        int32_t tag = (int32_t)i;
        if (tags.count)
            flat_item(tags, i, &tag, sizeof tag);
        g_string_append_printf(format, i ? ",%d" : "%d", tag);
    }
    return g_string_free(format, FALSE);
}

static char *time_format(FlatTable type)
{
    int64_t unit = flat_integer(type, 0, 2, 1);
    bool consistent = flat_integer(type, 1, 4, 32) == (unit < 2 ? 32 : 64);
    return g_strdup_printf("tt%c", letter(IPC_UNIT_LETTERS, consistent ? unit : -1));
}

static char *format_of(IpcType kind, FlatTable type, size_t child_count)
{
    switch (kind) {
    case TYPE_INT:
        return integer_format(type);
    case TYPE_FLOAT:
        return g_strdup_printf("%c", letter(IPC_FLOAT_LETTERS, flat_integer(type, 0, 2, 0)));
    case TYPE_DECIMAL:
        return g_strdup_printf("d:%d,%d,%d", (int)flat_integer(type, 0, 4, 0),
                               (int)flat_integer(type, 1, 4, 0),
                               (int)flat_integer(type, 2, 4, 128));
    case TYPE_DATE:
        return g_strdup_printf("td%c", letter("Dm", flat_integer(type, 0, 2, 1)));
    case TYPE_TIME:
        return time_format(type);
    case TYPE_TIMESTAMP:
        return g_strdup_printf("ts%c:%s", letter(IPC_UNIT_LETTERS, flat_integer(type, 0, 2, 0)),
                               flat_string(type, 1).size ? "UTC" : "");
    case TYPE_INTERVAL:
        return g_strdup_printf("ti%c", letter("MDn", flat_integer(type, 0, 2, 0)));
    case TYPE_DURATION:
        return g_strdup_printf("tD%c", letter(IPC_UNIT_LETTERS, flat_integer(type, 0, 2, 1)));
    case TYPE_UNION:
        return union_format(type, child_count);
    case TYPE_FIXED_BINARY:
        return g_strdup_printf("w:%d", (int)flat_integer(type, 0, 4, 0));
    case TYPE_FIXED_LIST:
        return g_strdup_printf("+w:%d", (int)flat_integer(type, 0, 4, 0));
    default:
        return g_strdup(types[kind].format);
    }
}

/* Of all the metadata, only the name of an extension type matters to the importer. */
static const char *extension_of(Parser *parser, FlatTable field)
{
    FlatVector pairs = flat_vector(field, FIELD_METADATA, FLAT_REFERENCE);
    parser->budget -= (int64_t)pairs.count;
    for (size_t i = 0; i < pairs.count; i++) {
        WeirText key = flat_string(flat_table_at(pairs, i), PAIR_KEY);
        WeirText name = flat_string(flat_table_at(pairs, i), PAIR_VALUE);
        if (key.size != strlen(IPC_EXTENSION_KEY) ||
            memcmp(key.data, IPC_EXTENSION_KEY, key.size) != 0)
            continue;
        parser->budget -= (int64_t)name.size;
        int32_t head[] = {1, (int32_t)key.size};
        int32_t size = (int32_t)name.size;
        char *metadata = g_malloc(sizeof head + key.size + sizeof size + name.size);
        char *end = mempcpy(mempcpy(metadata, head, sizeof head), key.data, key.size);
        memcpy(mempcpy(end, &size, sizeof size), name.data, name.size);
        return ipc_keep(parser->decoder->memory, metadata);
    }
    return NULL;
}

static void start_table(IpcTable *table)
{
    table->root = (IpcField){{.format = "+s"}, TYPE_STRUCT};
}

/* Fields may share a dictionary, provided that they agree on its type. */
static DictionarySlot *claim_slot(Parser *parser, int64_t id, IpcField *values)
{
    Decoder *decoder = parser->decoder;
    DictionarySlot *slot = ipc_keep(decoder->memory, g_new0(DictionarySlot, 1));
    start_table(&slot->table);
    struct ArrowSchema *root = &slot->table.root.schema;
    root->n_children = 1;
    root->children = ipc_keep(decoder->memory, g_new(struct ArrowSchema *, 1));
    root->children[0] = &values->schema;
    WeirArrowImporter *importer = weir_arrow_importer_new(root, parser->error);
    if (!importer)
        return NULL;
    DictionarySlot *shared = g_hash_table_lookup(decoder->slots, &id);
    if (!shared) {
        slot->id = id;
        slot->table.importer = importer;
        slot->current = dictionary_new();
        g_hash_table_insert(decoder->slots, &slot->id, slot);
        return slot;
    }
    bool same = weir_field_same_type(weir_arrow_importer_schema(importer)->fields,
                                     weir_arrow_importer_schema(shared->table.importer)->fields);
    weir_arrow_importer_free(importer);
    return same || ipc_fail_metadata(parser->error) ? shared : NULL;
}

/* The field so far describes the values: it moves down, and the indices take its place. */
static bool apply_encoding(Parser *parser, IpcField *field, FlatTable encoding)
{
    GPtrArray *memory = parser->decoder->memory;
    IpcField *values = ipc_keep(memory, g_memdup2(field, sizeof *field));
    FlatTable index = flat_table(encoding, ENCODING_INDEX_TYPE);
    *field = (IpcField){
        {index.position ? ipc_keep(memory, integer_format(index)) : "i", values->schema.name,
         .flags = values->schema.flags, .dictionary = &values->schema},
        TYPE_INT,
        types[TYPE_INT].buffer_count,
        claim_slot(parser, flat_integer(encoding, ENCODING_ID, 8, 0), values),
    };
    return field->slot;
}

static bool parse_children(Parser *parser, IpcField *parent, FlatVector children, int depth);

static bool parse_field(Parser *parser, IpcField *field, FlatTable table, int depth)
{
    GPtrArray *memory = parser->decoder->memory;
    WeirText name = flat_string(table, FIELD_NAME);
    parser->budget -= (int64_t)name.size;
    if (parser->budget < 0 || table.flat->damaged)
        return ipc_fail_metadata(parser->error);
    field->schema.name = ipc_keep(memory, g_strndup(name.data, name.size));
    int64_t kind = flat_integer(table, FIELD_TYPE_TYPE, 1, 0);
    if (kind < TYPE_NULL || kind >= TYPE_COUNT)
        return weir_fail(parser->error, "a field has the unknown Arrow type number %d", (int)kind);
    FlatVector children = flat_vector(table, FIELD_CHILDREN, FLAT_REFERENCE);
    if (!parse_children(parser, field, children, depth + 1))
        return false;
    field->type = (IpcType)kind;
    field->schema.format =
        ipc_keep(memory, format_of(field->type, flat_table(table, FIELD_TYPE), children.count));
    field->schema.metadata = extension_of(parser, table);
    field->schema.flags = flat_integer(table, FIELD_NULLABLE, 1, 0) ? ARROW_FLAG_NULLABLE : 0;
    field->buffer_count = types[kind].buffer_count + g_str_has_prefix(field->schema.format, "+ud");
    FlatTable encoding = flat_table(table, FIELD_DICTIONARY);
    return !encoding.position || apply_encoding(parser, field, encoding);
}

static bool parse_children(Parser *parser, IpcField *parent, FlatVector children, int depth)
{
    if (depth > WEIR_MAX_NESTING)
        return weir_fail(parser->error, "types are nested more than %d deep", WEIR_MAX_NESTING);
    parser->budget -= (int64_t)children.count * FIELD_COST;
    if (parser->budget < 0)
        return ipc_fail_metadata(parser->error);
    GPtrArray *memory = parser->decoder->memory;
    IpcField *fields = ipc_keep(memory, g_new0(IpcField, children.count));
    parent->schema.n_children = (int64_t)children.count;
    parent->schema.children = ipc_keep(memory, g_new(struct ArrowSchema *, children.count));
    for (size_t i = 0; i < children.count; i++) {
        parent->schema.children[i] = &fields[i].schema;
        if (!parse_field(parser, &fields[i], flat_table_at(children, i), depth))
            return false;
    }
    return true;
}

bool decoder_take_schema(Decoder *decoder, FlatTable schema, WeirError **error)
{
    Parser parser = {decoder, (int64_t)schema.flat->bytes.size * MAX_EXPANSION, error};
    IpcTable *table = &decoder->table;
    start_table(table);
    decoder->access.swap_bytes = flat_integer(schema, SCHEMA_ENDIANNESS, 2, 0) != 0;
    if (!parse_children(&parser, &table->root, flat_vector(schema, SCHEMA_FIELDS, FLAT_REFERENCE),
                        0))
        return false;
    if (schema.flat->damaged || !schema.position)
        return ipc_fail_metadata(error);
    table->importer = weir_arrow_importer_new(&table->root.schema, error);
    return table->importer;
}
