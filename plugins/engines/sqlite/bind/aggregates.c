/* Aggregates and window functions. */
#include "bind/binder.h"

typedef enum { COUNTING, SUMMING, TOTAL, PICKING, PLAIN, RANKING, NEIGHBOUR } Family;

typedef struct {
    const char *name;
    Family family;
    size_t least, most;
    const char *signature;
    const Type *type; /* NULL: it follows from the first argument's */
    const Aggregate *aggregate;
    int64_t option;
    const char *sqlite_name; /* where SQLite's is another */
} Kind;

static const Kind kinds[] = {
    {"count", COUNTING, 0, 1, "-", &type_integer, &aggregate_count},
    {"sum", SUMMING, 1, 1, "n"},
    {"avg", SUMMING, 1, 1, "n", &type_real, .option = true},
    {"total", TOTAL, 1, 1, "r", &type_real, &aggregate_sum_real},
    {"min", PICKING, 1, 1, "-", .option = -1},
    {"max", PICKING, 1, 1, "-", .option = 1},
    {"any_value", PICKING, 1, 1, "-", .option = -1, "min"},
    {"bool_and", PICKING, 1, 1, "-", &type_bool, .option = -1, "min"},
    {"bool_or", PICKING, 1, 1, "-", &type_bool, .option = 1, "max"},
    {"median", PLAIN, 1, 1, "r", &type_real, &aggregate_median},
    {"stddev", PLAIN, 1, 1, "r", &type_real, &aggregate_spread, SPREAD_ROOT},
    {"stddev_samp", PLAIN, 1, 1, "r", &type_real, &aggregate_spread, SPREAD_ROOT},
    {"stddev_pop", PLAIN, 1, 1, "r", &type_real, &aggregate_spread,
     SPREAD_ROOT | SPREAD_POPULATION},
    {"variance", PLAIN, 1, 1, "r", &type_real, &aggregate_spread},
    {"var_samp", PLAIN, 1, 1, "r", &type_real, &aggregate_spread},
    {"var_pop", PLAIN, 1, 1, "r", &type_real, &aggregate_spread, SPREAD_POPULATION},
    {"group_concat", PLAIN, 1, 2, "t", &type_text},
    {"string_agg", PLAIN, 2, 2, "t", &type_text, .sqlite_name = "group_concat"},
    {"json_group_array", PLAIN, 1, 1, "j", &type_json},
    {"json_group_object", PLAIN, 2, 2, "tj", &type_json},
    {"row_number", RANKING, 0, 0, "-", &type_integer},
    {"rank", RANKING, 0, 0, "-", &type_integer},
    {"dense_rank", RANKING, 0, 0, "-", &type_integer},
    {"ntile", RANKING, 1, 1, "i", &type_integer},
    {"percent_rank", RANKING, 0, 0, "-", &type_real},
    {"cume_dist", RANKING, 0, 0, "-", &type_real},
    {"lag", NEIGHBOUR, 1, 3, "-i-"},
    {"lead", NEIGHBOUR, 1, 3, "-i-"},
    {"first_value", NEIGHBOUR, 1, 1, "-"},
    {"last_value", NEIGHBOUR, 1, 1, "-"},
    {"nth_value", NEIGHBOUR, 2, 2, "-i"},
};

void add_aggregate_names(GPtrArray *names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_ptr_array_add(names, (char *)kinds[i].name);
}

static void choose_sum(Session *session, Expr *call, Expr **argument)
{
    const Type *given = (*argument)->type, *type = &type_integer;
    call->aggregate = &aggregate_sum_exact;
    if (type_is_wide(given)) {
        type = type_decimal(session, WEIR_MAX_PRECISION, type_scale(given));
    } else if (type_is_dynamic(given)) {
        type = given;
        call->aggregate = &aggregate_sum_dynamic;
    } else if (type_is_float(given)) {
        type = &type_real;
        call->aggregate = &aggregate_sum_real;
        *argument = as_real(session, *argument);
    }
    call->type = call->type ? call->type : type;
}

/* Sets the type and the aggregate, and returns any COLLATE that the SQL needs. */
static const char *choose(Session *session, const Kind *kind, Expr *call, GPtrArray *arguments)
{
    Expr **first = (Expr **)arguments->pdata;
    if (kind->family == COUNTING && call->distinct)
        *first = sort_key(session, *first, (*first)->collation);
    if (kind->family == SUMMING)
        choose_sum(session, call, first);
    if (kind->family == NEIGHBOUR && arguments->len == 3) {
        GPtrArray *results = pair_of(session, *first, arguments->pdata[2]);
        unify(session, results);
        *first = results->pdata[0];
        arguments->pdata[2] = results->pdata[1];
    }
    if (kind->family == PICKING && kind->type)
        *first = as_condition(session, *first);
    call->type = call->type ? call->type : (*first)->type;
    if (kind->family != PICKING)
        return "";
    if ((*first)->collation > COLLATE_BINARY)
        return (*first)->collation == COLLATE_NOCASE ? " COLLATE NOCASE" : " COLLATE RTRIM";
    call->aggregate = aggregate_extreme(call->type);
    call->distinct = false;
    return "";
}

/* The parts of a window and of those that it extends. */
static Window resolve_window(Scope *scope, const Window *window)
{
    Window whole = *window;
    GPtrArray *named = scope->syntax ? scope->syntax->windows : list_new(scope->session);
    for (size_t i = named->len; whole.base && i-- > 0;) {
        const Window *base = named->pdata[i];
        if (g_ascii_strcasecmp(base->name, whole.base) != 0)
            continue;
        whole.base = base->base;
        whole.partition = whole.partition->len ? whole.partition : base->partition;
        whole.order = whole.order->len ? whole.order : base->order;
        whole.offsets = whole.frame ? whole.offsets : base->offsets;
        whole.frame = whole.frame ? whole.frame : base->frame;
    }
    if (whole.base)
        session_fail(scope->session, "no such window: %s", whole.base);
    return whole;
}

/* SQLite adds a RANGE's offsets to the sort key, which must then be one of its own numbers. */
static Expr *range_key(Session *session, Expr *key)
{
    if (key->type->type > WEIR_DATE && key->type->type < WEIR_CELLS)
        session_fail(session,
                     "a RANGE with an offset needs numbers or dates, not %s; order by "
                     "unixepoch() or julianday()",
                     type_shown(session, key->type));
    return type_is_wide(key->type) ? as_real(session, key) : key;
}

static void add_window(Scope *scope, const Window *written, GString *sql, GPtrArray *arguments)
{
    Session *session = scope->session;
    Window window = resolve_window(scope, written);
    g_string_append(sql, " OVER (");
    FOR_EACH (Node, node, window.partition) {
        Expr *key = bind_expression(scope, node);
        g_ptr_array_add(arguments, sort_key(session, key, key->collation));
        g_string_append(sql, node_index ? ", $" : "PARTITION BY $");
    }
    FOR_EACH (SortTerm, term, window.order) {
        Expr *key = bind_expression(scope, term->node);
        if (window.offsets->len && g_str_has_prefix(window.frame, "RANGE"))
            key = range_key(session, key);
        g_ptr_array_add(arguments, sort_key(session, key, key->collation));
        g_string_append_printf(sql, "%s $ %s NULLS %s", term_index ? "," : " ORDER BY",
                               term->descending ? "DESC" : "ASC",
                               term->nulls_first ? "FIRST" : "LAST");
    }
    GPtrArray *offsets = bind_each(scope, window.offsets);
    FOR_EACH (Expr, offset, offsets) {
        if (offset->kind != EXPR_CONSTANT || !type_is_number(offset->type))
            session_fail(session, "the offset of a window's frame must be a number");
        g_ptr_array_add(arguments, cast_to(session, offset, &type_dynamic, CAST_EXACT));
    }
    g_string_append_printf(sql, " %s)", window.frame ? window.frame : "");
}

/* Weir's aggregates pass over NULLs, so FILTER can become part of the argument. */
static void filter_argument(Session *session, Expr *filter, GPtrArray *arguments)
{
    GPtrArray *parts = pair_of(session, filter,
                               arguments->len ? arguments->pdata[0] : integer_constant(session, 1));
    g_ptr_array_add(parts, expr_null(session));
    g_ptr_array_set_size(arguments, 1);
    arguments->pdata[0] = choice(session, NULL, parts);
}

static Expr *build_call(Scope *scope, const Node *node, const Kind *kind)
{
    Session *session = scope->session;
    Expr call = {.kind = node->window ? EXPR_WINDOW : EXPR_AGGREGATE,
                 .type = kind->type,
                 .aggregate = kind->aggregate,
                 .option = kind->option,
                 .distinct = node->distinct};
    GPtrArray *arguments = bind_each(scope, node->children);
    cast_arguments(session, arguments, kind->signature);
    const char *collation = choose(session, kind, &call, arguments);
    Expr *filter =
        node->filter ? as_condition(session, bind_expression(scope, node->filter)) : NULL;
    if (filter && call.aggregate)
        filter_argument(session, g_steal_pointer(&filter), arguments);

    bool own = call.aggregate && kind->family != COUNTING && kind->family != PICKING;
    g_autoptr(GString) sql = g_string_new(own                 ? "@"
                                          : kind->sqlite_name ? kind->sqlite_name
                                                              : kind->name);
    g_string_append(sql, call.distinct ? "(DISTINCT " : "(");
    if (arguments->len)
        g_string_append(sql, repeated_sql(session, "$", ", $", arguments->len - 1, collation));
    g_string_append(sql, filter ? ") FILTER (WHERE $)" : ")");
    if (filter)
        g_ptr_array_add(arguments, filter);
    if (node->window)
        add_window(scope, node->window, sql, arguments);
    call.sql = session_printf(session, "%s", sql->str);
    return expr_new(session, &call, (Expr **)arguments->pdata, arguments->len);
}

typedef struct {
    Scope *scope;
    Scope *owner;
} Ownership;

static Expr *find_owner(Expr *expr, void *data)
{
    Ownership *ownership = data;
    for (Scope *scope = ownership->scope; expr->item && scope && scope != ownership->owner;
         scope = scope->outer) {
        if (scope->block == expr->item->block) {
            ownership->owner = scope;
            break;
        }
    }
    return NULL;
}

/* An aggregate belongs to the innermost query whose columns it uses. */
static void place_call(Scope *scope, Expr *call, const char *name)
{
    Ownership ownership = {scope};
    if (call->kind == EXPR_AGGREGATE)
        expr_rewrite(scope->session, call, find_owner, &ownership);
    Scope *owner = ownership.owner ? ownership.owner : scope;
    const char *clause = call->kind == EXPR_AGGREGATE ? owner->no_aggregates : owner->no_windows;
    if (clause) {
        session_fail(scope->session, "%s() is not allowed in %s", name, clause);
        return;
    }
    call->block = owner->block;
    call->block->aggregated |= call->kind == EXPR_AGGREGATE;
    call->block->windowed |= call->kind == EXPR_WINDOW;
}

Expr *bind_aggregate(Scope *scope, const Node *node)
{
    Session *session = scope->session;
    const Kind *kind = kinds;
    while (!g_str_equal(kind->name, node->text)) {
        if (++kind == kinds + G_N_ELEMENTS(kinds))
            return NULL;
    }
    if (kind->family == PICKING && !kind->sqlite_name && node->children->len > 1)
        return NULL;
    if (kind->family >= RANKING && !node->window)
        session_fail(session, "%s() needs OVER (...)", node->text);
    if (!check_arguments(session, node, MAX(kind->least, node->distinct), kind->most))
        return failed(session);

    const char *no_aggregates = scope->no_aggregates, *no_windows = scope->no_windows;
    scope->no_windows = session_printf(session, "%s()", node->text);
    scope->no_aggregates = node->window ? no_aggregates : scope->no_windows;
    Expr *call = build_call(scope, node, kind);
    scope->no_aggregates = no_aggregates;
    scope->no_windows = no_windows;
    place_call(scope, call, node->text);
    if (kind->family != TOTAL)
        return call;
    return first_not_null(session, pair_of(session, call, integer_constant(session, 0)));
}
