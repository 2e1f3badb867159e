/* Comparisons, with their row values, BETWEEN and IN. */
#include "bind/binder.h"

static bool is_text_constant(const Expr *expr)
{
    return expr->kind == EXPR_CONSTANT && expr->type->type == WEIR_TEXT;
}

static void fail_comparing(Session *session, const Expr *a, const Expr *b)
{
    const char *other = is_text_constant(b) ? session_printf(session, "'%s'", b->value.text.data)
                                            : type_shown(session, b->type);
    session_fail(session, "cannot compare %s with %s%s", type_shown(session, a->type), other,
                 type_is_temporal(a->type) ? "; write it as '2024-01-31' or '2024-01-31 10:00:00'"
                                           : "");
}

/* A constant takes the other side's type where it can, which leaves a column as it is. */
static Expr *fit_constant(Session *session, Expr *expr, const Type *other)
{
    Value number;
    if (expr->kind != EXPR_CONSTANT)
        return expr;
    if (type_is_number(other) && is_text_constant(expr) && expr->value.kind != VALUE_NULL &&
        number_from_text(expr->value.text, &number))
        expr = as_number(session, expr);
    expr = adapt_literal(session, expr, other);
    bool alike = (type_is_number(other) && type_is_number(expr->type)) ||
                 (type_is_temporal(other) && type_is_temporal(expr->type));
    Expr *fitted = alike ? cast_to(session, expr, other, CAST_EXACT) : expr;
    return fitted->kind == EXPR_CONSTANT ? fitted : expr;
}

static void compare_numbers(Session *session, Expr **a, Expr **b)
{
    const Type *left = (*a)->type, *right = (*b)->type;
    if (type_is_wide(left) ? type_is_wide(right) && type_scale(left) == type_scale(right)
                           : !type_is_wide(right))
        return;
    const Type *type = common_type(session, left, right);
    for (Expr **side = a; side; side = side == a ? b : NULL) {
        if (!type_is_wide((*side)->type) || type_is_float(type) ||
            type_scale((*side)->type) != type->scale)
            *side =
                cast_to(session, *side, type, type_is_float(type) ? CAST_ROUNDED : CAST_CLAMPED);
    }
}

static void compare_number_to_other(Session *session, Expr **number, Expr **other, bool ordering)
{
    const Type *type = (*number)->type;
    CastMode mode = ordering ? CAST_ROUNDED : CAST_TRY;
    bool dynamic = type_is_dynamic((*other)->type);
    if (dynamic && !type_is_wide(type)) {
        if (type->type == WEIR_FLOAT32)
            *number = cast_to(session, *number, &type_dynamic, CAST_EXACT);
    } else if (((*other)->type->type != WEIR_TEXT && !dynamic) ||
               (is_text_constant(*other) && ordering)) {
        fail_comparing(session, *number, *other);
    } else if (is_text_constant(*other)) {
        return;
    } else if (type->type == WEIR_BOOL) {
        *other = cast_to(session, *other, type, mode);
    } else if (type_is_wide(type)) {
        const Type *held = decimal_holding(session, *number);
        /* Room for digits that would tell the other value apart. */
        int spare = WEIR_MAX_PRECISION - (held->scale ? held->scale + 10 : held->precision);
        int scale = held->scale + CLAMP(spare, 0, 9);
        *other = cast_to(session, *other, type_decimal(session, WEIR_MAX_PRECISION, scale), mode);
        compare_numbers(session, number, other);
    } else {
        *other = EXPR(session,
                      (.type = &type_dynamic, .function = &function_number, .option = !ordering),
                      *other);
    }
}

static void compare_moment_to_other(Session *session, Expr **moment, Expr **other, bool ordering)
{
    const Type *type = (*moment)->type;
    /* The start of a date, such as '2024-01', sorts rightly as text. A word such as 'unknown' is no
     * misspelt date, and may yet turn up in the column and make it text. */
    if (is_text_constant(*other) &&
        g_regex_match_simple("^(\\d{4}(-\\d\\d(-\\d\\dT\\d\\d)?)?|\\D*)$",
                             (*other)->value.text.data, 0, 0) &&
        (!ordering || !g_ascii_isalpha((*other)->value.text.data[0]))) {
        *moment = as_text(session, *moment);
        return;
    }
    if (!is_text_constant(*other) &&
        ((*other)->type->type == WEIR_TEXT || type_is_dynamic((*other)->type)))
        *other =
            cast_to(session, *other,
                    type_temporal(session, type->type == WEIR_DATE ? WEIR_TIMESTAMP : type->type,
                                  MAX(type->unit, WEIR_MICROS)),
                    CAST_ROUNDED);
    type = common_type(session, type, (*other)->type);
    if (!type_is_temporal(type))
        fail_comparing(session, *moment, *other);
    *moment = cast_to(session, *moment, type, CAST_CLAMPED);
    *other = cast_to(session, *other, type, CAST_CLAMPED);
}

/* SQLite's datetime() gives text with a space, which a literal with a T must still match. */
static Expr *datetime_as_timestamp(Session *session, Expr *expr, const Expr *other)
{
    Type type;
    Value moment;
    if (g_strcmp0(expr->sql, "datetime($*)") != 0 || !is_text_constant(other) ||
        !moment_from_text(other->value.text, &type, &moment) || type.type < WEIR_TIMESTAMP)
        return expr;
    return cast_to(session, expr, type_temporal(session, type.type, WEIR_MICROS), CAST_ROUNDED);
}

void make_comparable(Session *session, Expr **left, Expr **right, bool ordering)
{
    Collation collation = (*left)->collation ? (*left)->collation : (*right)->collation;
    if ((*left)->type == &type_null || (*right)->type == &type_null ||
        (is_text_constant(*left) && (*left)->value.kind == VALUE_NULL) ||
        (is_text_constant(*right) && (*right)->value.kind == VALUE_NULL))
        return;
    *left = datetime_as_timestamp(session, *left, *right);
    *right = fit_constant(session, *right, (*left)->type);
    *left = fit_constant(session, *left, (*right)->type);
    if (((*left)->type->type == WEIR_JSON) != ((*right)->type->type == WEIR_JSON)) {
        Expr **json = (*left)->type->type == WEIR_JSON ? left : right;
        *json = cast_to(session, *json, &type_dynamic, CAST_EXACT);
    }
    /* Types are declared with numbers first, then moments, then the rest. */
    Expr **a = (*left)->type->type <= (*right)->type->type ? left : right;
    Expr **b = a == left ? right : left;
    if (type_is_number((*b)->type))
        compare_numbers(session, a, b);
    else if (type_is_number((*a)->type) && type_is_temporal((*b)->type))
        fail_comparing(session, *b, *a);
    else if (type_is_number((*a)->type))
        compare_number_to_other(session, a, b, ordering);
    else if (type_is_temporal((*a)->type))
        compare_moment_to_other(session, a, b, ordering);
    else if ((*a)->type->type == WEIR_UUID && (*b)->type->type != WEIR_UUID)
        *a = cast_to(session, *a, (*b)->type, CAST_ROUNDED);
    if (collation > COLLATE_BINARY) {
        *left = sort_key(session, *left, collation);
        *right = sort_key(session, *right, collation);
    }
}

static Expr *compare_as_they_are(Session *session, Expr *left, int outcomes, Expr *right)
{
    static const char *const forms[] = {[LESS] = "($ < $)",
                                        [EQUAL] = "($ = $)",
                                        [GREATER] = "($ > $)",
                                        [LESS | EQUAL] = "($ <= $)",
                                        [GREATER | EQUAL] = "($ >= $)",
                                        [LESS | GREATER] = "($ <> $)"};
    if (!left->varies && right->varies) {
        int mirrored = (outcomes & ~(LESS | GREATER)) | (outcomes & LESS ? GREATER : 0) |
                       (outcomes & GREATER ? LESS : 0);
        return compare_as_they_are(session, right, mirrored, left);
    }
    if (!(outcomes & NULLS_EQUAL))
        return EXPR(session,
                    (.type = &type_bool, .sql = forms[outcomes], .function = &function_compare,
                     .option = outcomes),
                    left, right);
    if (right->kind == EXPR_CONSTANT && right->value.kind == VALUE_NULL)
        return EXPR(session,
                    (.type = &type_bool, .sql = "($ IS NULL)", .function = &function_is_null),
                    left);
    return EXPR(session, (.type = &type_bool, .sql = "($ IS $)", .function = &function_is), left,
                right);
}

static bool is_ordering(int outcomes)
{
    return !(outcomes & LESS) != !(outcomes & GREATER);
}

Expr *comparison(Session *session, Expr *left, int outcomes, Expr *right)
{
    make_comparable(session, &left, &right, is_ordering(outcomes));
    return compare_as_they_are(session, left, outcomes, right);
}

static GPtrArray *bind_row(Scope *scope, const Node *node)
{
    if (node->kind == NODE_ROW)
        return bind_each(scope, node->children);
    if (node->kind != NODE_SUBQUERY)
        return list_of(scope->session, bind_expression(scope, node));
    GPtrArray *row = list_new(scope->session);
    for (size_t width = 1; row->len < width;)
        g_ptr_array_add(row, bind_scalar_subquery(scope, node, row->len, &width));
    return row;
}

static Expr *compare_rows(Session *session, GPtrArray *left, int outcomes, GPtrArray *right)
{
    if (left->len != right->len) {
        session_fail(session, "cannot compare a row of %u values with one of %u", left->len,
                     right->len);
        return failed(session);
    }
    size_t last = left->len - 1;
    Expr *result = comparison(session, left->pdata[last], outcomes, right->pdata[last]);
    while (last-- > 0) {
        Expr *a = left->pdata[last], *b = right->pdata[last];
        bool ordering = is_ordering(outcomes);
        if (ordering)
            result =
                connect(session, false, pair_of(session, comparison(session, a, EQUAL, b), result));
        Expr *first = comparison(session, a, ordering ? outcomes & ~EQUAL : outcomes, b);
        result = connect(session, outcomes & (LESS | GREATER), pair_of(session, first, result));
    }
    return result;
}

Expr *bind_comparison(Scope *scope, const Node *node, int outcomes)
{
    GPtrArray *left = bind_row(scope, node->children->pdata[0]);
    GPtrArray *right = bind_row(scope, node->children->pdata[1]);
    const Expr *other = right->pdata[0];
    if (outcomes & NULLS_EQUAL && other->kind == EXPR_CONSTANT && other->type->type == WEIR_BOOL)
        left->pdata[0] = as_condition(scope->session, left->pdata[0]); /* IS TRUE */
    return compare_rows(scope->session, left, outcomes, right);
}

Expr *bind_between(Scope *scope, const Node *node)
{
    Session *session = scope->session;
    GPtrArray *operand = bind_row(scope, node->children->pdata[0]);
    Expr *low =
        compare_rows(session, operand, GREATER | EQUAL, bind_row(scope, node->children->pdata[1]));
    Expr *high =
        compare_rows(session, operand, LESS | EQUAL, bind_row(scope, node->children->pdata[2]));
    const Expr *first = operand->pdata[0];
    bool evaluate_once = first->varies && (first->is_volatile || first->has_query);
    if (evaluate_once && !session->error && operand->len == 1 &&
        expr_equal(low->arguments[0], high->arguments[0]))
        return EXPR(session, (.type = &type_bool, .sql = "($ BETWEEN $ AND $)"), low->arguments[0],
                    low->arguments[1], high->arguments[1]);
    return connect(session, false, pair_of(session, low, high));
}

static int compare_constants(const void *a, const void *b)
{
    return value_compare(&(*(Expr *const *)a)->value, &(*(Expr *const *)b)->value);
}

/* `list` has the operand first. */
static Expr *in_list(Session *session, GPtrArray *list)
{
    GPtrArray *sorted = list_new(session);
    size_t nulls = 0;
    FOR_EACH (Expr, expr, list) {
        if (expr_index > 0 && expr->kind != EXPR_CONSTANT)
            return EXPR_OF_LIST(session, (.type = &type_bool, .sql = "($ IN ($*))"), list);
        if (expr_index > 0 && expr->value.kind != VALUE_NULL)
            g_ptr_array_add(sorted, expr);
        nulls += expr_index > 0 && expr->value.kind == VALUE_NULL;
    }
    g_ptr_array_sort(sorted, compare_constants);
    g_ptr_array_insert(sorted, 0, list->pdata[0]);
    const char *sql = !nulls ? "($ IN ($*))" : sorted->len > 1 ? "($ IN ($*, NULL))" : "($ = NULL)";
    return EXPR_OF_LIST(
        session,
        (.type = &type_bool, .sql = sql, .function = &function_in_list, .option = nulls > 0),
        sorted);
}

Expr *bind_in(Scope *scope, const Node *node)
{
    Session *session = scope->session;
    GPtrArray *operands = bind_row(scope, node->children->pdata[0]);
    if (node->select)
        return bind_in_subquery(scope, operands, node->select);
    /* Candidates that need the operand cast in the same way share a list. */
    GPtrArray *lists = list_new(session), *tests = list_new(session);
    for (size_t i = 1; i < node->children->len; i++) {
        GPtrArray *row = bind_row(scope, node->children->pdata[i]), *shared = NULL;
        if (operands->len > 1 || row->len > 1) {
            g_ptr_array_add(tests, compare_rows(session, operands, EQUAL, row));
            continue;
        }
        Expr *operand = operands->pdata[0], *candidate = row->pdata[0];
        make_comparable(session, &operand, &candidate, false);
        FOR_EACH (GPtrArray, list, lists)
            shared = expr_equal(list->pdata[0], operand) ? list : shared;
        if (!shared)
            g_ptr_array_add(lists, shared = list_of(session, operand));
        g_ptr_array_add(shared, candidate);
    }
    FOR_EACH (GPtrArray, list, lists)
        g_ptr_array_add(tests, in_list(session, list));
    return connect(session, true, tests);
}
