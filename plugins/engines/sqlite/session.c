#include "session.h"

typedef struct {
    void *object;
    GDestroyNotify destroy;
} Kept;

Session *session_new(WeirContext *context, const char *timezone)
{
    static const GDebugKey optimisations[] = {
        {"pushdown", PUSHDOWN},  {"vectors", VECTORS},     {"hashagg", HASH_AGGREGATE},
        {"hashjoin", HASH_JOIN}, {"pipelines", PIPELINES}, {"sorting", SORTING},
    };
    Session *session = g_new0(Session, 1);
    session->context = context;
    session->timezone = timezone;
    session->now = g_get_real_time();
    session->disabled = g_parse_debug_string(g_getenv("WEIR_SQL_DISABLE"), optimisations,
                                             G_N_ELEMENTS(optimisations));
    session->kept = g_array_new(false, false, sizeof(Kept));
    session->statements = list_new(session);
    session->idle_workers = list_new(session);
    g_mutex_init(&session->lock);
    return session;
}

void session_free(Session *session)
{
    for (size_t i = session->kept->len; i-- > 0;) {
        Kept kept = g_array_index(session->kept, Kept, i);
        kept.destroy(kept.object);
    }
    g_array_unref(session->kept);
    g_clear_error(&session->error);
    g_mutex_clear(&session->lock);
    g_free(session);
}

void *session_keep(Session *session, void *object, GDestroyNotify destroy)
{
    Kept kept = {object, destroy};
    if (object)
        g_array_append_val(session->kept, kept);
    return object;
}

void *session_allocate(Session *session, size_t size)
{
    return session_keep(session, g_malloc0(MAX(size, 1)), g_free);
}

char *session_printf(Session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return session_keep(session, text, g_free);
}

GPtrArray *list_new(Session *session)
{
    return session_keep(session, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

GPtrArray *list_of(Session *session, void *first)
{
    GPtrArray *list = list_new(session);
    g_ptr_array_add(list, first);
    return list;
}

GError **session_error(Session *session)
{
    return session->error ? NULL : &session->error;
}

void session_fail(Session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    weir_fail(session_error(session), "%s", message);
}

void session_fail_unknown(Session *session, const char *kind, const char *name,
                          GPtrArray *candidates)
{
    enum { MOST_LISTED = 12 };
    const char *const *names = (const char *const *)candidates->pdata;
    const char *nearest = weir_nearest_name(name, names, candidates->len);
    g_autoptr(GString) hint = g_string_new(NULL);
    if (nearest)
        g_string_printf(hint, "; did you mean \"%s\"?", nearest);
    for (size_t i = 0; !nearest && candidates->len <= MOST_LISTED && i < candidates->len; i++)
        g_string_append_printf(hint, "%s\"%s\"", i ? ", " : "; the query can use ", names[i]);
    session_fail(session, "no such %s: \"%s\"%s", kind, name, hint->str);
}

bool session_keep_going(Session *session, GError **error)
{
    if (g_atomic_int_get(&session->interrupted))
        return weir_fail_as(error, WEIR_ERROR_CANCELLED, "the query was interrupted");
    return weir_keep_going(session->context, error);
}

/* The limit is split in three: work in progress, finished results, and the rest of the process. */
static size_t share_of_limit(const Session *session)
{
    return weir_memory_limit(session->context) / 3;
}

size_t session_lane_budget(const Session *session)
{
    size_t budget = share_of_limit(session) / (size_t)weir_thread_count(session->context);
    return CLAMP(budget, (size_t)64 << 10, (size_t)2 << 30);
}

bool session_reserve(Session *session, size_t bytes)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    if (session->resident + bytes > share_of_limit(session))
        return false;
    session->resident += bytes;
    return true;
}

void session_release(Session *session, size_t bytes)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    session->resident -= bytes;
}
