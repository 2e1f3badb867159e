#include "shape.h"

#include "json_scan.h"
#include "number_range.h"
#include "plain_cell.h"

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
    WeirBuffer label;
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
    weir_buffer_clear(&shape->label);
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
    json_label_set(&child->label, child->name);
    g_ptr_array_add(children, child);
    return child;
}

/* Returns the number's end. A short one needs only its digits counted. */
ALWAYS_INLINE const char *observe_number(NumberRange *range, const char *start)
{
    bool negative = *start == '-';
    const char *digits = start + negative;
    size_t whole = count_digits(digits);
    size_t scale = digits[whole] == '.' ? count_digits(digits + whole + 1) : 0;
    const char *end = digits + whole + scale + (scale > 0);
    if (G_UNLIKELY(whole + scale > DOUBLE_DIGITS || (*end | 0x20) == 'e')) {
        end = json_skip_word(start);
        number_range_add_text(range, (WeirText){start, (size_t)(end - start)});
        return end;
    }
    range->needs |= (scale ? RANGE_FRACTION : 0) | (negative ? RANGE_NEGATIVE : 0);
    range->integer_digits = MAX(range->integer_digits, *digits == '0' ? 0 : (int)whole);
    range->scale = MAX(range->scale, (int)scale);
    return end;
}

/* The child for the key at `*at`, which it passes. */
ALWAYS_INLINE Shape *find_member(Shape *root, Shape *shape, const char **at, const char *end,
                                 unsigned *next)
{
    if (*next < shape->children->len) {
        Shape *expected = shape->children->pdata[*next];
        if (G_LIKELY(json_has_label(*at, &expected->label))) {
            *at += expected->label.size;
            ++*next;
            return expected;
        }
    }
    g_auto(WeirBuffer) scratch = {0};
    WeirText key = {*at, (size_t)(json_skip_string(*at, end) - *at)};
    *at += key.size + 1;
    return find_child(root, shape, weir_json_string(key, &scratch), next);
}

/* These read each byte once, and return the end of the value that starts at `at`. */
static const char *observe_container(Shape *root, Shape *shape, const char *at, const char *end,
                                     int depth);

ALWAYS_INLINE const char *observe(Shape *root, Shape *shape, const char *at, const char *end,
                                  int depth)
{
    if ((*at | 0x20) == '{')
        return observe_container(root, shape, at, end, depth);
    if (*at == 'n')
        return at + strlen("null");
    Kind kind = *at == '"' ? STRING : *at > '9' ? TRUTH : NUMBER;
    if ((shape->kind == kind || admit(shape, kind)) && kind == NUMBER)
        return observe_number(&shape->range, at);
    if (kind != STRING)
        return json_skip_word(at);
    const char *special = json_find_special_padded(at + 1, end);
    return *special == '"' ? special + 1 : json_skip_string(at, end);
}

static const char *observe_container(Shape *root, Shape *shape, const char *start, const char *end,
                                     int depth)
{
    Kind kind = depth == DEEPEST ? MIXED : *start == '[' ? ARRAY : OBJECT;
    if (!admit(shape, kind))
        return json_skip_value(start, end);
    if ((start[1] | 0x20) == '}')
        return start + 2;
    shape->visits++;
    unsigned next = 0;
    for (const char *at = start + 1;; at++) {
        Shape *child =
            kind == OBJECT ? find_member(root, shape, &at, end, &next)
            : shape->children->len
                ? shape->children->pdata[0]
                : find_child(root, shape, (WeirText){"element", strlen("element")}, &next);
        if (!child || (kind == OBJECT && child->last_visit == shape->visits)) {
            give_up(shape);
            return json_skip_value(start, end);
        }
        child->last_visit = shape->visits;
        at = observe(root, child, at, end, depth + 1);
        if (*at != ',')
            return at + 1;
    }
}

void shape_observe(Shape *shape, WeirText value)
{
    observe_container(shape, shape, value.data, value.data + value.size, 0);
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
