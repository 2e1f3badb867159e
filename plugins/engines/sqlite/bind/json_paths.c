/* json_extract(), -> and ->> for a json column and a plain path. A member has the type that the
 * column's shape gives it. */
#include "bind/binder.h"

static Expr *key_step(Session *session, const char *key, size_t size)
{
    return expr_constant(session, &type_text, text_value(key, size));
}

/* Adds the steps of $.a."b c"[0], or returns false if the path has anything else. */
static bool add_path(Session *session, const char *at, GPtrArray *steps)
{
    if (*at++ != '$')
        return false;
    while (*at) {
        bool quoted = at[0] == '.' && at[1] == '"', numbered = at[0] == '[';
        const char *start = at + 1 + quoted;
        size_t size = numbered ? strspn(start, "0123456789") : strcspn(start, quoted ? "\"" : ".[");
        int64_t position = 0;
        if (numbered ? start[size] != ']' || !weir_parse_int64((WeirText){start, size}, &position)
                     : *at != '.' || (quoted ? !start[size] : !size))
            return false;
        g_ptr_array_add(steps, numbered ? integer_constant(session, position)
                                        : key_step(session, start, size));
        at = start + size + (quoted || numbered);
    }
    return true;
}

/* The operators take a bare key or position too. */
static bool add_steps(Session *session, const Expr *path, bool abbreviated, GPtrArray *steps)
{
    const Value *value = &path->value;
    if (abbreviated && value->kind == VALUE_INTEGER && value->integer >= 0)
        g_ptr_array_add(steps, integer_constant(session, value->integer));
    else if (value->kind != VALUE_TEXT)
        return false;
    else if (abbreviated && !strpbrk(value->text.data, "$.[\""))
        g_ptr_array_add(steps, key_step(session, value->text.data, value->text.size));
    else
        return add_path(session, value->text.data, steps);
    return true;
}

static const Type *member_type(const Type *type, const Value *step)
{
    if (type->shape == WEIR_SHAPE_LIST && step->kind == VALUE_INTEGER)
        return &type->children[0];
    if (type->shape == WEIR_SHAPE_MAP && step->kind == VALUE_TEXT)
        return &type->children[1];
    for (size_t i = 0; type->shape == WEIR_SHAPE_STRUCT && i < type->child_count; i++) {
        if (step->kind == VALUE_TEXT && g_str_equal(type->children[i].name, step->text.data))
            return &type->children[i];
    }
    return &type_json;
}

Expr *member_as_json(Expr *expr)
{
    bool unwrapped = expr->function == &function_cast && type_is_dynamic(expr->type);
    return unwrapped && expr->arguments[0]->function == &function_json_member ? expr->arguments[0]
                                                                              : expr;
}

Expr *json_member(Session *session, Expr *json, Expr *path, JsonAccess access)
{
    json = member_as_json(json);
    const Type *type = json->type;
    GPtrArray *arguments = list_of(session, json);
    if (type->type != WEIR_JSON || !add_steps(session, path, access != JSON_EXTRACT, arguments))
        return NULL;

    for (size_t i = 1; i < arguments->len; i++)
        type = member_type(type, &((Expr *)arguments->pdata[i])->value);
    Expr *member = EXPR_OF_LIST(session,
                                (.type = type->type == WEIR_JSON ? type : &type_json,
                                 .function = &function_json_member, .option = access != JSON_ARROW),
                                arguments);
    if (access == JSON_ARROW || member->type->shape != WEIR_SHAPE_ANY)
        return member;
    member = cast_to(session, member, &type_dynamic, CAST_EXACT);
    return type->type == WEIR_JSON || type->type == WEIR_BINARY
               ? member
               : cast_to(session, member, type, CAST_ROUNDED);
}
