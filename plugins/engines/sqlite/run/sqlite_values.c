/* Values into SQLite and out of it, and weir's functions as SQLite calls them. */
#include "run/worker.h"
#include "values/aggregate.h"

#include <math.h>

enum { JSON_SUBTYPE = 'J' };

Value take_value(const Type *type, sqlite3_value *given)
{
    int kind = sqlite3_value_type(given);
    if (kind == SQLITE_NULL)
        return (Value){VALUE_NULL};
    if (type_is_float(type))
        return real_value(kind == SQLITE_TEXT ? NAN : sqlite3_value_double(given));
    bool dynamic = type_is_dynamic(type);
    if (dynamic ? kind == SQLITE_INTEGER : type_is_integer(type) || type_is_temporal(type))
        return integer_value(sqlite3_value_int64(given));
    if (dynamic && kind == SQLITE_FLOAT)
        return real_value(sqlite3_value_double(given));
    const char *bytes = sqlite3_value_blob(given);
    if (type_is_wide(type))
        return wide_value(wide_from_ordered(bytes));
    bool is_blob =
        dynamic ? kind == SQLITE_BLOB : type->type == WEIR_BINARY || type->type == WEIR_UUID;
    Value value = (is_blob ? blob_value : text_value)(bytes, (size_t)sqlite3_value_bytes(given));
    value.is_json = dynamic && sqlite3_value_subtype(given) == JSON_SUBTYPE;
    return value;
}

/* One of the kinds that SQLite has. `bytes` has room for a wide number. */
static inline Value plain_value(const Value *value, char *bytes)
{
    if (value->kind == VALUE_WIDE) {
        wide_to_ordered(value->wide, bytes);
        return blob_value(bytes, sizeof value->wide);
    }
    return value->kind == VALUE_REAL && isnan(value->real) ? text_value("NaN", 3) : *value;
}

void bind_value(sqlite3_stmt *prepared, int index, const Value *given)
{
    char bytes[sizeof(WeirInt128)];
    Value value = plain_value(given, bytes);
    if (value.kind == VALUE_INTEGER)
        sqlite3_bind_int64(prepared, index, value.integer);
    else if (value.kind == VALUE_REAL)
        sqlite3_bind_double(prepared, index, value.real);
    else if (value.kind == VALUE_TEXT)
        sqlite3_bind_text(prepared, index, value.text.data, (int)value.text.size, SQLITE_TRANSIENT);
    else if (value.kind == VALUE_BLOB)
        sqlite3_bind_blob(prepared, index, value.text.data, (int)value.text.size, SQLITE_TRANSIENT);
    else
        sqlite3_bind_null(prepared, index);
}

void give_result(sqlite3_context *context, const Type *type, const Value *given)
{
    char bytes[sizeof(WeirInt128)];
    Value value = plain_value(given, bytes);
    if (value.kind == VALUE_INTEGER)
        sqlite3_result_int64(context, value.integer);
    else if (value.kind == VALUE_REAL)
        sqlite3_result_double(context, value.real);
    else if (value.kind == VALUE_TEXT)
        sqlite3_result_text(context, value.text.data, (int)value.text.size, SQLITE_TRANSIENT);
    else if (value.kind == VALUE_BLOB)
        sqlite3_result_blob(context, value.text.data, (int)value.text.size, SQLITE_TRANSIENT);
    else
        sqlite3_result_null(context);
    if (value.kind == VALUE_TEXT && (value.is_json || type->type == WEIR_JSON))
        sqlite3_result_subtype(context, JSON_SUBTYPE);
}

void append_result(WeirColumn *column, const Type *type, sqlite3_stmt *prepared, int index)
{
    Value value = take_value(type, sqlite3_column_value(prepared, index));
    value_append(type, column, &value);
}

bool check_results(const WeirColumn *column, GError **error)
{
    return (column->type != WEIR_TEXT && column->type != WEIR_JSON) || !column->data.size ||
           weir_utf8_is_valid(column->data.data, column->data.size) ||
           weir_fail(error, "a function made text that is not valid UTF-8");
}

static Call *call_of(sqlite3_context *context)
{
    Call *call = sqlite3_user_data(context);
    /* SQLite finishes its aggregates after a failure too, and the first error is the one to tell.
     */
    call->error = call->worker->error ? NULL : &call->worker->error;
    return call;
}

static void end_call(sqlite3_context *context, const Call *call, bool succeeded,
                     const Value *result)
{
    if (succeeded)
        give_result(context, call->expr->type, result);
    else
        sqlite3_result_error_code(context, SQLITE_ERROR);
}

static void call_function(sqlite3_context *context, int count, sqlite3_value **given)
{
    Call *call = call_of(context);
    const Expr *expr = call->expr;
    Value arguments[MOST_ARGUMENTS], result = {VALUE_NULL};
    for (int i = 0; i < count; i++) {
        arguments[i] = take_value(expr->arguments[i]->type, given[i]);
        if (arguments[i].kind == VALUE_NULL && !(expr->function->flags & FUNCTION_SEES_NULL))
            return;
    }
    end_call(context, call, expr->function->row(call, arguments, &result), &result);
}

/* A sum cannot forget an infinity when the window moves past it, so those are counted apart. */
typedef struct {
    State state;
    int64_t rising, falling, undefined;
} WindowState;

static void change_state(sqlite3_context *context, sqlite3_value *given, int step)
{
    const Expr *expr = call_of(context)->expr;
    WindowState *window = sqlite3_aggregate_context(context, sizeof *window);
    Value value = take_value(expr->arguments[0]->type, given);
    if (!window)
        sqlite3_result_error_nomem(context);
    else if (value.kind == VALUE_REAL && !isfinite(value.real) && !expr->aggregate->has_bytes)
        *(value.real > 0   ? &window->rising
          : value.real < 0 ? &window->falling
                           : &window->undefined) += step;
    else if (value.kind != VALUE_NULL && step > 0)
        expr->aggregate->add(expr, &window->state, &value);
    else if (value.kind != VALUE_NULL)
        expr->aggregate->remove(&window->state, &value);
}

static void add_row(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **given)
{
    change_state(context, given[0], 1);
}

static void remove_row(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **given)
{
    change_state(context, given[0], -1);
}

static void give_aggregate(sqlite3_context *context)
{
    Call *call = call_of(context);
    const Aggregate *aggregate = call->expr->aggregate;
    WindowState none = {0}, *window = sqlite3_aggregate_context(context, 0);
    window = window ? window : &none;
    Value result = {VALUE_NULL};
    bool succeeded = aggregate->finish(call, &window->state, &result);
    int64_t others = window->rising + window->falling + window->undefined;
    if (others && aggregate != &aggregate_spread)
        result = real_value(others == window->rising    ? INFINITY
                            : others == window->falling ? -INFINITY
                                                        : NAN);
    else if (others && (others + window->state.count > 1 || call->expr->option & SPREAD_POPULATION))
        result = real_value(NAN);
    end_call(context, call, succeeded, &result);
}

static void end_aggregate(sqlite3_context *context)
{
    give_aggregate(context);
    WindowState *window = sqlite3_aggregate_context(context, 0);
    if (window && call_of(context)->expr->aggregate->has_bytes)
        g_free(window->state.bytes);
}

int register_call(Worker *worker, const Expr *expr)
{
    g_autofree char *name = g_strdup_printf("f%d", expr->id);
    Call *call = worker_call(worker, expr, NULL);
    int flags = SQLITE_UTF8 | (expr->is_volatile ? 0 : SQLITE_DETERMINISTIC);
#ifdef SQLITE_RESULT_SUBTYPE
    flags |= SQLITE_SUBTYPE | SQLITE_RESULT_SUBTYPE;
#endif
    if (expr->aggregate)
        return sqlite3_create_window_function(worker->database, name, 1, SQLITE_UTF8, call, add_row,
                                              end_aggregate, give_aggregate, remove_row, NULL);
    return sqlite3_create_function_v2(worker->database, name, -1, flags, call, call_function, NULL,
                                      NULL, NULL);
}
