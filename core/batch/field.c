#include "field.h"

#include <glib.h>
#include <string.h>

WeirField field_copy(const WeirField *field)
{
    WeirField copy = *field;
    copy.name = g_strdup(field->name);
    copy.native = g_strdup(field->native);
    WeirField *children = g_new(WeirField, field->child_count);
    for (size_t i = 0; i < field->child_count; i++)
        children[i] = field_copy(&field->children[i]);
    copy.children = children;
    return copy;
}

void field_clear(WeirField *field)
{
    WeirField *children = (WeirField *)field->children;
    for (size_t i = 0; i < field->child_count; i++)
        field_clear(&children[i]);
    g_free(children);
    g_free((char *)field->name);
    g_free((char *)field->native);
    *field = (WeirField){0};
}

size_t weir_type_width(WeirType type)
{
    static const uint8_t widths[] = {
        [WEIR_BOOL] = 1,      [WEIR_INT8] = 1,        [WEIR_INT16] = 2,   [WEIR_INT32] = 4,
        [WEIR_INT64] = 8,     [WEIR_UINT8] = 1,       [WEIR_UINT16] = 2,  [WEIR_UINT32] = 4,
        [WEIR_UINT64] = 8,    [WEIR_FLOAT32] = 4,     [WEIR_FLOAT64] = 8, [WEIR_DECIMAL] = 16,
        [WEIR_DATE] = 4,      [WEIR_TIME] = 8,        [WEIR_UUID] = 16,   [WEIR_TEXT] = 4,
        [WEIR_TIMESTAMP] = 8, [WEIR_TIMESTAMPTZ] = 8, [WEIR_BINARY] = 4,  [WEIR_JSON] = 4,
        [WEIR_CELLS] = 8,
    };
    return widths[type];
}

static bool is_unsigned(WeirType type)
{
    return type == WEIR_BOOL || (type >= WEIR_UINT8 && type <= WEIR_UINT64);
}

WeirInt128 type_maximum(WeirType type)
{
    if (type == WEIR_BOOL)
        return 1;
    size_t width = weir_type_is_integer(type) || type == WEIR_DATE ? weir_type_width(type) : 8;
    return ((WeirInt128)1 << (width * 8 - !is_unsigned(type))) - 1;
}

WeirInt128 type_minimum(WeirType type)
{
    return is_unsigned(type) ? 0 : -type_maximum(type) - 1;
}

static bool same_shape(const WeirField *a, const WeirField *b)
{
    if (a->shape != b->shape || a->child_count != b->child_count)
        return false;
    for (size_t i = 0; i < a->child_count; i++) {
        const WeirField *first = &a->children[i], *second = &b->children[i];
        if (a->shape == WEIR_SHAPE_STRUCT && g_strcmp0(first->name, second->name) != 0)
            return false;
        if (!weir_field_same_type(first, second))
            return false;
    }
    return true;
}

bool weir_field_same_type(const WeirField *a, const WeirField *b)
{
    if (a->type != b->type)
        return false;
    if (a->type == WEIR_DECIMAL)
        return a->precision == b->precision && a->scale == b->scale;
    if (type_has_unit(a->type))
        return a->unit == b->unit;
    return a->type != WEIR_JSON || same_shape(a, b);
}
