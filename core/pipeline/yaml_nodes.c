#include "pipeline/yaml_nodes.h"

#include "plugin/options.h"
#include <string.h>

/* libyaml takes quadratic time over deep flow nesting, and merges of merges multiply. */
enum { LARGEST_FILE = 1 << 20, DEEPEST_NESTING = 256, MOST_MERGES = 1000 };

static void document_free(void *document)
{
    yaml_document_delete(document);
    g_free(document);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)

static bool is_too_deep(const char *text, size_t size)
{
    g_auto(yaml_parser_t) parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    for (yaml_token_t token; yaml_parser_scan(&parser, &token) && token.type != YAML_NO_TOKEN;) {
        yaml_token_delete(&token);
        if (parser.flow_level > DEEPEST_NESTING)
            return true;
    }
    return false;
}

GPtrArray *yaml_read_file(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    size_t size;
    if (!g_file_get_contents(path, &text, &size, NULL)) {
        weir_fail_errno(error, "cannot read the file");
        return NULL;
    }
    if (size > LARGEST_FILE || is_too_deep(text, size)) {
        weir_fail(error, "a pipeline file may have %d bytes and %d levels; to read data, use -f",
                  LARGEST_FILE, DEEPEST_NESTING);
        return NULL;
    }
    g_auto(yaml_parser_t) parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    g_autoptr(GPtrArray) documents = g_ptr_array_new_with_free_func(document_free);
    for (yaml_document_t document; yaml_parser_load(&parser, &document);) {
        const yaml_node_t *root = yaml_document_get_root_node(&document);
        if (root && !node_is_empty(root))
            g_ptr_array_add(documents, g_memdup2(&document, sizeof document));
        else
            yaml_document_delete(&document);
        if (!root)
            return g_steal_pointer(&documents);
    }
    bool at_variable = parser.problem_mark.index && parser.problem_mark.index < size &&
                       text[parser.problem_mark.index - 1] == '$';
    weir_fail(error, "line %zu: %s%s", parser.problem_mark.line + 1, parser.problem,
              at_variable ? "; inside { } or [ ], put a value with ${...} in quotes" : "");
    return NULL;
}

int node_line(const yaml_node_t *node)
{
    return (int)node->start_mark.line + 1;
}

static const char *scalar(const yaml_node_t *node)
{
    return (const char *)node->data.scalar.value;
}

bool node_is_empty(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*scalar(node) || g_str_equal(scalar(node), "~") || g_str_equal(scalar(node), "null"));
}

GPtrArray *node_items(const Nodes *nodes, yaml_node_t *node)
{
    GPtrArray *items = g_ptr_array_new();
    if (node->type != YAML_SEQUENCE_NODE) {
        g_ptr_array_add(items, node);
        return items;
    }
    for (const int *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
         item++)
        g_ptr_array_add(items, yaml_document_get_node(nodes->document, *item));
    return items;
}

typedef struct {
    GArray *members;
    GHashTable *keys;
    GPtrArray *maps; /* the node, then those merged into it, which yield to it */
} Gathering;

static bool gather_map(const Nodes *nodes, Gathering *gathering, size_t index, const char *what,
                       GError **error)
{
    const yaml_node_t *map = gathering->maps->pdata[index];
    if (map->type != YAML_MAPPING_NODE)
        return node_is_empty(map) ||
               weir_fail(error, "line %d: %s must be a map of keys and values", node_line(map),
                         what);
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(nodes->document, pair->key);
        yaml_node_t *value = yaml_document_get_node(nodes->document, pair->value);
        if (key->type != YAML_SCALAR_NODE)
            return weir_fail(
                error,
                "line %d: a key must be plain text; put a value that starts with { in quotes",
                node_line(key));
        if (g_str_equal(scalar(key), "<<"))
            g_ptr_array_extend_and_steal(gathering->maps, node_items(nodes, value));
        else if (g_hash_table_add(gathering->keys, (char *)scalar(key)))
            g_array_append_vals(gathering->members, &(Member){scalar(key), value, node_line(key)},
                                1);
        else if (index == 0)
            return weir_fail(error, "line %d: the key '%s' is repeated", node_line(key),
                             scalar(key));
    }
    return gathering->maps->len <= MOST_MERGES ||
           weir_fail(error, "line %d: more than %d maps are merged", node_line(map), MOST_MERGES);
}

GArray *node_members(const Nodes *nodes, yaml_node_t *node, const char *what, GError **error)
{
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) maps = g_ptr_array_new();
    g_ptr_array_add(maps, node);
    for (size_t i = 0; i < maps->len; i++)
        if (!gather_map(nodes, &(Gathering){members, keys, maps}, i, what, error))
            return NULL;
    return g_steal_pointer(&members);
}

char *node_text(const Nodes *nodes, yaml_node_t *node, const char *what, TextKind kind,
                GError **error)
{
    char *text = NULL;
    if (node->type != YAML_SCALAR_NODE)
        weir_fail(error, "%s must be text, not a list or a map", what);
    else
        text = variables_expand(nodes->variables, scalar(node), kind, error);
    if (!text)
        g_prefix_error(error, "line %d: ", node_line(node));
    return text;
}

char **node_texts(const Nodes *nodes, yaml_node_t *node, const char *what, GError **error)
{
    g_autoptr(GPtrArray) items = node_items(nodes, node);
    g_auto(GStrv) texts = g_new0(char *, items->len + 1);
    for (size_t i = 0; i < items->len; i++)
        if (!(texts[i] = node_text(nodes, items->pdata[i], what, PLAIN_TEXT, error)))
            return NULL;
    return g_steal_pointer(&texts);
}

static bool add_pairs(const Nodes *nodes, const Member *member, Settings *settings, GError **error)
{
    g_autoptr(GArray) pairs = node_members(nodes, member->value, member->key, error);
    for (size_t i = 0; pairs && i < pairs->len; i++) {
        const Member *pair = &g_array_index(pairs, Member, i);
        if (pairs->len == 1 && g_str_equal(pair->key, "table") && node_is_empty(pair->value))
            return weir_fail(error, "line %d: write \"{table}\" in quotes", pair->line);
        g_autofree char *value = node_text(nodes, pair->value, pair->key, PLAIN_TEXT, error);
        if (!value)
            return false;
        g_autofree char *item = g_strconcat(pair->key, "=", value, NULL);
        settings_add(settings, member->key, item, pair->line);
    }
    return pairs != NULL;
}

bool node_add_setting(const Nodes *nodes, const Member *member, Settings *settings, GError **error)
{
    if (member->value->type == YAML_MAPPING_NODE)
        return add_pairs(nodes, member, settings, error);
    if (node_is_empty(member->value) &&
        !(*scalar(member->value) && g_str_equal(member->key, "null")))
        return true;
    g_autoptr(GPtrArray) items = node_items(nodes, member->value);
    for (size_t i = 0; i < items->len; i++) {
        g_autofree char *value =
            node_text(nodes, items->pdata[i], member->key, text_kind_of_option(member->key), error);
        if (!value)
            return false;
        settings_add(settings, member->key, value, member->line);
    }
    return true;
}

bool member_fail_unknown(const Member *member, const char *keys, const GPtrArray *more,
                         GError **error)
{
    g_auto(GStrv) names = g_strsplit(keys, "|", -1);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (char **name = names; *name; name++)
        g_ptr_array_add(known, *name);
    if (more)
        g_ptr_array_extend(known, (GPtrArray *)more, NULL, NULL);
    return setting_fail_unknown(&(Setting){(char *)member->key, NULL, member->line}, known, error);
}
