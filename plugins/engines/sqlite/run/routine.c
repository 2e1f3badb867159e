/* A statement, such as a correlated subquery, as a function of the values it uses. Its results are
 * remembered, so that comparing each row with its group's average reads each group once. */
#include "run/worker.h"

typedef struct {
    Value result;
    Value key; /* a blob; its bytes and the result's follow */
} Answer;

typedef struct {
    GHashTable *answers;
    size_t bytes;
} Memory;

static guint hash_answer(const void *answer)
{
    return (guint)value_hash(&((const Answer *)answer)->key, 0);
}

static gboolean answers_equal(const void *a, const void *b)
{
    return value_compare(&((const Answer *)a)->key, &((const Answer *)b)->key) == 0;
}

static void free_memory(void *memory)
{
    g_hash_table_unref(((Memory *)memory)->answers);
    g_free(memory);
}

static Memory *memory_of(Call *call)
{
    if (!call->cache) {
        Memory memory = {g_hash_table_new_full(hash_answer, answers_equal, g_free, NULL)};
        call->cache = g_memdup2(&memory, sizeof memory);
        call->free_cache = free_memory;
    }
    return call->cache;
}

static Value key_of(Call *call, const Value *arguments)
{
    WeirBuffer *key = &call->scratch;
    key->size = 0;
    for (const Value *value = arguments; value < arguments + call->expr->count; value++) {
        weir_buffer_append(key, (char[]){(char)value->kind, value->is_json}, 2);
        if (value->kind >= VALUE_TEXT) {
            weir_buffer_append(key, &value->text.size, sizeof value->text.size);
            weir_buffer_append(key, value->text.data, value->text.size);
        } else if (value->kind != VALUE_NULL) {
            weir_buffer_append(key, &value->wide,
                               value->kind == VALUE_WIDE ? sizeof value->wide
                                                         : sizeof value->integer);
        }
    }
    return blob_value(key->data, key->size);
}

static const Answer *remember(Call *call, Answer answer)
{
    Memory *memory = memory_of(call);
    if (memory->bytes > session_lane_budget(call->session) / 8) {
        g_hash_table_remove_all(memory->answers);
        memory->bytes = 0;
    }
    size_t text_size = answer.result.kind >= VALUE_TEXT ? answer.result.text.size : 0;
    size_t size = sizeof answer + answer.key.text.size + text_size;
    Answer *kept = g_malloc(size);
    char *key = (char *)(kept + 1),
         *text = mempcpy(key, answer.key.text.data, answer.key.text.size);
    *kept = answer;
    kept->key.text.data = key;
    if (answer.result.kind >= VALUE_TEXT)
        kept->result.text.data = memcpy(text, answer.result.text.data, text_size);
    memory->bytes += size + sizeof answer; /* about what the table and the allocator add */
    g_hash_table_add(memory->answers, kept);
    return kept;
}

static const Answer *ask_sqlite(Call *call, const Value *arguments, Answer answer)
{
    const Statement *routine = call->expr->routine;
    sqlite3_stmt *prepared = worker_prepare(call->worker, routine, call->error);
    if (!prepared)
        return NULL;
    FOR_EACH (Expr, parameter, routine->parameters) {
        if (parameter->kind == EXPR_COLUMN)
            bind_value(prepared, (int)parameter_index + 1, &arguments[parameter->column]);
    }
    const Answer *kept = NULL;
    if (worker_step(call->worker, prepared, call->error) == WEIR_MORE) {
        answer.result = take_value(call->expr->type, sqlite3_column_value(prepared, 0));
        kept = remember(call, answer);
    }
    sqlite3_reset(prepared);
    return kept;
}

static bool run_routine(Call *call, const Value *arguments, Value *result)
{
    Answer question = {.key = key_of(call, arguments)};
    const Answer *answer =
        call->expr->is_volatile ? NULL : g_hash_table_lookup(memory_of(call)->answers, &question);
    answer = answer ? answer : ask_sqlite(call, arguments, question);
    if (answer)
        *result = answer->result;
    return answer != NULL;
}

static bool try_routine(Call *call, const Value *arguments, Value *result)
{
    g_autoptr(GError) ignored = NULL;
    GError **error = call->error;
    call->error = &ignored;
    if (!run_routine(call, arguments, result))
        *result = blob_value(NULL, 0);
    call->error = error;
    return true;
}

const Function function_routine = {run_routine, FUNCTION_SEES_NULL};
const Function function_try_routine = {try_routine, FUNCTION_SEES_NULL};
