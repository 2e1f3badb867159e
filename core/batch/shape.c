#include "shape.h"

#include "number_range.h"

#include <weir/autoptr.h>

/* Past these, objects are more likely maps or trees than records, and stay plain JSON. */
enum { MOST_MEMBERS = 256, MOST_PARTS = 2048, DEEPEST = 24 };

typedef enum { UNSEEN, TRUTH, NUMBER, STRING, ARRAY, OBJECT, MIXED } Kind;

struct Shape {
    Kind kind;
    NumberRange range;
    GPtrArray *children; /* the members, or an array's one element */
    char *name;
    size_t name_size;
    uint64_t visits;     /* objects seen here */
    uint64_t last_visit; /* of the parent, to notice a key that comes twice */
    size_t parts;        /* of the whole tree, counted at its root */
};

Shape *shape_new(void)
{
    return g_new0(Shape, 1);
}

static void give_up(Shape *shape)
{
    shape->kind = MIXED;
    g_clear_pointer(&shape->children, g_ptr_array_unref);
}

void shape_free(Shape *shape)
{
    if (!shape)
        return;
    give_up(shape);
    g_free(shape->name);
    g_free(shape);
}

/* Whether values of this kind still matter. */
static bool admit(Shape *shape, Kind kind)
{
    if (shape->kind == UNSEEN) {
        shape->kind = kind;
        if (kind == ARRAY || kind == OBJECT)
            shape->children = g_ptr_array_new_with_free_func((GDestroyNotify)shape_free);
    } else if (shape->kind != kind) {
        give_up(shape);
    }
    return shape->kind != MIXED;
}

/* Members mostly come in one order, so the search starts after the last one found. Returns NULL,
 * having given up, if there is no room for a new one. */
static Shape *find_child(Shape *root, Shape *shape, WeirText name, unsigned *next)
{
    GPtrArray *children = shape->children;
    for (unsigned tried = 0; tried < children->len; tried++) {
        *next = *next < children->len ? *next : 0;
        Shape *child = children->pdata[(*next)++];
        if (child->name_size == name.size && memcmp(child->name, name.data, name.size) == 0)
            return child;
    }
    if (children->len == MOST_MEMBERS || ++root->parts > MOST_PARTS || !name.size ||
        memchr(name.data, '\0', name.size)) {
        give_up(shape);
        return NULL;
    }
    Shape *child = shape_new();
    child->name = g_strndup(name.data, name.size);
    child->name_size = name.size;
    g_ptr_array_add(children, child);
    return child;
}

static void observe(Shape *root, Shape *shape, WeirText value, int depth);

static void observe_children(Shape *root, Shape *shape, WeirText rest, int depth)
{
    g_auto(WeirBuffer) scratch = {0};
    WeirText key, value, name = {"element", strlen("element")};
    unsigned next = 0;
    shape->visits++;
    while (weir_json_next(&rest, &key, &value)) {
        if (shape->kind == OBJECT)
            name = weir_json_string(key, &scratch);
        Shape *child = find_child(root, shape, name, &next);
        if (!child || (shape->kind == OBJECT && child->last_visit == shape->visits)) {
            give_up(shape);
            return;
        }
        child->last_visit = shape->visits;
        observe(root, child, value, depth + 1);
    }
}

static void observe(Shape *root, Shape *shape, WeirText value, int depth)
{
    switch (weir_json_kind(value)) {
    case WEIR_CELL_NULL:
        break;
    case WEIR_CELL_BOOL:
        admit(shape, TRUTH);
        break;
    case WEIR_CELL_STRING:
        admit(shape, STRING);
        break;
    case WEIR_CELL_NUMBER:
        if (admit(shape, NUMBER))
            number_range_add_text(&shape->range, value);
        break;
    default:
        if (admit(shape, depth == DEEPEST ? MIXED : *value.data == '[' ? ARRAY : OBJECT))
            observe_children(root, shape, value, depth);
    }
}

void shape_observe(Shape *shape, WeirText value)
{
    observe(shape, shape, value, 0);
}

static void merge(Shape *root, Shape *shape, const Shape *other)
{
    if (other->kind == UNSEEN || !admit(shape, other->kind))
        return;
    number_range_merge(&shape->range, other->range);
    unsigned next = 0;
    for (unsigned i = 0; shape->children && i < other->children->len; i++) {
        const Shape *theirs = other->children->pdata[i];
        Shape *child = find_child(root, shape, (WeirText){theirs->name, theirs->name_size}, &next);
        if (child)
            merge(root, child, theirs);
    }
}

void shape_merge(Shape *shape, const Shape *other)
{
    merge(shape, shape, other);
}

static WeirField container_field(const Shape *shape)
{
    size_t count = shape->children->len;
    if (!count && shape->kind == OBJECT)
        return (WeirField){.type = WEIR_JSON};
    WeirField *children = g_new(WeirField, MAX(count, 1));
    if (!count)
        children[0] = (WeirField){.name = g_strdup("element"), .type = WEIR_TEXT};
    for (size_t i = 0; i < count; i++)
        children[i] = shape_field(shape->children->pdata[i]);
    return (WeirField){
        .type = WEIR_JSON,
        .shape = shape->kind == ARRAY ? WEIR_SHAPE_LIST : WEIR_SHAPE_STRUCT,
        .children = children,
        .child_count = MAX(count, 1),
    };
}

WeirField shape_field(const Shape *shape)
{
    WeirField field = {.type = shape->kind == TRUTH ? WEIR_BOOL : WEIR_TEXT};
    if (shape->children)
        field = container_field(shape);
    else if (shape->kind == NUMBER)
        field = number_range_field(shape->range, false);
    if (shape->kind == MIXED || (shape->kind == NUMBER && field.type == WEIR_TEXT))
        field.type = WEIR_JSON;
    field.name = g_strdup(shape->name);
    return field;
}
