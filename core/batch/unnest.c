/* Json with a shape to child columns. */
#include <glib.h>
#include <string.h>
#include <weir/autoptr.h>
#include <weir/nested.h>

#define QUOTED_BYTES 60

typedef struct {
    WeirBuffer scratch;
    WeirText misfit;
} Walk;

static void prepare(WeirUnnested *node, const WeirField *field, size_t capacity)
{
    node->field = field;
    node->column = weir_column_new(field->type, capacity);
    if (!weir_field_has_shape(field))
        return;
    node->children = g_new0(WeirUnnested, field->child_count);
    for (size_t i = 0; i < field->child_count; i++)
        prepare(&node->children[i], &field->children[i], capacity);
}

static void clear(WeirUnnested *node)
{
    for (size_t i = 0; node->children && i < node->field->child_count; i++)
        clear(&node->children[i]);
    g_free(node->children);
    weir_column_unref(node->column);
}

void weir_unnested_free(WeirUnnested *unnested)
{
    if (unnested)
        clear(unnested);
    g_free(unnested);
}

static void end_row(WeirUnnested *node)
{
    WeirColumn *column = node->column;
    if (column->length == column->capacity)
        weir_column_reserve(column, 1);
    int32_t *offsets = column->values;
    offsets[++column->length] =
        node->field->shape == WEIR_SHAPE_STRUCT ? 0 : (int32_t)node->children[0].column->length;
}

static void add_null(WeirUnnested *node)
{
    if (!weir_field_has_shape(node->field)) {
        weir_column_append_null(node->column);
        return;
    }
    for (size_t i = 0; node->field->shape == WEIR_SHAPE_STRUCT && i < node->field->child_count; i++)
        add_null(&node->children[i]);
    end_row(node);
    weir_column_set_null(node->column, node->column->length - 1);
}

static bool add(WeirUnnested *node, WeirText value, Walk *walk);

static bool is_named(const char *name, WeirText text)
{
    return strlen(name) == text.size && memcmp(name, text.data, text.size) == 0;
}

/* Members mostly come in the children's order, so the search starts after the last one found. */
static bool add_members(WeirUnnested *children, size_t count, const char *const *names,
                        WeirText rest, Walk *walk)
{
    size_t row = count ? children[0].column->length : 0;
    size_t next = 0;
    WeirText key;
    WeirText value;
    if (rest.data[0] != '{')
        return false;
    while (weir_json_next(&rest, &key, &value)) {
        WeirText name = weir_json_string(key, &walk->scratch);
        WeirUnnested *found = NULL;
        for (size_t tried = 0; tried < count && !found; tried++) {
            if (children[next].column->length == row &&
                is_named(names ? names[next] : children[next].field->name, name))
                found = &children[next];
            next = next + 1 == count ? 0 : next + 1;
        }
        if (!found || !add(found, value, walk))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (children[i].column->length == row)
            add_null(&children[i]);
    }
    return true;
}

static bool add_items(WeirUnnested *node, WeirText rest, Walk *walk)
{
    static const char *const entry_names[] = {"key", "value"};
    bool list = node->field->shape == WEIR_SHAPE_LIST;
    bool object = !list && node->field->children[0].type == WEIR_TEXT;
    bool fits = rest.data[0] == (object ? '{' : '[');
    WeirText key;
    WeirText value;
    while (fits && weir_json_next(&rest, &key, &value)) {
        if (list)
            fits = add(&node->children[0], value, walk);
        else if (object)
            fits = add(&node->children[0], key, walk) && add(&node->children[1], value, walk);
        else
            fits = add_members(node->children, 2, entry_names, value, walk);
    }
    return fits;
}

static bool add(WeirUnnested *node, WeirText value, Walk *walk)
{
    const WeirField *field = node->field;
    bool fits = true;
    if (value.data[0] == 'n') {
        add_null(node);
    } else if (!weir_field_has_shape(field)) {
        fits = weir_column_append_json(node->column, field, value);
    } else {
        fits = field->shape == WEIR_SHAPE_STRUCT
                   ? add_members(node->children, field->child_count, NULL, value, walk)
                   : add_items(node, value, walk);
        end_row(node);
    }
    if (!fits && !walk->misfit.data)
        walk->misfit = value;
    return fits;
}

WeirUnnested *weir_unnest(const WeirField *field, const WeirColumn *column, WeirError **error)
{
    WeirUnnested *root = g_new0(WeirUnnested, 1);
    if (!weir_field_has_shape(field)) {
        *root = (WeirUnnested){field, weir_column_ref(column)};
        return root;
    }
    prepare(root, field, column->length);
    Walk walk = {0};
    for (size_t row = 0; row < column->length && !walk.misfit.data; row++) {
        if (weir_column_is_null(column, row))
            add_null(root);
        else
            add(root, weir_column_text(column, row), &walk);
    }
    weir_buffer_clear(&walk.scratch);
    if (!walk.misfit.data)
        return root;
    g_autofree char *quoted =
        g_utf8_make_valid(walk.misfit.data, (gssize)MIN(walk.misfit.size, QUOTED_BYTES));
    weir_fail(error, "column \"%s\": %s does not fit its nested type; --column %s:text keeps it",
              field->name, quoted, field->name);
    weir_unnested_free(root);
    return NULL;
}
