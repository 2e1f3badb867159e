#include "plan.h"

#include <weir/nested.h>

#define INT32_DIGITS 9
#define INT64_DIGITS 18

/* Where the walk through the schema is. */
typedef struct {
    Plan *plan;
    GArray *route;
    GPtrArray *path;
} Walk;

static void store_as(StoredLeaf *leaf, Physical physical, size_t width, Annotation annotation)
{
    leaf->physical = physical;
    leaf->width = width;
    leaf->annotation = annotation;
}

static void store_as_integer(StoredLeaf *leaf, bool wide, Annotation annotation)
{
    store_as(leaf, wide ? PHYSICAL_INT64 : PHYSICAL_INT32, wide ? 8 : 4, annotation);
}

static void choose_for_integer(StoredLeaf *leaf, WeirType type)
{
    Annotation annotation = {LOGICAL_INTEGER, .bits = 8 * (int64_t)weir_type_width(type),
                             .is_signed = type < WEIR_UINT8};
    store_as_integer(leaf, annotation.bits == 64,
                     type == WEIR_INT32 || type == WEIR_INT64 ? (Annotation){0} : annotation);
}

/* Parquet has no seconds, so they become milliseconds. */
static void choose_for_clock(StoredLeaf *leaf, const WeirField *field)
{
    bool time = field->type == WEIR_TIME;
    Annotation annotation = {time ? LOGICAL_TIME : LOGICAL_TIMESTAMP,
                             .unit = MAX(field->unit / WEIR_MILLIS, UNIT_MILLIS),
                             .utc = field->type == WEIR_TIMESTAMPTZ};
    store_as_integer(leaf, !time || annotation.unit != UNIT_MILLIS, annotation);
}

static void choose_storage(StoredLeaf *leaf, const WeirField *field)
{
    Annotation decimal = {LOGICAL_DECIMAL, field->precision, field->scale};
    if (weir_type_is_integer(field->type))
        choose_for_integer(leaf, field->type);
    else if (field->type >= WEIR_TIME && field->type <= WEIR_TIMESTAMPTZ)
        choose_for_clock(leaf, field);
    else if (field->type == WEIR_DATE)
        store_as_integer(leaf, false, (Annotation){LOGICAL_DATE});
    else if (field->type == WEIR_DECIMAL && field->precision <= INT64_DIGITS)
        store_as_integer(leaf, field->precision > INT32_DIGITS, decimal);
    else if (field->type == WEIR_DECIMAL)
        store_as(leaf, PHYSICAL_FIXED, 16, decimal);
    else if (field->type == WEIR_UUID)
        store_as(leaf, PHYSICAL_FIXED, 16, (Annotation){LOGICAL_UUID});
    else if (field->type == WEIR_BOOL)
        store_as(leaf, PHYSICAL_BOOLEAN, 4, (Annotation){0});
    else if (field->type == WEIR_FLOAT32)
        store_as(leaf, PHYSICAL_FLOAT, 4, (Annotation){0});
    else if (field->type == WEIR_FLOAT64)
        store_as(leaf, PHYSICAL_DOUBLE, 8, (Annotation){0});
    else if (field->type == WEIR_BINARY)
        store_as(leaf, PHYSICAL_BYTES, 0, (Annotation){0});
    else
        store_as(leaf, PHYSICAL_BYTES, 0,
                 (Annotation){field->type == WEIR_JSON ? LOGICAL_JSON : LOGICAL_STRING});
}

static void put_annotation(ThriftWriter *element, const Annotation *annotation)
{
    if (annotation->logical == LOGICAL_NONE)
        return;
    int converted = annotation_to_converted(annotation);
    if (converted >= 0)
        thrift_put_i32(element, 6, converted);
    if (annotation->logical == LOGICAL_DECIMAL) {
        thrift_put_i32(element, 7, annotation->scale);
        thrift_put_i32(element, 8, annotation->precision);
    }
    ThriftWriter choice = thrift_put_struct(element, 10);
    ThriftWriter details = thrift_put_struct(&choice, (int)annotation->logical);
    if (annotation->logical == LOGICAL_DECIMAL) {
        thrift_put_i32(&details, 1, annotation->scale);
        thrift_put_i32(&details, 2, annotation->precision);
    } else if (annotation->logical == LOGICAL_INTEGER) {
        thrift_put_i8(&details, 1, (int8_t)annotation->bits);
        thrift_put_bool(&details, 2, annotation->is_signed);
    } else if (annotation->unit) {
        thrift_put_bool(&details, 1, annotation->utc);
        ThriftWriter unit = thrift_put_struct(&details, 2);
        thrift_put_empty_struct(&unit, (int)annotation->unit);
        thrift_end(&unit);
    }
    thrift_end(&details);
    thrift_end(&choice);
}

static void add_group(Plan *plan, const char *name, int repetition, size_t children, int logical)
{
    ThriftWriter element = {&plan->elements};
    thrift_put_i32(&element, 3, repetition);
    thrift_put_bytes(&element, 4, name, strlen(name));
    thrift_put_i32(&element, 5, (int64_t)children);
    put_annotation(&element, &(Annotation){logical});
    thrift_end(&element);
    plan->element_count++;
}

static void add_leaf(Walk *walk, StoredLeaf leaf, const char *name, int repetition)
{
    choose_storage(&leaf, leaf.field);
    leaf.route_length = walk->route->len;
    leaf.route = g_memdup2(walk->route->data, leaf.route_length * sizeof *leaf.route);
    leaf.path_length = walk->path->len;
    for (size_t i = 0; i < leaf.path_length; i++) {
        varint_append(&leaf.path, strlen(walk->path->pdata[i]));
        weir_buffer_append_string(&leaf.path, walk->path->pdata[i]);
    }
    g_array_append_val(walk->plan->leaves, leaf);

    ThriftWriter element = {&walk->plan->elements};
    thrift_put_i32(&element, 1, leaf.physical);
    if (leaf.physical == PHYSICAL_FIXED)
        thrift_put_i32(&element, 2, (int64_t)leaf.width);
    thrift_put_i32(&element, 3, repetition);
    thrift_put_bytes(&element, 4, name, strlen(name));
    put_annotation(&element, &leaf.annotation);
    thrift_end(&element);
    walk->plan->element_count++;
}

static void add_children(Walk *walk, WeirField *parent, StoredLeaf levels);

static void add_field(Walk *walk, WeirField *field, const char *name, int repetition,
                      StoredLeaf levels)
{
    guint path_length = walk->path->len;
    g_ptr_array_add(walk->path, (char *)name);
    levels.max_definition += repetition == OPTIONAL;
    if (!field->child_count)
        field->shape = WEIR_SHAPE_ANY;
    if (!weir_field_has_shape(field)) {
        levels.field = field;
        add_leaf(walk, levels, name, repetition);
    } else if (field->shape == WEIR_SHAPE_STRUCT) {
        add_group(walk->plan, name, repetition, field->child_count, LOGICAL_NONE);
        add_children(walk, field, levels);
    } else {
        bool map = field->shape == WEIR_SHAPE_MAP;
        const char *items = map ? "key_value" : "list";
        add_group(walk->plan, name, repetition, 1, map ? LOGICAL_MAP : LOGICAL_LIST);
        add_group(walk->plan, items, REPEATED, field->child_count, LOGICAL_NONE);
        g_ptr_array_add(walk->path, (char *)items);
        levels.max_definition++;
        levels.max_repetition++;
        add_children(walk, field, levels);
    }
    g_ptr_array_set_size(walk->path, (gint)path_length);
}

static void add_children(Walk *walk, WeirField *parent, StoredLeaf levels)
{
    WeirField *children = g_memdup2(parent->children, parent->child_count * sizeof *children);
    g_ptr_array_add(walk->plan->allocations, children);
    parent->children = children;
    for (size_t i = 0; i < parent->child_count; i++) {
        bool key = parent->shape == WEIR_SHAPE_MAP && i == 0;
        const char *name = parent->shape == WEIR_SHAPE_STRUCT ? children[i].name
                           : parent->shape == WEIR_SHAPE_LIST ? "element"
                           : key                              ? "key"
                                                              : "value";
        g_array_append_val(walk->route, i);
        add_field(walk, &children[i], name, key ? REQUIRED : OPTIONAL, levels);
        g_array_set_size(walk->route, walk->route->len - 1);
    }
}

void plan_init(Plan *plan, const WeirSchema *schema)
{
    *plan = (Plan){
        .field_count = schema->count,
        .leaves = g_array_new(FALSE, FALSE, sizeof(StoredLeaf)),
        .allocations = g_ptr_array_new_with_free_func(g_free),
    };
    g_autoptr(GArray) route = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    WeirField root = {
        .shape = WEIR_SHAPE_STRUCT, .children = schema->fields, .child_count = schema->count};
    add_group(plan, "schema", REQUIRED, schema->count, LOGICAL_NONE);
    add_children(&(Walk){plan, route, path}, &root, (StoredLeaf){0});
    plan->fields = root.children;
}

void plan_clear(Plan *plan)
{
    for (size_t i = 0; i < plan->leaves->len; i++) {
        StoredLeaf *leaf = &g_array_index(plan->leaves, StoredLeaf, i);
        g_free(leaf->route);
        weir_buffer_clear(&leaf->path);
    }
    g_array_unref(plan->leaves);
    g_ptr_array_unref(plan->allocations);
    weir_buffer_clear(&plan->elements);
}
