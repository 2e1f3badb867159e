#include "run/evaluate.h"

bool expression_open(const Expr *expr, GError **error)
{
    if (expr->statement)
        return statement_open(expr->statement, error);
    for (size_t i = 0; i < expr->count; i++) {
        if (!expression_open(expr->arguments[i], error))
            return false;
    }
    return call_open(expr, error);
}

bool expressions_open(GPtrArray *exprs, GError **error)
{
    FOR_EACH (Expr, expr, exprs) {
        if (!expression_open(expr, error))
            return false;
    }
    return true;
}

static WeirColumn *evaluate_in_sqlite(Worker *worker, const Expr *expr, Frame *frame,
                                      GError **error)
{
    sqlite3_stmt *prepared = worker_prepare(worker, expr->statement, error);
    if (!prepared)
        return NULL;
    g_autoptr(WeirColumn) column = weir_column_new(type_stored(expr->type)->type, frame->length);
    worker->frame = frame;
    WeirStep step;
    while ((step = worker_step(worker, prepared, error)) == WEIR_MORE)
        append_result(column, expr->type, prepared, 0);
    sqlite3_reset(prepared);
    if (step == WEIR_FAILED)
        frame_blame(frame, column->length, error);
    return step == WEIR_DONE && check_results(column, error) ? g_steal_pointer(&column) : NULL;
}

static WeirColumn *call_by_rows(Call *call, const Operand *operands, size_t count,
                                const Frame *frame)
{
    const Expr *expr = call->expr;
    g_autoptr(WeirColumn) column = weir_column_new(type_stored(expr->type)->type, frame->length);
    g_autofree Value *arguments = g_new(Value, count + 1);
    bool strict = !(expr->function->flags & FUNCTION_SEES_NULL);
    for (size_t i = 0; i < count; i++)
        arguments[i] = operands[i].value;
    for (size_t row = 0; row < frame->length; row++) {
        bool has_null = false;
        for (size_t i = 0; i < count; i++) {
            if (operands[i].column)
                arguments[i] = value_read(expr->arguments[i]->type, operands[i].column, row);
            has_null |= arguments[i].kind == VALUE_NULL;
        }
        Value result = {VALUE_NULL};
        if (!(has_null && strict) && !expr->function->row(call, arguments, &result)) {
            frame_blame(frame, row, call->error);
            return NULL;
        }
        value_append(expr->type, column, &result);
    }
    return g_steal_pointer(&column);
}

static WeirColumn *evaluate_call(Worker *worker, const Expr *expr, Frame *frame, GError **error)
{
    size_t count = expr->function->flags & FUNCTION_LIST ? 1 : expr->count;
    g_autofree Operand *operands = g_new0(Operand, count + 1);
    g_autoptr(GPtrArray) columns = g_ptr_array_new_full(count, (GDestroyNotify)weir_column_unref);
    for (size_t i = 0; i < count; i++) {
        const Expr *argument = expr->arguments[i];
        operands[i].value = argument->value;
        if (argument->kind == EXPR_CONSTANT)
            continue;
        WeirColumn *column =
            evaluate(worker, argument, argument->varies ? frame : &(Frame){.length = 1}, error);
        if (!column)
            return NULL;
        g_ptr_array_add(columns, column);
        if (argument->varies)
            operands[i].column = column;
        else
            operands[i].value = value_read(argument->type, column, 0);
    }
    WeirColumn *result =
        expr->function->rows ? expr->function->rows(expr, operands, frame->length) : NULL;
    return result ? result : call_by_rows(worker_call(worker, expr, error), operands, count, frame);
}

static WeirColumn *repeated(const Type *type, const Value *value, size_t length)
{
    WeirColumn *column = weir_column_new(type_stored(type)->type, length);
    while (column->length < length)
        value_append(type, column, value);
    return column;
}

WeirColumn *evaluate(Worker *worker, const Expr *expr, Frame *frame, GError **error)
{
    if (expr->kind == EXPR_COLUMN)
        return weir_column_ref(frame_column(frame, expr));
    if (expr->kind == EXPR_CONSTANT)
        return repeated(expr->type, &expr->value, frame->length);
    if (!expr->varies && frame->length > 1) {
        g_autoptr(WeirColumn) once = evaluate(worker, expr, &(Frame){.length = 1}, error);
        Value value = once ? value_read(expr->type, once, 0) : (Value){VALUE_NULL};
        return once ? repeated(expr->type, &value, frame->length) : NULL;
    }
    return (expr->statement ? evaluate_in_sqlite : evaluate_call)(worker, expr, frame, error);
}

bool filter_frame(Worker *worker, GPtrArray *conditions, Frame *frame, GError **error)
{
    for (size_t i = 0; i < conditions->len && frame->length; i++) {
        g_autoptr(WeirColumn) truth = evaluate(worker, conditions->pdata[i], frame, error);
        if (!truth)
            return false;
        const uint8_t *holds = truth->values;
        if (!memchr(holds, 0, frame->length))
            continue;
        g_autofree uint32_t *rows = g_new(uint32_t, frame->length);
        size_t count = 0;
        for (uint32_t row = 0; row < frame->length; row++) {
            rows[count] = row;
            count += holds[row];
        }
        frame_keep(frame, rows, count);
    }
    return true;
}
