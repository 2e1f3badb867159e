/* The tables of a FROM clause, and their joins. */
#include "bind/binder.h"

enum { MOST_JOINED = 64 }; /* as in SQLite */

void add_conditions(GPtrArray *conditions, Expr *condition)
{
    if (condition->function != &function_and)
        g_ptr_array_add(conditions, condition);
    for (size_t i = 0; condition->function == &function_and && i < condition->count; i++)
        add_conditions(conditions, condition->arguments[i]);
}

static Name *add_column(Scope *scope, Item *item, size_t column, const char *table,
                        const char *name, const Type *type)
{
    return scope_add_name(scope, table, name, expr_column(scope->session, item, column, type));
}

static Source *source_of_table(Scope *scope, WeirTable *table)
{
    FOR_EACH (Source, source, scope->catalog->sources) {
        if (source->table == table)
            return source;
    }
    const WeirSchema *schema =
        table ? weir_table_schema(table, session_error(scope->session)) : NULL;
    if (!schema)
        return NULL;
    Source *source = NEW(scope->session, Source);
    *source = (Source){.table = table, .schema = schema, .width = schema->count};
    g_ptr_array_add(scope->catalog->sources, source);
    return source;
}

/* With `declared` names, `*` gives those columns alone. */
static void add_table(Scope *scope, WeirTable *table, const char *alias, GPtrArray *declared)
{
    Source *source = source_of_table(scope, table);
    if (!source)
        return;
    Item *item = item_new(scope->session, scope->block, source);
    const WeirField *fields = source->schema->fields;
    g_autofree bool *added = g_new0(bool, source->width + 1);
    FOR_EACH (char, name, declared) {
        ptrdiff_t column = weir_schema_find(source->schema, name);
        if (column < 0) {
            GPtrArray *candidates = list_new(scope->session);
            for (size_t i = 0; i < source->width; i++)
                g_ptr_array_add(candidates, (char *)fields[i].name);
            fail_unknown_column(scope, name, candidates);
            return;
        }
        add_column(scope, item, (size_t)column, alias, name, &fields[column]);
        added[column] = true;
    }
    for (size_t i = 0; i < source->width; i++) {
        if (!added[i])
            add_column(scope, item, i, alias, fields[i].name, &fields[i])->hidden =
                declared->len || fields[i].flags & WEIR_FIELD_HIDDEN;
    }
}

static void add_query(Scope *scope, Source *source, const char *alias)
{
    Item *item = item_new(scope->session, scope->block, source);
    FOR_EACH (char, name, source->query->names) {
        const Expr *output = query_output(source->query, name_index);
        add_column(scope, item, name_index, alias, name, output->type)->expr->collation =
            output->collation;
    }
}

static void add_recursion(Scope *scope, Definition *definition, const char *alias)
{
    Source *source = NEW(scope->session, Source);
    *source = (Source){.recursion = definition->binding, .width = definition->types->len};
    Item *item = item_new(scope->session, scope->block, source);
    scope->block->recursive = scope->query->recursive = true;
    FOR_EACH (Type, type, definition->types)
        add_column(scope, item, type_index, alias, scope->query->names->pdata[type_index], type);
}

static void add_function(Scope *scope, const FromTerm *term, const char *alias)
{
    static const WeirField columns[] = {
        {"key", WEIR_CELLS}, {"value", WEIR_CELLS},  {"type", WEIR_TEXT},    {"atom", WEIR_CELLS},
        {"id", WEIR_INT64},  {"parent", WEIR_INT64}, {"fullkey", WEIR_TEXT}, {"path", WEIR_TEXT}};
    static const WeirSchema schema = {columns, G_N_ELEMENTS(columns)};
    bool is_tree = g_ascii_strcasecmp(term->name, "json_tree") == 0;
    if (!is_tree && g_ascii_strcasecmp(term->name, "json_each") != 0)
        session_fail_unknown(scope->session, "table function", term->name,
                             pair_of(scope->session, "json_each", "json_tree"));
    Source *source = NEW(scope->session, Source);
    *source = (Source){.function = is_tree ? "json_tree" : "json_each",
                       .arguments = bind_each(scope, term->arguments),
                       .schema = &schema,
                       .width = schema.count};
    cast_arguments(scope->session, source->arguments, "Jt");
    Item *item = item_new(scope->session, scope->block, source);
    for (size_t i = 0; i < schema.count; i++)
        add_column(scope, item, i, alias, columns[i].name, &columns[i]);
}

/* Returns false if it is being defined, so that the name must mean something further out. */
static bool add_definition(Scope *scope, Definition *definition, const char *alias)
{
    if (definition->table) {
        add_table(scope, definition->table, alias, definition->column_names);
    } else if (!definition->binding) {
        Source *source = bind_definition(definition);
        if (source->query->correlated)
            scope_correlate(scope, definition->scope);
        add_query(scope, source, alias);
    } else if (definition->binding == scope->query && definition->types) {
        add_recursion(scope, definition, alias);
    } else {
        return false;
    }
    return true;
}

static void add_named(Scope *scope, const char *name, const char *alias)
{
    GPtrArray *candidates = list_new(scope->session);
    for (Scope *level = scope; level; level = level->outer) {
        FOR_EACH (Definition, definition, level->definitions) {
            if (g_ascii_strcasecmp(definition->name, name) != 0)
                g_ptr_array_add(candidates, (char *)definition->name);
            else if (add_definition(scope, definition, alias))
                return;
        }
    }
    const WeirQuery *request = scope->catalog->request;
    WeirTable *table = NULL;
    for (size_t i = 0; i < request->table_count; i++) {
        const char *actual = weir_table_name(request->tables[i]);
        if (table ? g_str_equal(actual, name) : g_ascii_strcasecmp(actual, name) == 0)
            table = request->tables[i];
        g_ptr_array_add(candidates, (char *)actual);
    }
    if (table)
        add_table(scope, table, alias, list_new(scope->session));
    else if (candidates->len)
        session_fail_unknown(scope->session, "table", name, candidates);
    else
        session_fail(scope->session,
                     "no such table: \"%s\"; give a source with -f, or a path in "
                     "quotes: FROM 'data.csv'",
                     name);
}

/* A join in parentheses is a subquery whose columns keep their tables' names. */
static void add_nested_join(Scope *scope, const FromTerm *term)
{
    Query *query = query_new(scope->session);
    Scope *inner = scope_new(scope->outer, query);
    inner->block = block_new(scope->session, query);
    bind_from(inner, term->joined);
    FOR_EACH (Name, name, inner->names) {
        g_ptr_array_add(query->names, (char *)name->name);
        g_ptr_array_add(inner->block->outputs, name->expr);
    }
    size_t first = scope->names->len;
    add_query(scope, source_of_query(scope->session, query), NULL);
    FOR_EACH (Name, name, inner->names) {
        Name *outer = scope->names->pdata[first + name_index];
        *outer = (Name){term->alias ? term->alias : name->table, name->name, outer->expr,
                        name->hidden, name->merged};
    }
}

static void add_term(Scope *scope, const FromTerm *term)
{
    Session *session = scope->session;
    const char *alias = term->alias ? term->alias : term->name;
    if (term->joined) {
        add_nested_join(scope, term);
    } else if (term->select) {
        add_query(scope, source_of_query(session, bind_select(scope->outer, term->select)), alias);
    } else if (term->path.url) {
        WeirTable *table = sql_path_open(session->context, &term->path, session_error(session));
        add_table(scope, table, alias || !table ? alias : weir_table_name(table),
                  list_new(session));
    } else if (term->arguments) {
        add_function(scope, term, alias);
    } else {
        add_named(scope, term->name, alias);
    }
}

static void rename_columns(Scope *scope, size_t first, GPtrArray *names)
{
    if (names->len > scope->names->len - first)
        session_fail(scope->session, "%u names are given for fewer columns", names->len);
    for (size_t i = 0; i < names->len && !scope->session->error; i++)
        ((Name *)scope->names->pdata[first + i])->name = names->pdata[i];
}

/* The joined table's names are from `*first` on, which moves if a merged name is put before it. */
static void join_using(Scope *scope, Item *item, size_t *first, const char *name)
{
    Session *session = scope->session;
    Name *left = scope_find(scope, 0, *first, NULL, name);
    Name *right = scope_find(scope, *first, scope->names->len - *first, NULL, name);
    if (!left || !right) {
        session_fail(session, "cannot join USING \"%s\": the %s side has no such column", name,
                     left ? "right" : "left");
        return;
    }
    g_ptr_array_add(item->on, comparison(session, left->expr, EQUAL, right->expr));
    right->merged = true;
    if (!(item->join & JOIN_RIGHT))
        return;
    guint position = 0;
    g_ptr_array_find(scope->names, left, &position);
    left->merged = true;
    scope_add_name(scope, NULL, left->name,
                   item->join == JOIN_RIGHT
                       ? right->expr
                       : first_not_null(session, pair_of(session, left->expr, right->expr)));
    g_ptr_array_insert(scope->names, (int)position,
                       g_ptr_array_steal_index(scope->names, scope->names->len - 1));
    ++*first;
}

static GPtrArray *common_names(Scope *scope, size_t first)
{
    GPtrArray *common = list_new(scope->session);
    for (size_t i = first; i < scope->names->len; i++) {
        const Name *right = scope->names->pdata[i];
        const Name *left = right->hidden ? NULL : scope_find(scope, 0, first, NULL, right->name);
        if (left && !left->hidden && !right->merged)
            g_ptr_array_add(common, (char *)right->name);
    }
    return common;
}

void bind_from(Scope *scope, GPtrArray *terms)
{
    Session *session = scope->session;
    scope->no_aggregates = scope->no_windows = "FROM";
    if (terms->len > MOST_JOINED)
        session_fail(session, "a query can join at most %d tables", MOST_JOINED);
    for (size_t i = 0; i < terms->len && !session->error; i++) {
        const FromTerm *term = terms->pdata[i];
        size_t first = scope->names->len;
        add_term(scope, term);
        rename_columns(scope, first, term->column_names);
        if (session->error)
            return;
        Item *item = scope->block->items->pdata[i];
        item->join = term->join;
        GPtrArray *using = term->natural ? common_names(scope, first) : term->using;
        FOR_EACH (char, name, using)
            join_using(scope, item, &first, name);
        if (term->on)
            add_conditions(item->on, as_condition(session, bind_expression(scope, term->on)));
    }
}
