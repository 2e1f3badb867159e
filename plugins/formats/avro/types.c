/* Parses a schema. As the specification asks, a logical type that is unknown or does not suit its
 * base type is read as the base type. */
#include "types.h"

#include <jansson.h>
#include <string.h>

/* Named types can be reused so that a short schema stands for a vast one; past this much, a value
 * travels as json with no shape. */
#define MOST_WEIGHT ((size_t)32 << 20)
#define MOST_DEPTH (WEIR_MAX_NESTING / 4)
#define DURATION_SIZE 12
#define SECONDS_IN_DAY 86400

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef struct {
    AvroSchema *schema;
    GHashTable *named;
    int depth;
    WeirError **error;
} Parser;

static const struct {
    const char *name;
    AvroKind kind;
    WeirType type;
} primitives[] = {
    {"null", AVRO_NULL, WEIR_TEXT},      {"boolean", AVRO_BOOLEAN, WEIR_BOOL},
    {"int", AVRO_INT, WEIR_INT32},       {"long", AVRO_LONG, WEIR_INT64},
    {"float", AVRO_FLOAT, WEIR_FLOAT32}, {"double", AVRO_DOUBLE, WEIR_FLOAT64},
    {"bytes", AVRO_BYTES, WEIR_BINARY},  {"string", AVRO_BYTES, WEIR_TEXT},
};

static void *keep(Parser *parser, void *memory)
{
    g_ptr_array_add(parser->schema->memory, memory);
    return memory;
}

static AvroType *refuse(Parser *parser, const char *fault, const char *name)
{
    weir_fail(parser->error, "the Avro schema is not valid: %s%s", fault, name);
    return NULL;
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static AvroType *new_type(Parser *parser, AvroKind kind, WeirType becomes, size_t children)
{
    AvroType *type = g_new0(AvroType, 1);
    *type = (AvroType){kind, AVRO_NOT_FIXED, .field = {.type = becomes}, .child_count = children,
                       .weight = sizeof(WeirField)};
    type->children = keep(parser, g_new0(const AvroType *, children));
    g_ptr_array_add(parser->schema->types, type);
    return type;
}

static void free_type(void *data)
{
    AvroType *type = data;
    weir_column_unref(type->labels);
    g_free(type);
}

static void apply_decimal(AvroType *type, const json_t *json)
{
    json_int_t precision = json_integer_value(json_object_get(json, "precision"));
    json_int_t scale = json_integer_value(json_object_get(json, "scale"));
    if (precision < 1 || precision > INT32_MAX || scale < 0 || scale > precision)
        return;
    if (precision > WEIR_MAX_PRECISION) {
        type->kind = AVRO_WIDE_DECIMAL;
        type->scale = (int)scale;
        type->field = (WeirField){.type = WEIR_TEXT, .native = "avro:decimal"};
        return;
    }
    type->kind = AVRO_DECIMAL;
    type->limit = weir_power_of_ten((int)precision);
    type->field = (WeirField){.type = WEIR_DECIMAL, .precision = (int)precision, (int)scale};
}

static void apply_moment(AvroType *type, const char *logical)
{
    for (const AvroMoment *moment = avro_moments; moment->name; moment++) {
        bool narrow = moment->type == WEIR_TIME && moment->unit == WEIR_MILLIS;
        if (strcmp(logical, moment->name) != 0 || type->kind != (narrow ? AVRO_INT : AVRO_LONG))
            continue;
        type->kind = moment->type == WEIR_TIME ? AVRO_TIME : AVRO_LONG;
        type->limit = SECONDS_IN_DAY * weir_power_of_ten((int)moment->unit) + 1;
        type->field = (WeirField){.type = moment->type, .unit = moment->unit};
    }
}

static AvroType *apply_logical(AvroType *type, const json_t *json)
{
    const char *logical = text_at(json, "logicalType");
    bool is_string = type->kind == AVRO_BYTES && type->field.type == WEIR_TEXT;
    bool is_binary = type->field.type == WEIR_BINARY;
    if (is_string && g_strcmp0(text_at(json, "sqlType"), "JSON") == 0) {
        type->kind = AVRO_JSON;
        type->field.type = WEIR_JSON;
    } else if (!logical) {
        return type;
    } else if (is_binary && strcmp(logical, "decimal") == 0) {
        apply_decimal(type, json);
    } else if (is_binary && strcmp(logical, "big-decimal") == 0) {
        type->kind = AVRO_BIG_DECIMAL;
        type->field = (WeirField){.type = WEIR_TEXT, .native = "avro:decimal"};
    } else if (type->size == DURATION_SIZE && strcmp(logical, "duration") == 0) {
        type->kind = AVRO_DURATION;
        type->field = (WeirField){.type = WEIR_TEXT, .native = "avro:duration"};
    } else if ((is_string || type->size == (int64_t)weir_type_width(WEIR_UUID)) &&
               strcmp(logical, "uuid") == 0) {
        type->kind = AVRO_UUID;
        type->field.type = WEIR_UUID;
    } else if (type->kind == AVRO_INT && strcmp(logical, "date") == 0) {
        type->field.type = WEIR_DATE;
    } else {
        apply_moment(type, logical);
    }
    return type;
}

static char *qualify(const char *name, const char *space)
{
    return strchr(name, '.') || !*space ? g_strdup(name) : g_strconcat(space, ".", name, NULL);
}

/* Registers the type, and returns the namespace of what is defined inside it. */
static const char *define(Parser *parser, AvroType *type, const json_t *json, const char *space)
{
    const char *name = text_at(json, "name");
    const char *own_space = text_at(json, "namespace");
    char *full = qualify(name ? name : "", own_space ? own_space : space);
    const char *dot = strrchr(full, '.');
    const char *inner = dot ? keep(parser, g_strndup(full, (size_t)(dot - full))) : "";
    g_hash_table_replace(parser->named, full, type);
    return inner;
}

/* Until this is called the type is json with no shape, which is what a reference to a record from
 * inside itself must be. */
static AvroType *give_shape(Parser *parser, AvroType *type, WeirShape shape)
{
    size_t first = shape == WEIR_SHAPE_MAP;
    WeirField *fields = keep(parser, g_new0(WeirField, first + type->child_count));
    if (first)
        fields[0] = (WeirField){"key", WEIR_TEXT};
    size_t weight = sizeof(WeirField);
    int depth = 0;
    for (size_t i = 0; i < type->child_count; i++) {
        fields[first + i] = type->children[i]->field;
        fields[first + i].name = type->names ? type->names[i] : first ? "value" : "item";
        weight += type->children[i]->weight + strlen(fields[first + i].name);
        depth = MAX(depth, type->children[i]->depth + 1);
    }
    if (weight <= MOST_WEIGHT && depth <= MOST_DEPTH) {
        type->field =
            (WeirField){.type = WEIR_JSON, .shape = shape, fields, first + type->child_count};
        type->weight = weight;
        type->depth = depth;
    }
    return type;
}

static const AvroType *parse_type(Parser *parser, const json_t *json, const char *space);

static AvroType *parse_record(Parser *parser, const json_t *json, const char *space)
{
    const json_t *fields = json_object_get(json, "fields");
    if (!json_is_array(fields))
        return refuse(parser, "a record has no fields", "");
    AvroType *type = new_type(parser, AVRO_RECORD, WEIR_JSON, json_array_size(fields));
    type->names = keep(parser, g_new(const char *, type->child_count));
    type->labels = weir_column_new(WEIR_TEXT, type->child_count);
    space = define(parser, type, json, space);
    for (size_t i = 0; i < type->child_count; i++) {
        const json_t *field = json_array_get(fields, i);
        const char *name = text_at(field, AVRO_ORIGINAL_NAME);
        name = name ? name : text_at(field, "name");
        if (!name)
            return refuse(parser, "a field has no name", "");
        type->names[i] = keep(parser, g_strdup(name));
        weir_json_append_string(&type->labels->data, name, strlen(name));
        weir_buffer_append(&type->labels->data, ":", 1);
        weir_column_end_value(type->labels);
        type->children[i] = parse_type(parser, json_object_get(field, "type"), space);
        if (!type->children[i])
            return NULL;
    }
    return give_shape(parser, type, WEIR_SHAPE_STRUCT);
}

static AvroType *parse_enum(Parser *parser, const json_t *json, const char *space)
{
    const json_t *symbols = json_object_get(json, "symbols");
    AvroType *type = new_type(parser, AVRO_ENUM, WEIR_TEXT, 0);
    type->labels = weir_column_new(WEIR_TEXT, json_array_size(symbols));
    define(parser, type, json, space);
    for (size_t i = 0; i < json_array_size(symbols); i++) {
        const json_t *symbol = json_array_get(symbols, i);
        if (!json_is_string(symbol))
            return refuse(parser, "an enum's symbol is not a string", "");
        weir_column_append(type->labels, json_string_value(symbol), json_string_length(symbol));
    }
    return type;
}

static AvroType *parse_fixed(Parser *parser, const json_t *json, const char *space)
{
    const json_t *size = json_object_get(json, "size");
    if (!json_is_integer(size) || json_integer_value(size) < 0)
        return refuse(parser, "a fixed has no size", "");
    AvroType *type = new_type(parser, AVRO_BYTES, WEIR_BINARY, 0);
    type->size = json_integer_value(size);
    define(parser, type, json, space);
    return apply_logical(type, json);
}

static AvroType *parse_collection(Parser *parser, const json_t *json, const char *space, bool map)
{
    AvroType *type = new_type(parser, map ? AVRO_MAP : AVRO_ARRAY, WEIR_JSON, 1);
    type->children[0] = parse_type(parser, json_object_get(json, map ? "values" : "items"), space);
    return type->children[0] ? give_shape(parser, type, map ? WEIR_SHAPE_MAP : WEIR_SHAPE_LIST)
                             : NULL;
}

/* With one branch besides null it has that branch's type, and with more it is json. */
static AvroType *parse_union(Parser *parser, const json_t *json, const char *space)
{
    AvroType *type = new_type(parser, AVRO_UNION, WEIR_TEXT, json_array_size(json));
    const AvroType *only = NULL;
    size_t others = 0;
    for (size_t i = 0; i < type->child_count; i++) {
        const AvroType *branch = type->children[i] =
            parse_type(parser, json_array_get(json, i), space);
        if (!branch)
            return NULL;
        if (branch->kind == AVRO_UNION)
            return refuse(parser, "a union holds a union", "");
        if (branch->kind != AVRO_NULL && !others++)
            only = branch;
    }
    if (others == 1) {
        type->field = only->field;
        type->weight = only->weight;
        type->depth = only->depth;
    } else if (others) {
        type->field.type = WEIR_JSON;
    }
    return type;
}

static const AvroType *parse_named(Parser *parser, const json_t *json, const char *name,
                                   const char *space)
{
    for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++) {
        if (strcmp(name, primitives[i].name) == 0)
            return apply_logical(new_type(parser, primitives[i].kind, primitives[i].type, 0), json);
    }
    if (json_is_object(json)) {
        if (strcmp(name, "record") == 0 || strcmp(name, "error") == 0)
            return parse_record(parser, json, space);
        if (strcmp(name, "enum") == 0)
            return parse_enum(parser, json, space);
        if (strcmp(name, "fixed") == 0)
            return parse_fixed(parser, json, space);
        if (strcmp(name, "array") == 0 || strcmp(name, "map") == 0)
            return parse_collection(parser, json, space, name[0] == 'm');
    }
    g_autofree char *full = qualify(name, space);
    const AvroType *type = g_hash_table_lookup(parser->named, full);
    type = type ? type : g_hash_table_lookup(parser->named, name);
    return type ? type : refuse(parser, "there is no type named ", name);
}

static const AvroType *parse_type(Parser *parser, const json_t *json, const char *space)
{
    if (!json)
        return refuse(parser, "a type is missing", "");
    if (parser->depth == WEIR_MAX_NESTING)
        return refuse(parser, "types are nested deeper than ", G_STRINGIFY(WEIR_MAX_NESTING));
    const char *name = json_is_object(json) ? text_at(json, "type") : json_string_value(json);
    parser->depth++;
    const AvroType *type = name ? parse_named(parser, json, name, space)
                           : json_is_array(json)
                               ? parse_union(parser, json, space)
                               : parse_type(parser, json_object_get(json, "type"), space);
    parser->depth--;
    return type;
}

/* A file of anything but records has one column. */
static bool choose_columns(Parser *parser, const AvroType *root)
{
    AvroSchema *schema = parser->schema;
    bool record = root->kind == AVRO_RECORD;
    size_t count = record ? root->child_count : 1;
    if (count > WEIR_MAX_COLUMNS)
        return weir_fail(parser->error, "the schema has more than %d columns", WEIR_MAX_COLUMNS);
    schema->columns = keep(parser, g_new(const AvroType *, count));
    g_autofree WeirField *fields = g_new(WeirField, count);
    size_t weight = 0;
    for (size_t i = 0; i < count; i++) {
        const AvroType *type = schema->columns[i] = record ? root->children[i] : root;
        weight += type->weight;
        fields[i] = type->field;
        if (weight > MOST_WEIGHT && fields[i].type == WEIR_JSON)
            fields[i] = (WeirField){.type = WEIR_JSON};
        fields[i].name = record ? root->names[i] : "value";
        if (type->kind != AVRO_UNION && type->kind != AVRO_NULL)
            fields[i].flags = WEIR_FIELD_NOT_NULL;
    }
    schema->schema = weir_schema_new(fields, count);
    return true;
}

AvroSchema *avro_schema_parse(WeirText text, WeirError **error)
{
    json_error_t fault;
    g_autoptr(json_t) json =
        json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    if (!json) {
        weir_fail(error, "the Avro schema is not valid JSON: %s", fault.text);
        return NULL;
    }
    AvroSchema *schema = g_new0(AvroSchema, 1);
    schema->types = g_ptr_array_new_with_free_func(free_type);
    schema->memory = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Parser parser = {schema, named, .error = error};
    const AvroType *root = parse_type(&parser, json, "");
    if (!root || !choose_columns(&parser, root))
        g_clear_pointer(&schema, avro_schema_free);
    return schema;
}

void avro_schema_free(AvroSchema *schema)
{
    if (!schema)
        return;
    weir_schema_unref(schema->schema);
    g_ptr_array_unref(schema->types);
    g_ptr_array_unref(schema->memory);
    g_free(schema);
}
