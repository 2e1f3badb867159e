/* Scalar functions. A query can call only these. */
#include "bind/binder.h"

typedef struct Scalar Scalar;

struct Scalar {
    const char *names; /* with spaces between */
    size_t least, most;
    /* A letter for each argument: t text, b text or binary, i integer, r float, n any number,
     * a any plain SQLite value, m the same for a date function, d a date or time without a zone,
     * J a JSON document, j a value to put into one, and - for any type as it is. Brackets hold a
     * pair that repeats. */
    const char *signature;
    const Type *type;         /* NULL: the first argument's */
    const Function *function; /* NULL: SQLite's of the name */
    int64_t option;
    Expr *(*bind)(Session *session, const Scalar *scalar, const char *name, GPtrArray *arguments);
};

enum { ANY_COUNT = 127 };

static Expr *as_json_value(Session *session, Expr *expr)
{
    if (expr->type->type == WEIR_TEXT ||
        weir_type_is_integer(expr->type->type) > type_is_wide(expr->type))
        return expr;
    /* The outer cast, which is never folded, marks the text as JSON for SQLite. */
    return EXPR(session, (.type = &type_json, .function = &function_cast),
                expr->kind == EXPR_CONSTANT ? cast_to(session, expr, &type_json, CAST_EXACT)
                                            : member_as_json(expr));
}

static Expr *as_local_moment(Session *session, Expr *expr)
{
    const Type *type = expr->type;
    if (type_is_temporal(type) && type->type != WEIR_TIMESTAMPTZ)
        return expr;
    Expr *literal = adapt_literal(session, expr, &type_date);
    if (literal != expr)
        return as_local_moment(session, literal);
    return cast_to(session, expr,
                   type_temporal(session, WEIR_TIMESTAMP, MAX(type->unit, WEIR_MICROS)),
                   CAST_ROUNDED);
}

static Expr *cast_argument(Session *session, Expr *expr, char letter)
{
    switch (letter) {
    case 'b':
        return expr->type->type == WEIR_BINARY ? expr : as_text(session, expr);
    case 't':
        return as_text(session, expr);
    case 'i':
        return cast_to(session, expr, &type_integer, CAST_ROUNDED);
    case 'r':
        return as_real(session, expr);
    case 'n':
        expr = as_number(session, expr);
        return expr->type->type == WEIR_BOOL ? cast_argument(session, expr, 'i') : expr;
    case 'd':
        return as_local_moment(session, expr);
    case 'j':
        return as_json_value(session, expr);
    case 'J':
        return expr->type->type >= WEIR_TEXT ? expr
                                             : cast_to(session, expr, &type_json, CAST_EXACT);
    case 'm':
        /* SQLite would read its clock again for each batch. */
        if (expr->value.kind == VALUE_TEXT && g_ascii_strcasecmp(expr->value.text.data, "now") == 0)
            expr = keyword_value(session, "current_timestamp");
        return cast_argument(session, expr, 'a');
    case 'a':
        return expr->type->type == WEIR_TEXT || expr->type->type == WEIR_JSON
                   ? expr
                   : cast_to(session, expr, &type_dynamic, CAST_EXACT);
    default:
        return expr;
    }
}

void cast_arguments(Session *session, GPtrArray *arguments, const char *signature)
{
    FOR_EACH (Expr, argument, arguments) {
        signature += *signature == '[';
        arguments->pdata[argument_index] = cast_argument(session, argument, *signature);
        signature += signature[1] == ']' ? -1 : signature[1] != '\0';
    }
}

static Expr *plain(Session *session, const Scalar *scalar, const char *name, GPtrArray *arguments)
{
    const Type *type = scalar->type ? scalar->type : ((Expr *)arguments->pdata[0])->type;
    return EXPR_OF_LIST(session,
                        (.type = type, .function = scalar->function, .option = scalar->option,
                         .is_volatile = g_str_has_prefix(name, "random"),
                         .sql = scalar->function ? NULL : session_printf(session, "%s($*)", name)),
                        arguments);
}

#define SPECIAL(binder)                                                                            \
    static Expr *binder(Session *session, G_GNUC_UNUSED const Scalar *scalar,                      \
                        G_GNUC_UNUSED const char *name, G_GNUC_UNUSED GPtrArray *arguments)

static Expr *text_constant(Session *session, const char *text)
{
    return expr_constant(session, &type_text, text_value(text, strlen(text)));
}

SPECIAL(bind_coalesce)
{
    return first_not_null(session, arguments);
}

SPECIAL(bind_iif)
{
    return choice(session, NULL, arguments);
}

SPECIAL(bind_nullif)
{
    GPtrArray *parts =
        pair_of(session, comparison(session, arguments->pdata[0], EQUAL, arguments->pdata[1]),
                expr_null(session));
    g_ptr_array_add(parts, arguments->pdata[0]);
    return choice(session, NULL, parts);
}

SPECIAL(bind_extreme)
{
    unify(session, arguments);
    return plain(session, scalar, name, arguments);
}

SPECIAL(bind_hint)
{
    (void)session;
    return arguments->pdata[0];
}

SPECIAL(bind_operation)
{
    return arithmetic(session, arguments->pdata[0], (char)scalar->option, arguments->pdata[1]);
}

SPECIAL(bind_concat)
{
    FOR_EACH (Expr, part, arguments)
        arguments->pdata[part_index] =
            first_not_null(session, pair_of(session, part, text_constant(session, "")));
    return concatenation(session, arguments);
}

static bool is_at_least(const Expr *expr, int64_t least)
{
    return expr->value.kind == VALUE_INTEGER && expr->value.integer >= least &&
           expr->value.integer <= INT32_MAX;
}

/* A function of SQLite's, which weir too can compute for the usual arguments. */
SPECIAL(bind_twin)
{
    Scalar in_sqlite = *scalar;
    in_sqlite.function = NULL;
    Expr *call = plain(session, &in_sqlite, name, arguments), **given = call->arguments;
    bool usual = given[0]->type->type == WEIR_TEXT;
    if (scalar->function == &function_substr)
        usual &= is_at_least(given[1], 1) && (call->count < 3 || is_at_least(given[2], 0));
    else
        usual &= call->count < 3;
    call->function = usual ? scalar->function : NULL;
    return call;
}

SPECIAL(bind_json_extract)
{
    Expr *member = arguments->len == 2 ? json_member(session, arguments->pdata[0],
                                                     arguments->pdata[1], JSON_EXTRACT)
                                       : NULL;
    return member ? member : plain(session, scalar, name, arguments);
}

SPECIAL(bind_typeof)
{
    Expr *expr = arguments->pdata[0];
    const Type *type = expr->type;
    if (type_is_integer(type) || type->type >= WEIR_TEXT)
        return plain(session, scalar, name, arguments);
    return EXPR(session, (.type = &type_text, .sql = "iif($ IS NULL, 'null', $)"), expr,
                text_constant(session, type_is_float(type) ? "real" : type_shown(session, type)));
}

SPECIAL(bind_rounding)
{
    const Type *type = ((Expr *)arguments->pdata[0])->type;
    if (arguments->len == 1)
        g_ptr_array_add(arguments, integer_constant(session, 0));
    const Expr *places = arguments->pdata[1];
    Scalar typed = *scalar;
    int scale = type_scale(type);
    int kept = places->kind == EXPR_CONSTANT ? (int)CLAMP(places->value.integer, 0, scale) : scale;
    typed.type = type_is_wide(type)
                     ? type_decimal(session,
                                    decimal_holding(session, arguments->pdata[0])->precision -
                                        scale + kept + 1,
                                    kept)
                 : type_is_integer(type) ? &type_integer
                                         : type;
    return plain(session, &typed, name, arguments);
}

SPECIAL(bind_abs)
{
    const Type *type = ((Expr *)arguments->pdata[0])->type;
    Scalar typed = *scalar;
    typed.type = type_is_integer(type) ? &type_integer : type;
    return plain(session, &typed, name, arguments);
}

SPECIAL(bind_math)
{
    Scalar chosen = *scalar;
    chosen.option = math_function_named(name, arguments->len);
    return plain(session, &chosen, name, arguments);
}

SPECIAL(bind_pi)
{
    return expr_constant(session, &type_real, real_value(G_PI));
}

SPECIAL(bind_now)
{
    return keyword_value(session, g_str_equal(name, "now") ? "current_timestamp" : name);
}

static bool is_moment(const Type *type)
{
    return type_is_temporal(type) && type->type != WEIR_TIME;
}

/* SQLite's date functions, which work in UTC, and where no argument means now. */
SPECIAL(bind_sqlite_date)
{
    bool is_format = g_str_equal(name, "strftime");
    if (arguments->len == is_format)
        g_ptr_array_add(arguments, text_constant(session, "now"));
    Expr *first = arguments->pdata[0];
    bool is_date = g_str_equal(name, "date");
    if (is_date && arguments->len == 1 && is_moment(first->type) &&
        (first->type->type != WEIR_TIMESTAMPTZ || !session->timezone))
        return cast_to(session, first, &type_date, CAST_ROUNDED);
    Expr *last = arguments->pdata[arguments->len - 1];
    if (is_format && arguments->len == 2 && is_moment(last->type) &&
        first->type->type == WEIR_TEXT && first->value.kind == VALUE_TEXT &&
        is_simple_format(first->value.text.data))
        return EXPR(session, (.type = &type_text, .function = &function_strftime), last, first);
    cast_arguments(session, arguments, is_format ? "tm" : "m");
    Expr *call = plain(session, scalar, name, arguments);
    return is_date ? cast_to(session, call, &type_date, CAST_ROUNDED) : call;
}

/* year(x), date_part('year', x) and date_trunc('year', x). */
SPECIAL(bind_date_part)
{
    bool truncates = scalar->function == &function_date_trunc;
    const Expr *named = arguments->len == 2 ? arguments->pdata[0] : text_constant(session, name);
    Expr *moment = arguments->pdata[arguments->len - 1];
    const Type *given = moment->type;
    int part =
        named->value.kind == VALUE_TEXT ? date_part_named(named->value.text.data, truncates) : -1;
    if (part < 0)
        session_fail(session,
                     "%s needs a part in quotes: year, quarter, month, week, day, hour, "
                     "minute or second",
                     name);
    bool is_instant = given->type == WEIR_TIMESTAMPTZ && part == date_part_named("epoch", false);
    moment = is_instant ? moment : as_local_moment(session, moment);
    Expr *call = EXPR(session,
                      (.type = truncates ? moment->type : &type_integer,
                       .function = scalar->function, .option = part),
                      moment);
    return truncates && given->type == WEIR_TIMESTAMPTZ
               ? cast_to(session, call, given, CAST_ROUNDED)
               : call;
}

static const Scalar scalars[] = {
    {"coalesce ifnull nvl", 1, ANY_COUNT, "-", .bind = bind_coalesce},
    {"iif if", 3, 3, "-", .bind = bind_iif},
    {"nullif", 2, 2, "-", .bind = bind_nullif},
    {"min max", 2, ANY_COUNT, "-", .bind = bind_extreme},
    {"likely unlikely likelihood", 1, 2, "-", .bind = bind_hint},
    {"typeof", 1, 1, "-", &type_text, .bind = bind_typeof},

    {"abs", 1, 1, "n", NULL, &function_abs, .bind = bind_abs},
    {"sign", 1, 1, "n", &type_integer, &function_sign},
    {"round", 1, 2, "ni", NULL, &function_round, .bind = bind_rounding},
    {"floor", 1, 1, "n", NULL, &function_whole, -1, bind_rounding},
    {"trunc", 1, 1, "n", NULL, &function_whole, 0, bind_rounding},
    {"ceil ceiling", 1, 1, "n", NULL, &function_whole, 1, bind_rounding},
    {"mod", 2, 2, "-", .option = '%', bind_operation},
    {"div", 2, 2, "-", .option = 'd', bind_operation},
    {"acos acosh asin asinh atan atanh cbrt cos cosh degrees exp ln log10 log2 radians sin sinh "
     "sqrt "
     "tan tanh",
     1, 1, "r", &type_real, &function_math, .bind = bind_math},
    {"log", 1, 2, "r", &type_real, &function_math, .bind = bind_math},
    {"atan2 pow power", 2, 2, "r", &type_real, &function_math, .bind = bind_math},
    {"pi", 0, 0, "-", .bind = bind_pi},
    {"random", 0, 0, "-", &type_integer},

    {"length", 1, 1, "b", &type_integer, &function_length, .bind = bind_twin},
    {"unicode", 1, 1, "t", &type_integer},
    {"instr", 2, 2, "b", &type_integer},
    {"lower", 1, 1, "t", &type_text, &function_change_case, false},
    {"upper", 1, 1, "t", &type_text, &function_change_case, true},
    {"soundex", 1, 1, "t", &type_text},
    {"trim ltrim rtrim", 1, 2, "t", &type_text},
    {"substr substring", 2, 3, "bi", NULL, &function_substr, .bind = bind_twin},
    {"replace", 3, 3, "t", &type_text},
    {"concat", 1, ANY_COUNT, "t", .bind = bind_concat},
    {"printf format", 1, ANY_COUNT, "ta", &type_text},
    {"char", 0, ANY_COUNT, "i", &type_text},
    {"hex", 1, 1, "b", &type_text},
    {"quote", 1, 1, "a", &type_text},
    {"randomblob zeroblob", 1, 1, "i", &type_binary},
    {"sqlite_version", 0, 0, "-", &type_text},
    {"like", 2, 3, "t", &type_bool, &function_like, .bind = bind_twin},
    {"glob", 2, 2, "t", &type_bool},
    {"split_part", 3, 3, "tti", &type_text, &function_split_part},
    {"regexp", 2, 2, "t", &type_bool, &function_regexp},
    {"regexp_extract", 2, 3, "tti", &type_text, &function_regexp_extract},
    {"regexp_replace", 3, 4, "t", &type_text, &function_regexp_replace},
    {"md5", 1, 1, "b", &type_text, &function_checksum, G_CHECKSUM_MD5},
    {"sha1", 1, 1, "b", &type_text, &function_checksum, G_CHECKSUM_SHA1},
    {"sha256", 1, 1, "b", &type_text, &function_checksum, G_CHECKSUM_SHA256},
    {"hmac_sha256", 2, 2, "b", &type_text, &function_hmac},

    {"date time datetime", 0, ANY_COUNT, "-", &type_text, .bind = bind_sqlite_date},
    {"strftime", 1, ANY_COUNT, "-", &type_text, .bind = bind_sqlite_date},
    {"julianday", 0, ANY_COUNT, "-", &type_real, .bind = bind_sqlite_date},
    {"unixepoch", 0, ANY_COUNT, "-", &type_integer, .bind = bind_sqlite_date},
    {"now current_date current_timestamp", 0, 0, "-", .bind = bind_now},
    {"year quarter month week weekofyear day dayofmonth hour minute second dayofweek dow isodow "
     "dayofyear doy epoch",
     1, 1, "-", NULL, &function_date_part, .bind = bind_date_part},
    {"date_part", 2, 2, "-", NULL, &function_date_part, .bind = bind_date_part},
    {"date_trunc", 2, 2, "-", NULL, &function_date_trunc, .bind = bind_date_part},

    {"json", 1, 1, "J", &type_json},
    {"json_valid", 1, 1, "J", &type_bool},
    {"json_quote", 1, 1, "j", &type_json},
    {"json_array", 0, ANY_COUNT, "j", &type_json},
    {"json_object", 0, ANY_COUNT, "[tj]", &type_json},
    {"json_extract", 2, ANY_COUNT, "Jt", &type_dynamic, .bind = bind_json_extract},
    {"json_type", 1, 2, "Jt", &type_text},
    {"json_array_length", 1, 2, "Jt", &type_integer},
    {"json_insert json_replace json_set", 1, ANY_COUNT, "J[tj]", &type_json},
    {"json_remove", 1, ANY_COUNT, "Jt", &type_json},
    {"json_patch", 2, 2, "J", &type_json},
};

bool check_arguments(Session *session, const Node *call, size_t least, size_t most)
{
    size_t count = call->children->len, wanted = count < least ? least : most;
    if (count < least || count > most)
        session_fail(session, "%s() takes %s%zu argument%s, not %zu", call->text,
                     least == most   ? ""
                     : count < least ? "at least "
                                     : "at most ",
                     wanted, wanted == 1 ? "" : "s", count);
    return !session->error;
}

/* Lists the names that it passes. */
static const Scalar *find_scalar(Session *session, const char *name, GPtrArray *others)
{
    for (size_t i = 0; i < G_N_ELEMENTS(scalars); i++) {
        if (!others && !strstr(scalars[i].names, name))
            continue;
        char **names = session_keep(session, g_strsplit(scalars[i].names, " ", -1),
                                    (GDestroyNotify)g_strfreev);
        if (g_strv_contains((const char *const *)names, name))
            return &scalars[i];
        for (; others && *names; names++)
            g_ptr_array_add(others, *names);
    }
    return NULL;
}

Expr *bind_call(Scope *scope, const Node *node)
{
    Session *session = scope->session;
    Expr *aggregate = bind_aggregate(scope, node);
    if (aggregate)
        return aggregate;
    const Scalar *scalar = find_scalar(session, node->text, NULL);
    if (!scalar) {
        GPtrArray *names = list_new(session);
        find_scalar(session, node->text, names);
        add_aggregate_names(names);
        session_fail_unknown(session, "function", node->text, names);
        return failed(session);
    }
    if (node->distinct || node->filter || node->window)
        session_fail(session, "%s() is no aggregate, so it takes no DISTINCT, FILTER or OVER",
                     node->text);
    if (!check_arguments(session, node, scalar->least, scalar->most))
        return failed(session);
    GPtrArray *arguments = bind_each(scope, node->children);
    cast_arguments(session, arguments, scalar->signature);
    return (scalar->bind ? scalar->bind : plain)(session, scalar, node->text, arguments);
}
