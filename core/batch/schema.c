#include "field.h"

#include <glib.h>
#include <string.h>

typedef struct {
    WeirSchema public;
    gatomicrefcount references;
    GHashTable *positions; /* name -> its field */
} Schema;

static bool is_blank(const char *name)
{
    return !name || !name[strspn(name, " \t\r\n")];
}

/* `suffixes` remembers the last number tried for each stem, so that many repeats stay linear. */
static char *unused_name(const Schema *schema, GHashTable *suffixes, const char *stem)
{
    char *name = g_strdup(stem);
    unsigned suffix = MAX(1, GPOINTER_TO_UINT(g_hash_table_lookup(suffixes, stem)));
    while (g_hash_table_contains(schema->positions, name)) {
        g_free(name);
        name = g_strdup_printf("%s_%u", stem, ++suffix);
    }
    g_hash_table_insert(suffixes, g_strdup(stem), GUINT_TO_POINTER(suffix));
    return name;
}

/* Runs after every usable name is taken, so that no made-up name displaces a real one. */
static void name_the_rest(Schema *schema, WeirField *fields)
{
    g_autoptr(GHashTable) suffixes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < schema->public.count; i++) {
        WeirField *field = &fields[i];
        bool blank = is_blank(field->name);
        if (!blank && g_hash_table_lookup(schema->positions, field->name) == field)
            continue;
        g_autofree char *stem = blank ? g_strdup_printf("_c%zu", i) : g_strdup(field->name);
        g_free((char *)field->name);
        field->name = unused_name(schema, suffixes, stem);
        g_hash_table_insert(schema->positions, (char *)field->name, field);
    }
}

WeirSchema *weir_schema_new(const WeirField *fields, size_t count)
{
    WeirField *copies = g_new(WeirField, count);
    Schema *schema = g_new(Schema, 1);
    schema->public = (WeirSchema){copies, count};
    g_atomic_ref_count_init(&schema->references);
    schema->positions = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++) {
        copies[i] = field_copy(&fields[i]);
        const char *name = copies[i].name;
        if (!is_blank(name) && !g_hash_table_contains(schema->positions, name))
            g_hash_table_insert(schema->positions, (char *)name, &copies[i]);
    }
    if (g_hash_table_size(schema->positions) < count)
        name_the_rest(schema, copies);
    return &schema->public;
}

WeirSchema *weir_schema_ref(const WeirSchema *schema)
{
    g_atomic_ref_count_inc(&((Schema *)schema)->references);
    return (WeirSchema *)schema;
}

void weir_schema_unref(WeirSchema *schema)
{
    Schema *self = (Schema *)schema;
    if (!self || !g_atomic_ref_count_dec(&self->references))
        return;
    g_hash_table_unref(self->positions);
    WeirField *fields = (WeirField *)schema->fields;
    for (size_t i = 0; i < schema->count; i++)
        field_clear(&fields[i]);
    g_free(fields);
    g_free(self);
}

ptrdiff_t weir_schema_find(const WeirSchema *schema, const char *name)
{
    const WeirField *field = g_hash_table_lookup(((const Schema *)schema)->positions, name);
    return field ? field - schema->fields : -1;
}
