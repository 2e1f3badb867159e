#include "bind/binder.h"

Expr *integer_constant(Session *session, int64_t integer)
{
    return expr_constant(session, &type_integer, integer_value(integer));
}

/* As a cell would be: a float if that gives the digits back, and otherwise a decimal. */
Expr *number_literal(Session *session, const char *spelling)
{
    WeirText text = {spelling, strlen(spelling)};
    Value number;
    guint64 bits;
    if (g_ascii_strncasecmp(spelling, "0x", 2) == 0 &&
        g_ascii_string_to_unsigned(spelling + 2, 16, 0, G_MAXUINT64, &bits, NULL))
        return integer_constant(session, (int64_t)bits);
    if (!number_from_text(text, &number)) {
        session_fail(session,
                     "%s is not a number; a name that starts with a digit needs \"quotes\"",
                     spelling);
        return failed(session);
    }
    Expr *literal = expr_constant(session, value_type(&type_dynamic, &number), number);
    literal->spelling = spelling;
    if (number.kind == VALUE_INTEGER || strpbrk(spelling, "eE"))
        return literal;
    Expr *exact = adapt_literal(session, literal, type_decimal(session, 1, 0));
    bool survives = strchr(spelling, '.') &&
                    cast_to(session, exact, &type_real, CAST_EXACT)->kind == EXPR_CONSTANT;
    return survives ? literal : exact;
}

static Expr *blob_literal(Session *session, const char *hex)
{
    size_t size = strlen(hex) / 2;
    if (strspn(hex, "0123456789abcdefABCDEF") != 2 * size || hex[2 * size]) {
        session_fail(session, "x'%s' is not whole bytes in hexadecimal", hex);
        return failed(session);
    }
    char *bytes = session_allocate(session, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] =
            (char)(g_ascii_xdigit_value(hex[2 * i]) << 4 | g_ascii_xdigit_value(hex[2 * i + 1]));
    return expr_constant(session, &type_binary, blob_value(bytes, size));
}

static Expr *parameter(Scope *scope, const char *name)
{
    const WeirBatch *given = scope->catalog->request->parameters;
    ptrdiff_t index = given ? weir_schema_find(given->schema, name) : -1;
    if (index < 0) {
        session_fail(scope->session,
                     "the parameter :%s has no value; give it one with -p %s=VALUE, "
                     "or in a pipeline's vars",
                     name, name);
        return failed(scope->session);
    }
    const Type *type = &given->schema->fields[index];
    Value value = value_read(type, given->columns[index], 0);
    return expr_constant(scope->session, value.kind == VALUE_NULL ? &type_null : type, value);
}

Expr *bind_literal(Scope *scope, const Node *node)
{
    Session *session = scope->session;
    switch (node->kind) {
    case NODE_NUMBER:
        return number_literal(session, node->text);
    case NODE_STRING:
        return expr_constant(session, &type_text, text_value(node->text, strlen(node->text)));
    case NODE_BLOB:
        return blob_literal(session, node->text);
    case NODE_PARAMETER:
        return parameter(scope, node->text);
    default:
        return expr_null(session);
    }
}

Expr *keyword_value(Session *session, const char *word)
{
    bool truth = g_ascii_strcasecmp(word, "true") == 0;
    if (truth || g_ascii_strcasecmp(word, "false") == 0)
        return expr_constant(session, &type_bool, integer_value(truth));
    const Type *zoned = type_temporal(session, WEIR_TIMESTAMPTZ, WEIR_MICROS);
    Expr *now = expr_constant(session, zoned, integer_value(session->now));
    if (g_ascii_strcasecmp(word, "current_date") == 0)
        return cast_to(session, now, &type_date, CAST_ROUNDED);
    if (g_ascii_strcasecmp(word, "current_time") == 0)
        return cast_to(session, now, type_temporal(session, WEIR_TIME, WEIR_MICROS), CAST_ROUNDED);
    return g_ascii_strcasecmp(word, "current_timestamp") == 0 ? now : NULL;
}
