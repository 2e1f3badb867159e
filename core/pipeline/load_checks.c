#include "pipeline/load_checks.h"

#include <string.h>
#include <weir/base.h>

#define BUILT_IN "min_rows|max_rows|not_null|unique"
#define CONDITION "sql|condition"

static bool read_rows(const Nodes *nodes, const Member *member, CheckSpec *check, GError **error)
{
    g_autofree char *text = node_text(nodes, member->value, member->key, PLAIN_TEXT, error);
    return text &&
           (g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &check->rows, NULL) ||
            weir_fail(error, "line %d: %s must be a whole number", member->line, member->key));
}

/* `unique: [a, b]` is one key of two columns, and `unique: [[a], [b]]` two keys. */
static bool read_columns(const Nodes *nodes, const Member *member, CheckKind kind, const char *name,
                         Spec *spec, GError **error)
{
    g_autoptr(GPtrArray) items = node_items(nodes, member->value);
    bool several = items->len && ((yaml_node_t *)items->pdata[0])->type == YAML_SEQUENCE_NODE;
    for (size_t i = 0; i < (several ? items->len : 1); i++) {
        CheckSpec *check = spec_add_check(spec, kind, name);
        if (!(check->columns =
                  node_texts(nodes, several ? items->pdata[i] : member->value, member->key, error)))
            return false;
        if (!*check->columns)
            return weir_fail(error, "line %d: %s names no column", member->line, member->key);
    }
    return true;
}

static bool read_built_in(const Nodes *nodes, const Member *member, const char *name, Spec *spec,
                          GError **error)
{
    if (g_str_has_suffix(member->key, "_rows")) {
        CheckKind kind = g_str_equal(member->key, "min_rows") ? CHECK_MIN_ROWS : CHECK_MAX_ROWS;
        return read_rows(nodes, member, spec_add_check(spec, kind, name), error);
    }
    CheckKind kind = g_str_equal(member->key, "unique") ? CHECK_UNIQUE : CHECK_NOT_NULL;
    return read_columns(nodes, member, kind, name, spec, error);
}

static bool read_condition(const Nodes *nodes, const Member *member, const char *name, Spec *spec,
                           GError **error)
{
    CheckSpec *check = spec_add_check(spec, CHECK_SQL, name);
    return (check->sql = node_text(nodes, member->value, member->key, SQL_TEXT, error)) != NULL;
}

static bool read_group(const Nodes *nodes, yaml_node_t *node, const char *name, Spec *spec,
                       GError **error);

/* Any key may name a check, but not with a number or a list under it, nor with a single word under
 * a key that is nearly a built-in one. */
static bool is_misspelt(const Member *member)
{
    if (member->value->type != YAML_SCALAR_NODE)
        return member->value->type == YAML_SEQUENCE_NODE && !word_list_has(CONDITION, member->key);
    const char *text = (const char *)member->value->data.scalar.value;
    g_auto(GStrv) known = g_strsplit(BUILT_IN, "|", -1);
    return !text[strspn(text, G_CSET_DIGITS)] ||
           (!strpbrk(text, " <>=") &&
            weir_nearest_name(member->key, (const char **)known, g_strv_length(known)));
}

static bool read_entry(const Nodes *nodes, const Member *member, const char *name, Spec *spec,
                       GError **error)
{
    bool is_scalar = member->value->type == YAML_SCALAR_NODE;
    if (word_list_has(BUILT_IN, member->key))
        return read_built_in(nodes, member, name ? name : member->key, spec, error);
    if (word_list_has(CONDITION, member->key) && is_scalar)
        return read_condition(nodes, member, name ? name : member->key, spec, error);
    if (name || is_misspelt(member))
        return member_fail_unknown(member, BUILT_IN "|sql|publish|name", NULL, error);
    if (is_scalar)
        return read_condition(nodes, member, member->key, spec, error);
    return word_list_has(CONDITION, member->key)
               ? checks_load(nodes, member->value, spec, error)
               : read_group(nodes, member->value, member->key, spec, error);
}

/* `name` and `publish` apply to every check in their map. */
static bool read_group(const Nodes *nodes, yaml_node_t *node, const char *name, Spec *spec,
                       GError **error)
{
    g_autoptr(GArray) members = node_members(nodes, node, "a check", error);
    g_autofree char *own_name = NULL;
    bool publish = false;
    size_t first = spec->checks->len;
    for (size_t i = 0; members && i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        if (!word_list_has("name|publish", member->key))
            continue;
        g_autofree char *text = node_text(nodes, member->value, member->key, PLAIN_TEXT, error);
        if (!text)
            return false;
        if (g_str_equal(member->key, "name"))
            name = own_name = g_steal_pointer(&text);
        else if (!(publish = word_list_has("true|yes", text)) && !word_list_has("false|no", text))
            return weir_fail(error, "line %d: publish must be true or false", member->line);
    }
    for (size_t i = 0; members && i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        if (!word_list_has("name|publish", member->key) &&
            !read_entry(nodes, member, name, spec, error))
            return false;
    }
    for (size_t i = first; publish && i < spec->checks->len; i++)
        ((CheckSpec *)spec->checks->pdata[i])->publish = true;
    return members != NULL;
}

bool checks_load(const Nodes *nodes, yaml_node_t *node, Spec *spec, GError **error)
{
    enum { DEEPEST = 4 };
    static _Thread_local int depth; /* an alias can make a map its own member */
    g_autoptr(GPtrArray) items = node_items(nodes, node);
    bool read =
        ++depth <= DEEPEST || weir_fail(error, "line %d: checks nest too deeply", node_line(node));
    for (size_t i = 0; read && i < items->len; i++)
        read = read_group(nodes, items->pdata[i], NULL, spec, error);
    depth--;
    return read;
}
