/* Finds the column that a name means. */
#include "bind/binder.h"

Scope *scope_new(Scope *outer, Query *query)
{
    Scope *scope = NEW(outer->session, Scope);
    *scope = (Scope){.session = outer->session,
                     .catalog = outer->catalog,
                     .outer = outer,
                     .query = query,
                     .definitions = list_new(outer->session),
                     .names = list_new(outer->session),
                     .no_aggregates = "LIMIT",
                     .no_windows = "LIMIT"};
    return scope;
}

Name *scope_add_name(Scope *scope, const char *table, const char *name, Expr *expr)
{
    Name *entry = NEW(scope->session, Name);
    *entry = (Name){table, name, expr};
    g_ptr_array_add(scope->names, entry);
    return entry;
}

typedef enum { MATCH_NONE, MATCH_PLAINLY_SPELT, MATCH_ANY_CASE, MATCH_EXACT } Match;

/* `Country Name` also answers to Country_Name. */
static Match match_name(const char *actual, const char *written)
{
    if (g_ascii_strcasecmp(actual, written) == 0)
        return g_str_equal(actual, written) ? MATCH_EXACT : MATCH_ANY_CASE;
    for (; *actual && *written;
         actual = g_utf8_next_char(actual), written = g_utf8_next_char(written)) {
        gunichar a = g_utf8_get_char(actual), b = g_utf8_get_char(written);
        if (g_unichar_tolower(a) != g_unichar_tolower(b) && (b != '_' || g_unichar_isalnum(a)))
            return MATCH_NONE;
    }
    return *actual || *written ? MATCH_NONE : MATCH_PLAINLY_SPELT;
}

static const char *qualified(Session *session, const Name *name)
{
    return name->table ? session_printf(session, "%s.\"%s\"", name->table, name->name)
                       : session_printf(session, "\"%s\"", name->name);
}

Name *scope_find(Scope *scope, size_t first, size_t count, const char *table, const char *name)
{
    Name *found = NULL, *rival = NULL;
    int best = 0;
    for (size_t i = first; i < first + count; i++) {
        Name *entry = scope->names->pdata[i];
        if (table ? !entry->table || g_ascii_strcasecmp(entry->table, table) != 0 : entry->merged)
            continue;
        int match = (int)match_name(entry->name, name);
        int rank = match ? 2 * match + !entry->hidden : 0;
        /* Where a subquery repeats a name, the first is meant. */
        if (rank && rank == best &&
            (entry->expr->item != found->expr->item || !g_str_equal(entry->name, found->name)))
            rival = entry;
        if (rank > best) {
            best = rank;
            found = entry;
            rival = NULL;
        }
    }
    if (rival)
        session_fail(scope->session, "the column name \"%s\" is ambiguous: it could be %s or %s",
                     name, qualified(scope->session, found), qualified(scope->session, rival));
    return found;
}

void scope_correlate(Scope *scope, const Scope *owner)
{
    for (; scope->query != owner->query; scope = scope->outer)
        scope->query->correlated = true;
}

void fail_unknown_column(Scope *scope, const char *name, GPtrArray *candidates)
{
    scope->session->error_rests_on_sample |= !scope->session->error;
    session_fail_unknown(scope->session, "column", name, candidates);
}

static void fail_unknown(Scope *scope, const Node *node)
{
    Session *session = scope->session;
    GPtrArray *candidates = list_new(session);
    for (Scope *level = scope; level; level = level->outer) {
        FOR_EACH (Name, entry, level->names) {
            if (node->qualifier && entry->table)
                g_ptr_array_add(candidates,
                                session_printf(session, "%s.%s", entry->table, entry->name));
            else if (!entry->merged && (!entry->hidden || node->text[0] == '_'))
                g_ptr_array_add(candidates, (char *)entry->name);
        }
    }
    fail_unknown_column(scope,
                        node->qualifier
                            ? session_printf(session, "%s.%s", node->qualifier, node->text)
                            : node->text,
                        candidates);
}

static Expr *bind_alias(Scope *scope, const char *name)
{
    FOR_EACH (ResultTerm, result, scope->syntax->results) {
        if (!result->alias || g_ascii_strcasecmp(result->alias, name) != 0)
            continue;
        scope->sees_aliases = false;
        Expr *expr = bind_expression(scope, result->node);
        scope->sees_aliases = true;
        return expr;
    }
    return NULL;
}

/* NULL if there is none. */
static Expr *look_up(Scope *scope, const char *table, const char *name, const char **shown)
{
    for (Scope *level = scope; level; level = level->outer) {
        Name *entry = scope_find(level, 0, level->names->len, table, name);
        Expr *expr = entry                           ? entry->expr
                     : !table && level->sees_aliases ? bind_alias(level, name)
                                                     : NULL;
        if (!expr)
            continue;
        scope_correlate(scope, level);
        *shown = entry && match_name(entry->name, name) > MATCH_PLAINLY_SPELT ? entry->name : name;
        return expr;
    }
    return NULL;
}

/* a.b.c is a column of that name, which flattening makes, or of a table a, or a member of JSON. */
static Expr *look_up_dotted(Scope *scope, const char *path, const char **shown)
{
    Session *session = scope->session;
    const char *first_dot = strchr(path, '.'), *last_dot = strrchr(path, '.');
    Expr *expr = NULL;
    if (first_dot)
        expr = look_up(scope, session_printf(session, "%.*s", (int)(first_dot - path), path),
                       first_dot + 1, shown);
    expr = expr ? expr : look_up(scope, NULL, path, shown);
    if (expr || !last_dot)
        return expr;
    expr =
        look_up_dotted(scope, session_printf(session, "%.*s", (int)(last_dot - path), path), shown);
    if (!expr)
        return NULL;
    *shown = last_dot + 1;
    const char *member = session_printf(session, "$.\"%s\"", last_dot + 1);
    return json_member(session, expr,
                       expr_constant(session, &type_text, text_value(member, strlen(member))),
                       JSON_EXTRACT);
}

Expr *bind_name(Scope *scope, const Node *node, const char **shown)
{
    const char *name = node->text;
    Expr *expr = look_up(scope, node->qualifier, node->text, &name);
    if (!expr && node->qualifier)
        expr = look_up_dotted(
            scope, session_printf(scope->session, "%s.%s", node->qualifier, node->text), &name);
    if (!expr && !node->qualifier && !node->quoted)
        expr = keyword_value(scope->session, node->text);
    if (!expr)
        fail_unknown(scope, node);
    if (shown)
        *shown = name;
    return expr ? expr : failed(scope->session);
}
