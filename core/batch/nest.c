/* Child columns to json. Each child is spelt as a whole column first, so that joining is copying.
 */
#include <glib.h>
#include <string.h>
#include <weir/autoptr.h>
#include <weir/nested.h>

#define LITERAL(string) ((WeirText){string, sizeof(string) - 1})
#define SHORT_COPY 32

static void unref_column(void *column)
{
    weir_column_unref(column);
}

static WeirColumn *spell(const WeirField *field, const WeirColumn *column)
{
    return field->type == WEIR_JSON ? weir_column_ref(column) : weir_column_to_json(field, column);
}

/* Columns and buffers are padded, so a short value goes as one fixed-size copy. */
static inline char *put_padded(char *out, WeirText text)
{
    if (text.size <= SHORT_COPY)
        memcpy(out, text.data, SHORT_COPY);
    else
        memcpy(out, text.data, text.size);
    return out + text.size;
}

static inline char *put(char *out, WeirText text)
{
    return mempcpy(out, text.data, text.size);
}

static inline char *put_value(char *out, const WeirColumn *json, size_t row)
{
    if (weir_column_is_null(json, row))
        return put(out, LITERAL("null"));
    return put_padded(out, weir_column_text(json, row));
}

typedef struct {
    const WeirField *field;
    WeirColumn **children; /* as json */
    WeirColumn *labels;    /* a struct's `"name":` for each child */
    const int32_t *offsets;
} Parts;

static char *put_struct(char *out, const Parts *parts, size_t row)
{
    for (size_t i = 0; i < parts->field->child_count; i++) {
        out = put_padded(out, weir_column_text(parts->labels, i));
        out = put_value(out, parts->children[i], row);
        *out++ = ',';
    }
    return out;
}

static bool is_object(const WeirField *field)
{
    return field->shape == WEIR_SHAPE_STRUCT ||
           (field->shape == WEIR_SHAPE_MAP && field->children[0].type == WEIR_TEXT);
}

/* NULL for a NULL key in an object. */
static char *put_items(char *out, const Parts *parts, size_t row)
{
    bool object = is_object(parts->field);
    for (size_t i = (size_t)parts->offsets[row]; i < (size_t)parts->offsets[row + 1]; i++) {
        if (parts->field->shape == WEIR_SHAPE_LIST) {
            out = put_value(out, parts->children[0], i);
        } else if (object) {
            if (weir_column_is_null(parts->children[0], i))
                return NULL;
            out = put_value(out, parts->children[0], i);
            *out++ = ':';
            out = put_value(out, parts->children[1], i);
        } else {
            out = put_value(put(out, LITERAL("{\"key\":")), parts->children[0], i);
            out = put_value(put(out, LITERAL(",\"value\":")), parts->children[1], i);
            *out++ = '}';
        }
        *out++ = ',';
    }
    return out;
}

static WeirColumn *struct_labels(const WeirField *field)
{
    WeirColumn *labels = weir_column_new(WEIR_TEXT, field->child_count);
    for (size_t i = 0; field->shape == WEIR_SHAPE_STRUCT && i < field->child_count; i++) {
        const char *name = field->children[i].name;
        weir_json_append_string(&labels->data, name, strlen(name));
        weir_buffer_append(&labels->data, ":", 1);
        weir_column_end_value(labels);
    }
    return labels;
}

static size_t size_bound(const Parts *parts, size_t length)
{
    size_t size = length * (parts->labels->data.size + 2);
    for (size_t i = 0; i < parts->field->child_count; i++) {
        const WeirColumn *child = parts->children[i];
        size_t punctuation = parts->field->shape == WEIR_SHAPE_MAP ? sizeof ",\"value\":" : 1;
        size += child->data.size + child->length * punctuation +
                weir_column_null_count(child) * strlen("null");
    }
    return size;
}

static bool fail_too_large(WeirError **error)
{
    return weir_fail(error, "nested values take more than 2 GiB as JSON");
}

static bool join(WeirColumn *column, const Parts *parts, const uint8_t *validity, size_t length,
                 WeirError **error)
{
    size_t bound = size_bound(parts, length);
    if (bound > INT32_MAX)
        return fail_too_large(error);
    const char *brackets = is_object(parts->field) ? "{}" : "[]";
    char *start = weir_buffer_reserve(&column->data, bound);
    char *out = start;
    int32_t *offsets = column->values;
    for (size_t row = 0; row < length; row++) {
        if (validity && !(validity[row >> 3] >> (row & 7) & 1)) {
            weir_column_set_null(column, row);
        } else {
            *out++ = brackets[0];
            out = parts->field->shape == WEIR_SHAPE_STRUCT ? put_struct(out, parts, row)
                                                           : put_items(out, parts, row);
            if (!out)
                return weir_fail(error, "a map has a NULL key");
            out -= out[-1] == ',';
            *out++ = brackets[1];
        }
        offsets[row + 1] = (int32_t)(out - start);
    }
    column->data.size = (size_t)(out - start);
    column->length = length;
    return true;
}

WeirColumn *weir_nest(const WeirField *field, WeirColumn *const *children, const int32_t *offsets,
                      const uint8_t *validity, size_t length, WeirError **error)
{
    g_autoptr(GPtrArray) spelt = g_ptr_array_new_with_free_func(unref_column);
    for (size_t i = 0; i < field->child_count; i++)
        g_ptr_array_add(spelt, spell(&field->children[i], children[i]));
    g_autoptr(WeirColumn) labels = struct_labels(field);
    Parts parts = {field, (WeirColumn **)spelt->pdata, labels, offsets};
    g_autoptr(WeirColumn) column = weir_column_new(WEIR_JSON, length);
    return join(column, &parts, validity, length, error) ? g_steal_pointer(&column) : NULL;
}

WeirColumn *weir_nest_union(const WeirField *fields, WeirColumn *const *branches,
                            const uint8_t *tags, const uint32_t *rows, size_t length,
                            WeirError **error)
{
    g_autoptr(WeirColumn) column = weir_column_new(WEIR_JSON, length);
    for (size_t i = 0; i < length; i++) {
        if (weir_column_is_null(branches[tags[i]], rows[i])) {
            weir_column_append_null(column);
            continue;
        }
        weir_json_append_value(&column->data, &fields[tags[i]], branches[tags[i]], rows[i]);
        if (column->data.size > INT32_MAX) {
            fail_too_large(error);
            return NULL;
        }
        weir_column_end_value(column);
    }
    return g_steal_pointer(&column);
}
