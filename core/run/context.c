/* The small services of weir/context.h. */
#include "run/messages.h"
#include "run/run.h"
#include "run/spool_store.h"
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool weir_keep_going(WeirContext *context, WeirError **error)
{
    return !context->run->stopping || weir_fail_as(error, WEIR_ERROR_CANCELLED, "interrupted");
}

bool weir_sleep(WeirContext *context, int64_t microseconds, WeirError **error)
{
    Run *run = context->run;
    int64_t end = g_get_monotonic_time() + microseconds;
    g_mutex_lock(&run->mutex);
    while (!run->stopping && g_cond_wait_until(&run->stopped, &run->mutex, end))
        continue;
    g_mutex_unlock(&run->mutex);
    return weir_keep_going(context, error);
}

int weir_thread_count(WeirContext *context)
{
    return context->run->threads;
}

size_t weir_memory_limit(WeirContext *context)
{
    return (size_t)context->run->options->memory_limit;
}

int weir_temporary_file(WeirContext *context G_GNUC_UNUSED, WeirError **error)
{
    return private_file_open(NULL, error);
}

const char *weir_local_path(WeirContext *context, const char *path)
{
    Run *run = context->run;
    bool stands = !run->folder || g_path_is_absolute(path);
    g_autofree char *whole = stands ? g_strdup(path) : g_build_filename(run->folder, path, NULL);
    return run_keep(run, whole);
}

const WeirBatch *weir_parameters(WeirContext *context)
{
    return context->run->parameters;
}

const char *weir_run_id(WeirContext *context)
{
    return context->run->id;
}

enum { MOST_WARNINGS = 100 };

void weir_warn(WeirContext *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *warning =
        context->url ? g_strconcat(context->url, ": ", text, NULL) : g_steal_pointer(&text);
    Run *run = context->run;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->mutex);
    if (run->warnings->len == MOST_WARNINGS)
        g_ptr_array_add(run->warnings, g_strdup("there were more warnings than these"));
    if (run->warnings->len < MOST_WARNINGS &&
        !g_ptr_array_find_with_equal_func(run->warnings, warning, g_str_equal, NULL))
        g_ptr_array_add(run->warnings, g_steal_pointer(&warning));
}

void weir_log(WeirContext *context, const char *format, ...)
{
    if (!messages_show(LEVEL_DEBUG))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    say(LEVEL_DEBUG, "%s: %s", context->name, text);
}

void weir_count(WeirContext *context, const char *name, int64_t amount)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&context->run->mutex);
    int64_t before = json_integer_value(json_object_get(context->counts, name));
    json_object_set_new(context->counts, name, json_integer(before + amount));
}

int64_t context_count(WeirContext *context, const char *name)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&context->run->mutex);
    return json_integer_value(json_object_get(context->counts, name));
}

/* Of many files, the first one's stands. */
void weir_detected(WeirContext *context, const char *option, const char *value)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&context->run->mutex);
    if (!json_object_get(context->detected, option))
        json_object_set_new(context->detected, option, json_string(value));
}

const char *context_detected(WeirContext *context, const char *option)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&context->run->mutex);
    return json_string_value(json_object_get(context->detected, option));
}

void weir_hide_secret(WeirContext *context G_GNUC_UNUSED, const char *secret)
{
    secret_hide(secret);
}

const char *weir_ask_secret(WeirContext *context, const char *prompt)
{
    static GMutex terminal;
    if (!isatty(STDERR_FILENO) || access("/dev/tty", R_OK | W_OK) != 0)
        return NULL;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&terminal);
    say_status(NULL);
    const char *answer = run_keep(context->run, getpass(prompt));
    secret_hide(answer);
    return answer;
}
