#include "outline.h"

#include "names.h"

static void node_free(void *data)
{
    Node *node = data;
    g_free(node->local);
    g_free(node->prefix);
    g_free(node->uri);
    g_free(node->name);
    g_clear_pointer(&node->children, g_hash_table_unref);
    g_free(node);
}

Outline *outline_new(void)
{
    Outline *outline = g_new0(Outline, 1);
    outline->nodes = g_ptr_array_new_with_free_func(node_free);
    outline->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    outline->document = g_new0(Node, 1);
    outline_rewind(outline);
    return outline;
}

void outline_free(Outline *outline)
{
    node_free(outline->document);
    g_ptr_array_unref(outline->nodes);
    g_hash_table_unref(outline->names);
    g_free(outline);
}

void outline_rewind(Outline *outline)
{
    outline->open = outline->document;
    outline->document->occurrence = ++outline->occurrences;
}

static bool claim_name(Outline *outline, const Node *parent, const char *name)
{
    return g_hash_table_add(outline->names, g_strdup_printf("%p %s", (const void *)parent, name));
}

/* A prefix is shown only where the namespace changes. */
static char *unique_name(Outline *outline, const Node *node)
{
    g_autofree char *local = name_unescape(node->local);
    bool is_foreign = node->prefix && (!node->uri || g_strcmp0(node->uri, node->parent->uri) != 0);
    g_autofree char *base =
        is_foreign ? g_strconcat(node->prefix, ":", local, NULL) : g_steal_pointer(&local);
    char *name = g_strdup(base);
    for (unsigned number = 2; !claim_name(outline, node->parent, name); number++) {
        /* Counting through thousands of namesakes for each one would take quadratic time. */
        number = number < 10 ? number : MAX(number, outline->nodes->len);
        g_free(name);
        name = g_strdup_printf("%s_%u", base, number);
    }
    return name;
}

static Node *add_node(Outline *outline, const XmlName *name, bool is_attribute)
{
    Node *parent = outline->open, *node = g_new(Node, 1);
    *node = (Node){
        .parent = parent,
        .local = g_strdup(name->local),
        .prefix = g_strdup(name->prefix),
        .uri = g_strdup(name->uri),
        .is_attribute = is_attribute,
    };
    node->name = unique_name(outline, node);
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = node;
    parent->last_child = node;
    parent->has_elements |= !is_attribute;
    g_ptr_array_add(outline->nodes, node);
    return node;
}

/* A prefix that nothing declares stands in for its namespace. */
static const char *space_of(const char *uri, const char *prefix)
{
    return uri ? uri : prefix ? prefix : "";
}

static Node *look_up(Outline *outline, const XmlName *name, bool is_attribute, GError **error)
{
    Node *parent = outline->open;
    if (!parent->children)
        parent->children = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *identity = g_strconcat(is_attribute ? "@" : "", name->local, " ",
                                            space_of(name->uri, name->prefix), NULL);
    Node *node = g_hash_table_lookup(parent->children, identity);
    if (node)
        return node;
    if (outline->nodes->len == WEIR_MAX_COLUMNS) {
        weir_fail(error, "more than %d different paths of elements and attributes",
                  WEIR_MAX_COLUMNS);
        return NULL;
    }
    node = add_node(outline, name, is_attribute);
    g_hash_table_insert(parent->children, g_steal_pointer(&identity), node);
    return node;
}

static bool node_is(const Node *node, const XmlName *name, bool is_attribute)
{
    return node && node->is_attribute == is_attribute && g_str_equal(node->local, name->local) &&
           g_str_equal(space_of(node->uri, node->prefix), space_of(name->uri, name->prefix));
}

static void note_text(Node *node)
{
    node->has_text = true;
    for (; node && !node->holds_values; node = node->parent)
        node->holds_values = true;
}

Node *outline_enter(Outline *outline, const XmlName *name, bool is_attribute, GError **error)
{
    Node *parent = outline->open, *previous = parent->previous_child;
    Node *node = previous ? previous->guess : parent->first_child;
    if (!node_is(node, name, is_attribute) && !(node = look_up(outline, name, is_attribute, error)))
        return NULL;
    if (previous)
        previous->guess = node;
    parent->previous_child = node;

    node->count = node->parent_occurrence == parent->occurrence ? node->count + 1 : 1;
    node->most = MAX(node->most, node->count);
    node->parent_occurrence = parent->occurrence;
    node->occurrence = ++outline->occurrences;
    node->previous_child = NULL;
    if (is_attribute)
        note_text(node);
    else
        outline->open = node;
    return node;
}

void outline_leave(Outline *outline)
{
    outline->open = outline->open->parent;
}

bool outline_text(Outline *outline, WeirText text)
{
    for (size_t i = 0; i < text.size; i++) {
        if ((uint8_t)text.data[i] > ' ') {
            note_text(outline->open);
            return true;
        }
    }
    return false;
}

char *node_path(const Node *node)
{
    GString *path = g_string_new(NULL);
    for (; node->parent; node = node->parent) {
        g_string_prepend(path, node->local);
        g_string_prepend(path, node->is_attribute ? "/@" : "/");
    }
    return g_string_free(path, false);
}
