/* Arrow's format strings to layouts and fields. */
#include "arrow_import.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *format;
    ArrowLayout layout;
    size_t width;
    WeirField field;
} formats[] = {
    {"n", ARROW_NULLS, 0, {.type = WEIR_TEXT}},
    {"b", ARROW_BITS, 0, {.type = WEIR_BOOL}},
    {"c", ARROW_PLAIN, 1, {.type = WEIR_INT8}},
    {"s", ARROW_PLAIN, 2, {.type = WEIR_INT16}},
    {"i", ARROW_PLAIN, 4, {.type = WEIR_INT32}},
    {"l", ARROW_PLAIN, 8, {.type = WEIR_INT64}},
    {"C", ARROW_PLAIN, 1, {.type = WEIR_UINT8}},
    {"S", ARROW_PLAIN, 2, {.type = WEIR_UINT16}},
    {"I", ARROW_PLAIN, 4, {.type = WEIR_UINT32}},
    {"L", ARROW_PLAIN, 8, {.type = WEIR_UINT64}},
    {"e", ARROW_HALF, 2, {.type = WEIR_FLOAT32}},
    {"f", ARROW_PLAIN, 4, {.type = WEIR_FLOAT32}},
    {"g", ARROW_PLAIN, 8, {.type = WEIR_FLOAT64}},
    {"u", ARROW_BYTES, 4, {.type = WEIR_TEXT}},
    {"U", ARROW_BYTES, 8, {.type = WEIR_TEXT}},
    {"vu", ARROW_VIEWS, 16, {.type = WEIR_TEXT}},
    {"z", ARROW_BYTES, 4, {.type = WEIR_BINARY}},
    {"Z", ARROW_BYTES, 8, {.type = WEIR_BINARY}},
    {"vz", ARROW_VIEWS, 16, {.type = WEIR_BINARY}},
    {"w:", ARROW_FIXED_BYTES, 0, {.type = WEIR_BINARY}},
    {"d:", ARROW_DECIMAL, 16, {.type = WEIR_DECIMAL}},
    {"tdD", ARROW_PLAIN, 4, {.type = WEIR_DATE}},
    {"tdm", ARROW_DATE_MILLIS, 8, {.type = WEIR_DATE}},
    {"tts", ARROW_TIME, 4, {.type = WEIR_TIME, .unit = WEIR_SECONDS}},
    {"ttm", ARROW_TIME, 4, {.type = WEIR_TIME, .unit = WEIR_MILLIS}},
    {"ttu", ARROW_TIME, 8, {.type = WEIR_TIME, .unit = WEIR_MICROS}},
    {"ttn", ARROW_TIME, 8, {.type = WEIR_TIME, .unit = WEIR_NANOS}},
    {"tss:", ARROW_PLAIN, 8, {.type = WEIR_TIMESTAMP, .unit = WEIR_SECONDS}},
    {"tsm:", ARROW_PLAIN, 8, {.type = WEIR_TIMESTAMP, .unit = WEIR_MILLIS}},
    {"tsu:", ARROW_PLAIN, 8, {.type = WEIR_TIMESTAMP, .unit = WEIR_MICROS}},
    {"tsn:", ARROW_PLAIN, 8, {.type = WEIR_TIMESTAMP, .unit = WEIR_NANOS}},
    {"tDs", ARROW_PLAIN, 8, {.type = WEIR_INT64, .native = "arrow:duration[s]"}},
    {"tDm", ARROW_PLAIN, 8, {.type = WEIR_INT64, .native = "arrow:duration[ms]"}},
    {"tDu", ARROW_PLAIN, 8, {.type = WEIR_INT64, .native = "arrow:duration[us]"}},
    {"tDn", ARROW_PLAIN, 8, {.type = WEIR_INT64, .native = "arrow:duration[ns]"}},
    {"tiM", ARROW_INTERVAL, 4, {.type = WEIR_TEXT, .native = "arrow:interval"}},
    {"tiD", ARROW_INTERVAL, 8, {.type = WEIR_TEXT, .native = "arrow:interval"}},
    {"tin", ARROW_INTERVAL, 16, {.type = WEIR_TEXT, .native = "arrow:interval"}},
    {"+l", ARROW_LIST, 4, {.type = WEIR_JSON, .shape = WEIR_SHAPE_LIST}},
    {"+L", ARROW_LIST, 8, {.type = WEIR_JSON, .shape = WEIR_SHAPE_LIST}},
    {"+vl", ARROW_LIST_VIEW, 4, {.type = WEIR_JSON, .shape = WEIR_SHAPE_LIST}},
    {"+vL", ARROW_LIST_VIEW, 8, {.type = WEIR_JSON, .shape = WEIR_SHAPE_LIST}},
    {"+w:", ARROW_FIXED_LIST, 0, {.type = WEIR_JSON, .shape = WEIR_SHAPE_LIST}},
    {"+m", ARROW_LIST, 4, {.type = WEIR_JSON, .shape = WEIR_SHAPE_MAP}},
    {"+s", ARROW_STRUCT, 0, {.type = WEIR_JSON, .shape = WEIR_SHAPE_STRUCT}},
    {"+us:", ARROW_SPARSE_UNION, 0, {.type = WEIR_JSON}},
    {"+ud:", ARROW_DENSE_UNION, 0, {.type = WEIR_JSON}},
    {"+r", ARROW_RUNS, 0, {0}},
};

static void *keep(WeirArrowImporter *importer, void *memory)
{
    g_ptr_array_add(importer->memory, memory);
    return memory;
}

/* Reads "1,2,3". Returns the count, or -1. */
static int parse_numbers(const char *text, int32_t *numbers, int most)
{
    int count = 0;
    while (*text) {
        char *end;
        long long number = strtoll(text, &end, 10);
        if (end == text || count == most || number != (int32_t)number || (*end && *end != ','))
            return -1;
        numbers[count++] = (int32_t)number;
        text = end + (*end == ',');
    }
    return count;
}

static bool set_decimal(ArrowType *type, int64_t precision, int32_t scale, int32_t bits)
{
    type->width = (size_t)bits / 8;
    type->scale = scale;
    int64_t digits = scale < 0 ? precision - scale : MAX(precision, scale);
    if (digits > WEIR_MAX_PRECISION) {
        type->field = (WeirField){.type = WEIR_TEXT, .native = "arrow:decimal"};
    } else {
        type->field.precision = (int32_t)digits;
        type->field.scale = MAX(scale, 0);
    }
    return precision > 0 && (bits == 32 || bits == 64 || bits == 128 || bits == 256);
}

bool arrow_widen(ArrowType *type)
{
    WeirField *field = &type->field;
    if (type->layout == ARROW_DATE_MILLIS) {
        type->layout = ARROW_PLAIN;
        *field = (WeirField){field->name, WEIR_TIMESTAMP, field->flags, .unit = WEIR_MILLIS};
    } else if (field->type != WEIR_DECIMAL || type->layout != ARROW_DECIMAL) {
        return false;
    } else if (field->precision < WEIR_MAX_PRECISION) {
        field->precision = WEIR_MAX_PRECISION;
    } else {
        *field = (WeirField){field->name, WEIR_TEXT, field->flags};
    }
    return true;
}

static bool set_branches(WeirArrowImporter *importer, ArrowType *type, const int32_t *tags,
                         int count)
{
    uint8_t *branches = keep(importer, g_malloc(ARROW_UNION_TAGS));
    memset(branches, UINT8_MAX, ARROW_UNION_TAGS);
    type->branches = branches;
    for (int i = 0; i < count; i++) {
        if (tags[i] < 0 || tags[i] >= ARROW_UNION_TAGS)
            return false;
        branches[tags[i]] = (uint8_t)i;
    }
    return count >= 0 && (size_t)count == type->child_count;
}

static bool apply_parameters(WeirArrowImporter *importer, ArrowType *type, const char *parameters)
{
    if (type->field.type == WEIR_TIMESTAMP) {
        type->field.type = *parameters ? WEIR_TIMESTAMPTZ : WEIR_TIMESTAMP;
        return true;
    }
    int32_t numbers[ARROW_UNION_TAGS] = {0};
    int count = parse_numbers(parameters, numbers, ARROW_UNION_TAGS);
    switch (type->layout) {
    case ARROW_DECIMAL:
        return count >= 2 &&
               set_decimal(type, numbers[0], numbers[1], count > 2 ? numbers[2] : 128);
    case ARROW_FIXED_BYTES:
    case ARROW_FIXED_LIST:
        type->width = (size_t)numbers[0];
        return count == 1 && numbers[0] >= 0;
    case ARROW_SPARSE_UNION:
    case ARROW_DENSE_UNION:
        return set_branches(importer, type, numbers, count);
    default:
        return !*parameters;
    }
}

static bool parse_format(WeirArrowImporter *importer, ArrowType *type, const char *format)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_str_has_prefix(format, formats[i].format)) {
            type->layout = formats[i].layout;
            type->width = formats[i].width;
            type->field = formats[i].field;
            return apply_parameters(importer, type, format + strlen(formats[i].format));
        }
    }
    return false;
}

/* Metadata is a count and then sized strings, each number a native int32_t. */
static int32_t take_number(const char **metadata)
{
    int32_t number;
    memcpy(&number, *metadata, sizeof number);
    *metadata += sizeof number;
    return number;
}

static bool take_matches(const char **metadata, const char *wanted)
{
    size_t size = (size_t)take_number(metadata);
    *metadata += size;
    return size == strlen(wanted) && memcmp(*metadata - size, wanted, size) == 0;
}

static bool is_extension(const char *metadata, const char *name)
{
    for (int32_t left = metadata ? take_number(&metadata) : 0; left > 0; left--) {
        bool is_name = take_matches(&metadata, "ARROW:extension:name");
        if (take_matches(&metadata, name) && is_name)
            return true;
    }
    return false;
}

static void apply_extension(ArrowType *type, const char *metadata)
{
    bool stored_as_text = type->layout == ARROW_BYTES || type->layout == ARROW_VIEWS;
    if (type->layout == ARROW_FIXED_BYTES && type->width == weir_type_width(WEIR_UUID) &&
        is_extension(metadata, "arrow.uuid")) {
        type->layout = ARROW_PLAIN;
        type->field.type = WEIR_UUID;
    } else if (type->field.type == WEIR_INT8 && is_extension(metadata, "arrow.bool8")) {
        type->layout = ARROW_BYTE_BOOL;
        type->field.type = WEIR_BOOL;
    } else if (stored_as_text && is_extension(metadata, "arrow.json")) {
        type->field.type = WEIR_JSON;
    }
}

/* Arrow lets members share a name, but whoever reads an object would keep only one of them. */
static void rename_repeats(WeirArrowImporter *importer, WeirField *members, size_t count)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(names, (char *)members[i].name);
    if (g_hash_table_size(names) == count)
        return;
    g_autoptr(WeirSchema) renamed = weir_schema_new(members, count);
    for (size_t i = 0; i < count; i++)
        members[i].name = keep(importer, g_strdup(renamed->fields[i].name));
}

static bool is_integer(const ArrowType *type)
{
    return type->layout == ARROW_PLAIN && weir_type_is_integer(type->field.type);
}

/* False if the children are not what the layout calls for. */
static bool adopt_children(WeirArrowImporter *importer, ArrowType *type)
{
    WeirField *fields = keep(importer, g_new(WeirField, type->child_count));
    for (size_t i = 0; i < type->child_count; i++)
        fields[i] = type->children[i].field;
    type->child_fields = fields;
    if (type->layout == ARROW_RUNS || type->layout == ARROW_DICTIONARY) {
        if (type->child_count != 2)
            return false;
        type->field = fields[1];
        return is_integer(&type->children[0]);
    }
    if (type->field.shape == WEIR_SHAPE_ANY)
        return type->branches || !type->child_count;
    const ArrowType *parent = type;
    if (type->field.shape == WEIR_SHAPE_STRUCT)
        rename_repeats(importer, fields, type->child_count);
    else if (type->child_count != 1)
        return false;
    if (type->field.shape == WEIR_SHAPE_MAP) {
        parent = &type->children[0];
        if (parent->layout != ARROW_STRUCT || parent->child_count != 2)
            return false;
    }
    type->field.children = parent->child_fields;
    type->field.child_count = parent->child_count;
    return true;
}

static bool parse_type(WeirArrowImporter *importer, ArrowType *type,
                       const struct ArrowSchema *schema, int depth, WeirError **error)
{
    const char *name = schema->name ? schema->name : "";
    if (depth > WEIR_MAX_NESTING)
        return weir_fail(error, "types are nested more than %d deep", WEIR_MAX_NESTING);
    if ((uint64_t)schema->n_children > WEIR_MAX_COLUMNS)
        return weir_fail(error, "the schema has more than %d columns", WEIR_MAX_COLUMNS);
    if (!g_utf8_validate(name, -1, NULL))
        return weir_fail(error, "a column's name is not valid UTF-8");

    struct ArrowSchema index = {.format = schema->format};
    struct ArrowSchema *encoded[] = {&index, schema->dictionary};
    struct ArrowSchema **children = schema->dictionary ? encoded : schema->children;
    type->child_count = schema->dictionary ? 2 : (size_t)schema->n_children;
    type->children = keep(importer, g_new0(ArrowType, type->child_count));
    for (size_t i = 0; i < type->child_count; i++) {
        if (!parse_type(importer, &type->children[i], children[i], depth + 1, error))
            return false;
    }
    type->layout = ARROW_DICTIONARY;
    if ((!schema->dictionary && !parse_format(importer, type, schema->format)) ||
        !adopt_children(importer, type))
        return weir_fail(error, "field \"%s\" has an unknown or malformed Arrow type (%s)", name,
                         schema->format);
    if (type->layout != ARROW_RUNS && type->layout != ARROW_DICTIONARY)
        apply_extension(type, schema->metadata);
    type->field.name = keep(importer, g_strdup(name));
    type->field.flags = schema->flags & ARROW_FLAG_NULLABLE ? 0 : WEIR_FIELD_NOT_NULL;
    return true;
}

WeirArrowImporter *weir_arrow_importer_new(const struct ArrowSchema *schema, WeirError **error)
{
    WeirArrowImporter *importer = g_new0(WeirArrowImporter, 1);
    importer->memory = g_ptr_array_new_with_free_func(g_free);
    bool parsed = strcmp(schema->format, "+s") == 0
                      ? parse_type(importer, &importer->root, schema, 0, error)
                      : weir_fail(error, "a batch must be an Arrow struct, not %s", schema->format);
    if (!parsed) {
        weir_arrow_importer_free(importer);
        return NULL;
    }
    importer->schema = weir_schema_new(importer->root.child_fields, importer->root.child_count);
    return importer;
}

const WeirSchema *weir_arrow_importer_schema(const WeirArrowImporter *importer)
{
    return importer->schema;
}

void weir_arrow_importer_free(WeirArrowImporter *importer)
{
    if (!importer)
        return;
    weir_schema_unref(importer->schema);
    g_ptr_array_unref(importer->memory);
    g_free(importer);
}
