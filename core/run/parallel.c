#include "run/run.h"

typedef struct {
    bool (*task)(void *data, size_t index, WeirError **error);
    void *data;
    size_t count;
    atomic_size_t next;
    GMutex mutex;
    FirstError failure;
} Tasks;

static void *work(void *data)
{
    Tasks *tasks = data;
    for (size_t index; (index = tasks->next++) < tasks->count;) {
        GError *error = NULL;
        if (tasks->task(tasks->data, index, &error))
            continue;
        tasks->next = tasks->count;
        g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&tasks->mutex);
        first_error_offer(&tasks->failure, error, index);
    }
    return NULL;
}

bool weir_parallel(WeirContext *context, size_t count,
                   bool (*task)(void *data, size_t index, WeirError **error), void *data,
                   WeirError **error)
{
    Tasks tasks = {.task = task, .data = data, .count = count};
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    while (helpers->len + 1 < MIN(count, (size_t)context->run->threads))
        g_ptr_array_add(helpers, g_thread_new("worker", work, &tasks));
    work(&tasks);
    for (size_t i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
    return first_error_take(&tasks.failure, error);
}
