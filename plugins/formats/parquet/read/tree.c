#include "tree.h"

typedef struct {
    Tree *tree;
    ThriftList elements; /* depth first */
    ThriftList orders;
    WeirError **error;
} Builder;

typedef struct {
    uint32_t definition;
    uint32_t repetition;
    int depth;
} Levels;

static bool build_value(Builder *builder, Node *node, const SchemaElement *element, Levels levels);

static void *keep(Builder *builder, void *memory)
{
    g_ptr_array_add(builder->tree->allocations, memory);
    return memory;
}

static void add_children(Builder *builder, Node *node, WeirShape shape, size_t count)
{
    WeirField *fields = keep(builder, g_new0(WeirField, count));
    node->children = keep(builder, g_new0(Node, count));
    for (size_t i = 0; i < count; i++)
        node->children[i].field = &fields[i];
    node->field->type = WEIR_JSON;
    node->field->shape = shape;
    node->field->children = fields;
    node->field->child_count = count;
}

/* Makes the node a list or map, and returns the levels of its items. */
static Levels add_items(Builder *builder, Node *node, WeirShape shape, Levels levels)
{
    add_children(builder, node, shape, shape == WEIR_SHAPE_MAP ? 2 : 1);
    node->children[0].field->name = shape == WEIR_SHAPE_MAP ? "key" : "element";
    if (shape == WEIR_SHAPE_MAP)
        node->children[1].field->name = "value";
    node->repetition = levels.repetition + 1;
    return (Levels){levels.definition + 1, levels.repetition + 1, levels.depth + 1};
}

static void begin_node(Builder *builder, Node *node, Levels levels)
{
    node->definition = levels.definition;
    node->first_leaf = builder->tree->leaves->len;
}

static bool end_node(Builder *builder, Node *node)
{
    node->leaf_count = builder->tree->leaves->len - node->first_leaf;
    return true;
}

/* Takes the next element. One that repeats outside any list is itself a list. */
static bool build_field(Builder *builder, Node *node, Levels levels)
{
    SchemaElement element;
    if (!footer_next_element(&builder->elements, &element, builder->error))
        return false;
    if (!node->field->name)
        node->field->name = keep(builder, g_utf8_make_valid(element.name.data, element.name.size));
    if (element.repetition == OPTIONAL)
        levels.definition++;
    else
        node->field->flags |= WEIR_FIELD_NOT_NULL;
    if (element.repetition != REPEATED)
        return build_value(builder, node, &element, levels);
    begin_node(builder, node, levels);
    levels = add_items(builder, node, WEIR_SHAPE_LIST, levels);
    return build_value(builder, node->children, &element, levels) && end_node(builder, node);
}

static bool build_struct(Builder *builder, Node *node, size_t count, Levels levels)
{
    if (count > WEIR_MAX_COLUMNS)
        return weir_fail(builder->error, "the file has more than %d columns", WEIR_MAX_COLUMNS);
    add_children(builder, node, WEIR_SHAPE_STRUCT, count);
    levels.depth++;
    for (Node *child = node->children; count--; child++) {
        if (!build_field(builder, child, levels))
            return false;
        WeirBuffer key = {0};
        weir_json_append_string(&key, child->field->name, strlen(child->field->name));
        weir_buffer_append(&key, ":", 1);
        child->key = (WeirText){keep(builder, g_memdup2(key.data, key.size)), key.size};
        weir_buffer_clear(&key);
    }
    return true;
}

static bool build_leaf(Builder *builder, Node *node, const SchemaElement *element, Levels levels)
{
    Leaf leaf = {
        .field = node->field,
        .order = footer_next_order(&builder->orders),
        .max_definition = levels.definition,
        .max_repetition = levels.repetition,
    };
    if (!leaf_describe(&leaf, element, builder->error))
        return false;
    g_array_append_val(builder->tree->leaves, leaf);
    return true;
}

/* Whether the repeated part of a list is its item, as in older files, and no wrapper around one. */
static bool is_item(const SchemaElement *repeated, const SchemaElement *list, ThriftList rest)
{
    SchemaElement inner;
    if (repeated->child_count != 1 || !footer_next_element(&rest, &inner, NULL) ||
        inner.repetition == REPEATED)
        return true;
    g_autofree char *name = g_strndup(repeated->name.data, repeated->name.size);
    g_autofree char *tuple = g_strdup_printf("%.*s_tuple", (int)list->name.size, list->name.data);
    return g_str_equal(name, "array") || g_str_equal(name, tuple);
}

static bool build_group(Builder *builder, Node *node, const SchemaElement *element, Levels levels)
{
    int64_t logical = element->annotation.logical;
    ThriftList rest = builder->elements;
    SchemaElement repeated;
    if ((logical != LOGICAL_LIST && logical != LOGICAL_MAP) || element->child_count != 1 ||
        !footer_next_element(&rest, &repeated, NULL) || repeated.repetition != REPEATED)
        return build_struct(builder, node, (size_t)element->child_count, levels);
    builder->elements = rest;
    if (logical == LOGICAL_MAP && repeated.child_count == 2) {
        levels = add_items(builder, node, WEIR_SHAPE_MAP, levels);
        return build_field(builder, &node->children[0], levels) &&
               build_field(builder, &node->children[1], levels);
    }
    /* A map without values is a list of its keys. */
    levels = add_items(builder, node, WEIR_SHAPE_LIST, levels);
    return is_item(&repeated, element, rest)
               ? build_value(builder, node->children, &repeated, levels)
               : build_field(builder, node->children, levels);
}

static bool build_value(Builder *builder, Node *node, const SchemaElement *element, Levels levels)
{
    if (levels.depth > WEIR_MAX_NESTING)
        return weir_fail(builder->error, "a column is nested more than %d deep", WEIR_MAX_NESTING);
    begin_node(builder, node, levels);
    bool built = element->child_count ? build_group(builder, node, element, levels)
                                      : build_leaf(builder, node, element, levels);
    return built && end_node(builder, node);
}

bool tree_read(Tree *tree, const Footer *footer, WeirError **error)
{
    tree->leaves = g_array_new(FALSE, FALSE, sizeof(Leaf));
    tree->allocations = g_ptr_array_new_with_free_func(g_free);
    tree->root.field = &tree->root_field;
    Builder builder = {tree, footer->schema, footer->orders, error};
    SchemaElement root;
    if (!footer_next_element(&builder.elements, &root, error) ||
        !build_struct(&builder, &tree->root, (size_t)root.child_count, (Levels){0}))
        return false;
    return !builder.elements.count || fail_damaged(error, "its schema is malformed");
}

void tree_clear(Tree *tree)
{
    g_clear_pointer(&tree->leaves, g_array_unref);
    g_clear_pointer(&tree->allocations, g_ptr_array_unref);
}
