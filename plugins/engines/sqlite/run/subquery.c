/* Scalar subqueries, EXISTS and IN, over a store of the subquery's rows. */
#include "run/store.h"
#include "values/function.h"

static void free_cursor(void *cursor)
{
    store_cursor_clear(cursor);
    g_free(cursor);
}

static StoreCursor *cursor_of(Call *call)
{
    if (!call->cache) {
        StoreCursor cursor = store_cursor(call->expr->store);
        call->cache = g_memdup2(&cursor, sizeof cursor);
        call->free_cache = free_cursor;
    }
    return call->cache;
}

static bool next_row(Call *call, uint32_t *row)
{
    store_cursor_renew(call->cache, BATCH_ROWS);
    return store_next(call->cache, row, call->error);
}

static Value stored_value(const StoreCursor *cursor, size_t column, uint32_t row)
{
    return value_read(cursor->store->input->types->pdata[column], cursor->batch->columns[column],
                      row);
}

static bool first_row(Call *call, G_GNUC_UNUSED const Value *arguments, Value *result)
{
    uint32_t row = 0;
    store_rewind(cursor_of(call));
    bool read = next_row(call, &row);
    *result = call->expr->function == &function_any_row ? integer_value(row != 0)
                                                        : stored_value(call->cache, 0, row);
    return read;
}

/* Goes through the cursor's rows until one is equal to the arguments, as far as neither is NULL. */
static bool find_row(Call *call, const Value *arguments, bool *found)
{
    for (uint32_t row = 1; row && !*found;) {
        if (!next_row(call, &row))
            return false;
        *found = row != 0;
        for (size_t i = 0; *found && i < call->expr->count; i++) {
            Value value = stored_value(call->cache, i, row);
            *found = value.kind == VALUE_NULL || arguments[i].kind == VALUE_NULL ||
                     value_compare(&value, &arguments[i]) == 0;
        }
    }
    return true;
}

static bool among_rows(Call *call, const Value *arguments, Value *result)
{
    StoreCursor *cursor = cursor_of(call);
    Value key = {VALUE_NULL};
    bool found = false, unknown = false;
    function_hash.row(call, arguments, &key);
    if (key.kind != VALUE_NULL) {
        store_seek(cursor, (uint64_t)key.integer);
        if (!find_row(call, arguments, &found))
            return false;
        store_seek(cursor, 0); /* the rows with a NULL */
    } else {
        store_rewind(cursor);
    }
    if (!found && !find_row(call, arguments, &unknown))
        return false;
    *result = unknown ? (Value){VALUE_NULL} : integer_value(found);
    return true;
}

const Function function_first_row = {first_row, FUNCTION_SAFE};
const Function function_any_row = {first_row, FUNCTION_SAFE};
const Function function_among_rows = {among_rows, FUNCTION_SAFE | FUNCTION_SEES_NULL};
