/* weir's fields as an Avro schema. Every value but a map's text key is a union with null first. */
#include "avro.h"

#include <jansson.h>

#define UINT64_DIGITS 20

typedef struct {
    WeirContext *context;
    int records; /* named so far */
} Speller;

static bool is_allowed(const char *name)
{
    for (const char *at = name; *at; at++) {
        if (!g_ascii_isalnum(*at) && *at != '_')
            return false;
    }
    return *name && !g_ascii_isdigit(*name);
}

/* Letters beyond ASCII are spelt out, or names in other scripts would be all underscores. */
static char *allowed_name(const char *name, GHashTable *taken)
{
    GString *allowed = g_string_new(!*name || g_ascii_isdigit(*name) ? "_" : "");
    for (const char *at = name; *at; at = g_utf8_next_char(at)) {
        if (*at & 0x80)
            g_string_append_printf(allowed, "_x%X", g_utf8_get_char(at));
        else
            g_string_append_c(allowed, g_ascii_isalnum(*at) ? *at : '_');
    }
    size_t stem = allowed->len;
    for (int number = 2; g_hash_table_contains(taken, allowed->str); number++)
        g_string_append_printf(g_string_truncate(allowed, stem), "_%d", number);
    return g_string_free(allowed, FALSE);
}

static json_t *spell_nullable(Speller *speller, const WeirField *field);

static json_t *spell_record(Speller *speller, const WeirField *fields, size_t count)
{
    g_autofree char *record =
        speller->records++ ? g_strdup_printf("record%d", speller->records - 1) : g_strdup("row");
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(taken, g_strdup(fields[i].name));
    json_t *members = json_array();
    for (size_t i = 0; i < count; i++) {
        const char *name = fields[i].name;
        char *changed = is_allowed(name) ? NULL : allowed_name(name, taken);
        if (changed) {
            g_hash_table_add(taken, changed);
            weir_warn(speller->context,
                      "Avro does not allow the name \"%s\", so other programs will see %s", name,
                      changed);
        }
        json_array_append_new(members,
                              json_pack("{ss so sn ss*}", "name", changed ? changed : name, "type",
                                        spell_nullable(speller, &fields[i]), "default",
                                        AVRO_ORIGINAL_NAME, changed ? name : NULL));
    }
    return json_pack("{ss ss so}", "type", "record", "name", record, "fields", members);
}

static json_t *spell_array(json_t *items)
{
    return json_pack("{ss so}", "type", "array", "items", items);
}

static json_t *spell_nested(Speller *speller, const WeirField *field)
{
    if (field->shape == WEIR_SHAPE_ANY)
        return json_pack("{ss ss}", "type", "string", "sqlType", "JSON");
    if (field->shape == WEIR_SHAPE_STRUCT)
        return spell_record(speller, field->children, field->child_count);
    if (field->shape == WEIR_SHAPE_LIST)
        return spell_array(spell_nullable(speller, field->children));
    if (field->children[0].type == WEIR_TEXT)
        return json_pack("{ss so}", "type", "map", "values",
                         spell_nullable(speller, &field->children[1]));
    WeirField entry[] = {field->children[0], field->children[1]};
    entry[0].name = "key";
    entry[1].name = "value";
    return spell_array(spell_record(speller, entry, G_N_ELEMENTS(entry)));
}

static json_t *spell_logical(const char *base, const char *logical)
{
    return json_pack("{ss ss}", "type", base, "logicalType", logical);
}

static json_t *spell_decimal(int precision, int scale)
{
    return json_pack("{ss ss si si}", "type", "bytes", "logicalType", "decimal", "precision",
                     precision, "scale", scale);
}

static json_t *spell_moment(Speller *speller, const WeirField *field)
{
    const AvroMoment *moment = avro_moments;
    while (moment->type != field->type || moment->unit != MAX(field->unit, WEIR_MILLIS))
        moment++;
    bool time = field->type == WEIR_TIME;
    if (time && field->unit == WEIR_NANOS)
        weir_warn(speller->context,
                  "Avro has no time in nanoseconds, so other programs will see \"%s\" as a number",
                  field->name);
    return spell_logical(time && moment->unit == WEIR_MILLIS ? "int" : "long", moment->name);
}

static json_t *spell_type(Speller *speller, const WeirField *field)
{
    static const char *const primitives[] = {
        [WEIR_BOOL] = "boolean",   [WEIR_INT8] = "int",    [WEIR_INT16] = "int",
        [WEIR_INT32] = "int",      [WEIR_INT64] = "long",  [WEIR_UINT8] = "int",
        [WEIR_UINT16] = "int",     [WEIR_UINT32] = "long", [WEIR_FLOAT32] = "float",
        [WEIR_FLOAT64] = "double", [WEIR_TEXT] = "string", [WEIR_BINARY] = "bytes",
    };
    switch (field->type) {
    case WEIR_UINT64:
        return spell_decimal(UINT64_DIGITS, 0);
    case WEIR_DECIMAL:
        return spell_decimal(field->precision, field->scale);
    case WEIR_DATE:
        return spell_logical("int", "date");
    case WEIR_UUID:
        return spell_logical("string", "uuid");
    case WEIR_TIME:
    case WEIR_TIMESTAMP:
    case WEIR_TIMESTAMPTZ:
        return spell_moment(speller, field);
    case WEIR_JSON:
        return spell_nested(speller, field);
    default:
        return json_string(primitives[field->type]);
    }
}

static json_t *spell_nullable(Speller *speller, const WeirField *field)
{
    return json_pack("[so]", "null", spell_type(speller, field));
}

char *avro_spell_schema(WeirContext *context, const WeirSchema *schema)
{
    Speller speller = {context};
    json_t *record = spell_record(&speller, schema->fields, schema->count);
    char *text = json_dumps(record, JSON_COMPACT);
    json_decref(record);
    return text;
}
