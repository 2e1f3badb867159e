#include "detect.h"

/* So few elements with only attributes, beside records with children, are a heading's links. */
enum { MOST_IN_HEADING = 8 };

static bool is_within(const Node *node, const Node *ancestor)
{
    while (node && node != ancestor)
        node = node->parent;
    return node;
}

static bool is_record(const Node *node)
{
    return node->most > 1 && node->first_child;
}

static bool is_better(const Node *node, const Node *best)
{
    if (!best)
        return true;
    return node->has_elements != best->has_elements ? node->has_elements : node->most > best->most;
}

static Node *best_below(const Node *parent, bool (*qualifies)(const Node *))
{
    Node *best = NULL;
    for (Node *child = parent->first_child; child; child = child->next) {
        Node *found = qualifies(child) ? child : best_below(child, qualifies);
        if (found && is_better(found, best))
            best = found;
    }
    return best;
}

Node *detect_records(const Outline *outline)
{
    return best_below(outline->document, is_record);
}

static Node *only_element_in(const Node *parent)
{
    Node *only = NULL;
    for (Node *child = parent->first_child; child; child = child->next) {
        if (only && !child->is_attribute)
            return NULL;
        only = child->is_attribute ? only : child;
    }
    return parent->has_text ? NULL : only;
}

/* As in orders, categories, ROWSET, OrderList or ArrayOfOrder. */
static bool is_named_for(const Node *list, const Node *element)
{
    g_autofree char *outer = g_ascii_strdown(list->local, -1);
    g_autofree char *inner = g_ascii_strdown(element->local, -1);
    size_t size = strlen(inner);
    if (g_str_has_prefix(outer, "arrayof"))
        return g_str_equal(outer + strlen("arrayof"), inner);
    if (inner[size - 1] == 'y' && strncmp(outer, inner, size - 1) == 0 &&
        g_str_equal(outer + size - 1, "ies"))
        return true;
    static const char *const endings[] = {"s", "es", "set", "list", "_list", "-list", NULL};
    return g_str_has_prefix(outer, inner) && g_strv_contains(endings, outer + size);
}

/* Passes through elements that only wrap another. Attributes make a record, except on the root. */
static Node *lone_record(Node *root, bool *named_as_row)
{
    for (Node *node = root, *inner;; node = inner) {
        inner = only_element_in(node);
        *named_as_row = inner && inner->first_child && is_named_for(node, inner);
        if (*named_as_row)
            return inner;
        if (!inner || (node != root && inner != node->first_child))
            return node;
        if (inner->most > 1)
            return inner;
        if (!inner->first_child)
            return node;
    }
}

static bool repeats(const Node *node)
{
    return node->most > 1;
}

Node *detect_rows(const Outline *outline, bool whole)
{
    Node *root = outline->document->first_child;
    if (!root || (whole && !root->has_elements && !root->holds_values))
        return NULL;
    bool named_as_row;
    Node *lone = lone_record(root, &named_as_row), *records = detect_records(outline);
    /* A list that happens to hold one order is not a list of that order's items. */
    if (whole && named_as_row && !(records && only_element_in(lone)))
        return lone;
    if (records)
        return records;
    Node *values = whole ? NULL : best_below(root, repeats);
    return values ? values : lone;
}

static bool has_same_fields(const Node *node, const Node *rows)
{
    size_t fields = 0, shared = 0;
    if (!node->children || !rows->children)
        return false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, node->children);
    for (void *identity; g_hash_table_iter_next(&iterator, &identity, NULL); fields++)
        shared += g_hash_table_contains(rows->children, identity);
    return shared * 2 > fields;
}

static bool has_values_besides(const Node *ancestor, const Node *rows)
{
    for (const Node *child = ancestor->first_child; child; child = child->next)
        if (child->holds_values && !is_within(rows, child))
            return true;
    return false;
}

static bool is_rival(const Node *node, const Node *rows)
{
    if (!node->holds_values || is_within(node, rows))
        return false;
    if (is_within(rows, node))
        return node->most > 1 && has_values_besides(node, rows);
    if (node->parent == rows->parent && has_same_fields(node, rows) &&
        node->has_elements == rows->has_elements)
        return true;
    bool is_lesser = !node->first_child || (rows->has_elements && !node->has_elements);
    return node->most > (is_lesser && rows->first_child ? MOST_IN_HEADING : 1);
}

bool detect_check_rivals(const Outline *outline, const Node *rows, GError **error)
{
    for (size_t i = 0; i < outline->nodes->len; i++) {
        const Node *node = outline->nodes->pdata[i];
        if (is_rival(node, rows)) {
            g_autofree char *one = node_path(rows), *other = node_path(node);
            return weir_fail(error, "the rows could be %s or %s; choose with --row-path", one,
                             other);
        }
    }
    return true;
}

const Node *detect_passed_over(const Outline *outline, const Node *rows)
{
    for (size_t i = 0; i < outline->nodes->len; i++) {
        const Node *node = outline->nodes->pdata[i];
        if (!node->is_attribute && !is_within(node, rows) &&
            (is_within(rows, node) ? node->has_text : node->holds_values))
            return node;
    }
    return NULL;
}

static bool step_names(const char *step, const Node *node)
{
    const char *colon = strchr(step, ':');
    if (colon && node->prefix &&
        !(g_str_has_prefix(step, node->prefix) && step + strlen(node->prefix) == colon))
        return false;
    return g_str_equal(step, "*") || g_str_equal(colon ? colon + 1 : step, node->local);
}

bool row_path_names(char *const *steps, size_t levels_short, const Node *node)
{
    size_t count = g_strv_length((char **)steps);
    for (size_t i = count - MIN(levels_short, count); i--; node = node->parent) {
        /* An empty step comes from the leading slash, or from //, which skips any levels. */
        if (!*steps[i])
            return i > 0 || !node->parent;
        if (!node->parent || node->is_attribute || !step_names(steps[i], node))
            return false;
    }
    return true;
}
