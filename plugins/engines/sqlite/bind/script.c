/* Statements in turn: views, then the query whose rows are the result. */
#include "bind/binder.h"

static bool has_view(const Scope *scope, const char *name)
{
    for (; scope; scope = scope->outer) {
        FOR_EACH (Definition, definition, scope->definitions) {
            if (g_ascii_strcasecmp(definition->name, name) == 0)
                return true;
        }
    }
    return false;
}

/* Returns the scope for later statements, which alone see the view. */
static Scope *create_view(Scope *scope, const SqlToken *statement)
{
    Session *session = scope->session;
    SqlView *view = session_keep(session, sql_view_parse(statement, &session->error),
                                 (GDestroyNotify)sql_view_free);
    if (!view)
        return scope;
    if (!view->replace && has_view(scope, view->name)) {
        if (!view->if_absent)
            session_fail(session, "the view %s exists already; use CREATE OR REPLACE", view->name);
        return scope;
    }
    Definition *definition = NEW(session, Definition);
    *definition = (Definition){view->name, view->columns, .scope = scope};
    if (view->select)
        definition->select = parse_statement(session, view->select);
    else
        definition->table = sql_view_open(session->context, view, &session->error);
    if (view->select && !session->error)
        bind_definition(definition);
    scope = scope_new(scope, NULL);
    g_ptr_array_add(scope->definitions, definition);
    return scope;
}

static Query *query_of_nothing(Session *session)
{
    Query *query = query_new(session);
    block_new(session, query);
    query->limit = integer_constant(session, 0);
    return query;
}

/* Reads the tables through. If that changes one, the query deserves another try. */
static void confirm_error(Session *session, const Catalog *catalog)
{
    GError *changed = NULL;
    FOR_EACH (Source, source, catalog->sources) {
        if (weir_table_settle(source->table, &changed))
            continue;
        g_error_free(session->error);
        session->error = changed;
        return;
    }
}

Query *bind_script(Session *session, const WeirQuery *request)
{
    SqlScript *script = session_keep(session, sql_script_new(request->sql, &session->error),
                                     (GDestroyNotify)sql_script_free);
    if (script && !script->statements->len)
        session_fail(session, "the query is empty");
    Catalog catalog = {request, list_new(session)};
    Scope root = {session, &catalog, .definitions = list_new(session), .names = list_new(session)};
    Scope *scope = &root;
    Query *query = NULL;
    for (size_t i = 0; !session->error && i < script->statements->len; i++) {
        const SqlToken *statement = script->statements->pdata[i];
        query = query_of_nothing(session);
        if (sql_token_is(statement, "CREATE")) {
            scope = create_view(scope, statement);
            continue;
        }
        Select *select = parse_statement(session, statement);
        if (!session->error)
            query = bind_select(scope, select);
    }
    if (session->error_rests_on_sample)
        confirm_error(session, &catalog);
    return query;
}
