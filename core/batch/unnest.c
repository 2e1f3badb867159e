/* Json with a shape to child columns. */
#include "json_scan.h"
#include "plain_cell.h"

#include <weir/autoptr.h>
#include <weir/nested.h>

#define QUOTED_BYTES 60

/* A node, with what it takes to find its values. */
typedef struct Part {
    WeirUnnested *node;
    const char *name;
    WeirBuffer label;
    struct Part *children;
} Part;

typedef struct {
    const char *end; /* of the row's value */
    WeirBuffer scratch;
    WeirText misfit;
} Walk;

static void prepare(Part *part, WeirUnnested *node, const WeirField *field, size_t capacity)
{
    part->node = node;
    node->field = field;
    node->column = weir_column_new(field->type, capacity);
    if (!weir_field_has_shape(field))
        return;
    node->children = g_new0(WeirUnnested, field->child_count);
    part->children = g_new0(Part, field->child_count);
    for (size_t i = 0; i < field->child_count; i++) {
        Part *child = &part->children[i];
        child->name = field->shape == WEIR_SHAPE_STRUCT ? field->children[i].name
                      : i                               ? "value"
                                                        : "key";
        json_label_set(&child->label, child->name);
        prepare(child, &node->children[i], &field->children[i], capacity);
    }
}

static void clear_part(Part *part)
{
    for (size_t i = 0; part->children && i < part->node->field->child_count; i++)
        clear_part(&part->children[i]);
    g_free(part->children);
    weir_buffer_clear(&part->label);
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

/* The commonest values, without a call. False means only that it needs a closer look. */
ALWAYS_INLINE bool add_plain(WeirColumn *column, WeirText value)
{
    if (G_UNLIKELY(column->length == column->capacity))
        weir_column_reserve(column, 1);
    size_t row = column->length;
    PlainDecimal decimal;
    bool added = false;
    if (column->type == WEIR_INT64)
        added = plain_integer(value, (int64_t *)column->values + row);
    else if (column->type == WEIR_FLOAT64)
        added = plain_decimal(value, &decimal) &&
                plain_decimal_to_double(decimal, (double *)column->values + row);
    else if (column->type == WEIR_BOOL)
        added = plain_bool(value, (bool *)column->values + row);
    column->length += added;
    return added;
}

ALWAYS_INLINE void add_plain_text(WeirColumn *column, const char *text, size_t size)
{
    WeirBuffer *data = &column->data;
    if (G_UNLIKELY(column->length == column->capacity))
        weir_column_reserve(column, 1);
    if (G_UNLIKELY(size > data->capacity - data->size))
        weir_buffer_reserve(data, size);
    copy_wide(data->data + data->size, text, size);
    data->size += size;
    ((int32_t *)column->values)[++column->length] = (int32_t)data->size;
}

/* The add_ functions read each byte once. They return the end of the value that starts at `at`, or
 * NULL if it does not fit. */

static const char *add_container(Part *part, const char *at, Walk *walk);

static const char *note_misfit(const char *at, Walk *walk)
{
    if (!walk->misfit.data)
        walk->misfit = (WeirText){at, (size_t)(json_skip_value(at, walk->end) - at)};
    return NULL;
}

ALWAYS_INLINE const char *add(Part *part, const char *at, Walk *walk)
{
    WeirUnnested *node = part->node;
    if (*at == 'n') {
        add_null(node);
        return at + strlen("null");
    }
    if (weir_field_has_shape(node->field))
        return add_container(part, at, walk);
    const char *after;
    if (*at == '"') {
        after = json_find_special_padded(at + 1, walk->end);
        if (*after == '"' && node->column->type == WEIR_TEXT) {
            add_plain_text(node->column, at + 1, (size_t)(after - at - 1));
            return after + 1;
        }
        after = json_skip_string(at, walk->end);
    } else if ((*at | 0x20) == '{') {
        after = json_skip_value(at, walk->end);
    } else {
        after = json_skip_word(at);
        if (add_plain(node->column, (WeirText){at, (size_t)(after - at)}))
            return after;
    }
    return weir_column_append_json(node->column, node->field, (WeirText){at, (size_t)(after - at)})
               ? after
               : note_misfit(at, walk);
}

static bool is_named(const char *name, WeirText text)
{
    return strlen(name) == text.size && memcmp(name, text.data, text.size) == 0;
}

/* The child for the key at `*at`, which it passes. Members mostly come in the children's order, so
 * the search starts at `next`. */
static size_t find_member(const Part *part, size_t row, size_t next, const char **at, Walk *walk)
{
    size_t count = part->node->field->child_count;
    WeirText key = {*at, (size_t)(json_skip_string(*at, walk->end) - *at)};
    WeirText name = weir_json_string(key, &walk->scratch);
    *at += key.size + 1;
    for (size_t tried = 0; tried < count; tried++, next++) {
        next = next < count ? next : 0;
        const Part *child = &part->children[next];
        if (child->node->column->length == row && is_named(child->name, name))
            return next;
    }
    return count;
}

static const char *add_members(Part *part, const char *at, Walk *walk)
{
    WeirUnnested *children = part->node->children;
    size_t count = part->node->field->child_count;
    size_t row = count ? children[0].column->length : 0, added = 0;
    if (*at++ != '{')
        return NULL;
    for (size_t next = 0; *at != '}'; next++, added++) {
        at += *at == ',';
        if (G_LIKELY(next < count && children[next].column->length == row &&
                     json_has_label(at, &part->children[next].label)))
            at += part->children[next].label.size;
        else if ((next = find_member(part, row, next, &at, walk)) == count)
            return NULL;
        at = add(&part->children[next], at, walk);
        if (!at)
            return NULL;
    }
    for (size_t i = 0; added < count && i < count; i++) {
        if (children[i].column->length == row)
            add_null(&children[i]);
    }
    return at + 1;
}

static const char *add_items(Part *part, const char *at, Walk *walk)
{
    const WeirField *field = part->node->field;
    bool list = field->shape == WEIR_SHAPE_LIST;
    bool object = !list && field->children[0].type == WEIR_TEXT;
    if (*at++ != (object ? '{' : '['))
        return NULL;
    while (at && (*at | 0x20) != '}') {
        at += *at == ',';
        at = list || object ? add(&part->children[0], at, walk) : add_members(part, at, walk);
        if (at && object)
            at = add(&part->children[1], at + 1, walk);
    }
    return at ? at + 1 : NULL;
}

static const char *add_container(Part *part, const char *at, Walk *walk)
{
    const char *after = part->node->field->shape == WEIR_SHAPE_STRUCT ? add_members(part, at, walk)
                                                                      : add_items(part, at, walk);
    end_row(part->node);
    return after ? after : note_misfit(at, walk);
}

WeirUnnested *weir_unnest(const WeirField *field, const WeirColumn *column, WeirError **error)
{
    WeirUnnested *root = g_new0(WeirUnnested, 1);
    if (!weir_field_has_shape(field)) {
        *root = (WeirUnnested){field, weir_column_ref(column)};
        return root;
    }
    Part part = {0};
    prepare(&part, root, field, column->length);
    Walk walk = {0};
    for (size_t row = 0; row < column->length && !walk.misfit.data; row++) {
        WeirText value = weir_column_text(column, row);
        walk.end = value.data + value.size;
        if (weir_column_is_null(column, row) || *value.data == 'n')
            add_null(root);
        else
            add_container(&part, value.data, &walk);
    }
    clear_part(&part);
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
