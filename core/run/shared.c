#include "run/shared.h"

typedef struct {
    char *key;
    void *object;
    void (*destroy)(void *object);
} Shared;

static bool is_one_of_several(const WeirContext *context)
{
    return context->party == PARTY_SOURCE && context->run->parent;
}

bool weir_wants_snapshot(WeirContext *context)
{
    return is_one_of_several(context) || context->may_be_rescanned;
}

void *weir_shared(WeirContext *context, const char *key,
                  void *(*make)(void *data, WeirError **error), void *data,
                  void (*destroy)(void *object), WeirError **error)
{
    /* The tables of one pipeline read from one snapshot, but each has its own transaction. */
    Run *run = is_one_of_several(context) ? context->run->parent : context->run;
    g_autoptr(GRecMutexLocker) lock = g_rec_mutex_locker_new(&run->shared_mutex);
    for (size_t i = 0; i < run->shared->len; i++) {
        const Shared *shared = run->shared->pdata[i];
        if (g_str_equal(shared->key, key))
            return shared->object;
    }
    void *object = make(data, error);
    if (object) {
        Shared shared = {g_strdup(key), object, destroy};
        g_ptr_array_add(run->shared, g_memdup2(&shared, sizeof shared));
    }
    return object;
}

void shared_destroy_all(Run *run)
{
    while (run->shared->len) {
        g_autofree Shared *shared = g_ptr_array_steal_index(run->shared, run->shared->len - 1);
        if (shared->destroy)
            shared->destroy(shared->object);
        g_free(shared->key);
    }
}
