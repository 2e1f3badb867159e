#include "pipeline/monitor.h"

#include "run/messages.h"
#include "run/run.h"
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

/* A run that has not stopped GRACE after it was told to is ended; a server then rolls it back. */
enum {
    TICK = 100,
    QUIET_START = 300000,
    GRACE = 15 * G_USEC_PER_SEC,
    BAR_WIDTH = 24,
    EXIT_FAILED = 2
};

static const int handled[] = {SIGINT, SIGTERM, SIGHUP};
static int wake[2] = {-1, -1}; /* carries a signal's number, or 0 to finish */

struct Monitor {
    GThread *thread;
    int64_t started, timeout;
    _Atomic int64_t stopped_at;
    bool shows_progress;
    int signal;
    struct sigaction before[G_N_ELEMENTS(handled)];
};

static void pass_on(int number)
{
    int saved = errno;
    char byte = (char)number;
    while (write(wake[1], &byte, 1) < 0 && errno == EINTR)
        continue;
    errno = saved;
}

static void draw_progress(const Monitor *monitor)
{
    int64_t rows, done, expected;
    runs_progress(&rows, &done, &expected);
    g_autoptr(GString) line = g_string_new(NULL);
    if (expected > 0) {
        double share = MIN((double)done / (double)expected, 1);
        g_string_append_c(line, '[');
        for (int i = 0; i < BAR_WIDTH; i++)
            g_string_append_c(line, i < share * BAR_WIDTH ? '#' : ' ');
        g_string_append_printf(line, "] %3.0f%%  ", share * 100);
    }
    g_autofree char *size = g_format_size((guint64)done);
    g_string_append_printf(line, "%" G_GINT64_FORMAT " rows  %s  %.1f s", rows, done ? size : "",
                           (double)(g_get_monotonic_time() - monitor->started) / 1e6);
    say_status(line->str);
}

static void *watch(void *data)
{
    Monitor *monitor = data;
    for (;;) {
        char number = 0;
        if (poll(&(struct pollfd){wake[0], POLLIN}, 1, TICK) > 0 &&
            read(wake[0], &number, 1) == 1 && !number)
            return NULL;
        int64_t now = g_get_monotonic_time();
        bool late = monitor->timeout && now - monitor->started > monitor->timeout;
        if ((number || late) && !monitor->stopped_at) {
            monitor->signal = number;
            monitor->stopped_at = now;
            runs_stop_all();
        } else if (monitor->stopped_at &&
                   now - monitor->stopped_at > (number ? G_USEC_PER_SEC : GRACE)) {
            say(LEVEL_ERROR, "the run did not stop when told to, and is abandoned");
            _exit(monitor->signal ? 128 + monitor->signal : EXIT_FAILED);
        }
        if (monitor->shows_progress && now - monitor->started > QUIET_START)
            draw_progress(monitor);
    }
}

Monitor *monitor_start(int64_t timeout, bool shows_progress)
{
    if (wake[0] < 0 && !g_unix_open_pipe(wake, FD_CLOEXEC, NULL))
        g_error("cannot make a pipe");
    Monitor *monitor = g_new0(Monitor, 1);
    monitor->started = g_get_monotonic_time();
    monitor->timeout = timeout;
    monitor->shows_progress = shows_progress;
    runs_resume();
    for (size_t i = 0; i < G_N_ELEMENTS(handled); i++) {
        sigaction(handled[i], NULL, &monitor->before[i]);
        if (handled[i] != SIGHUP || monitor->before[i].sa_handler != SIG_IGN)
            sigaction(handled[i],
                      &(struct sigaction){.sa_handler = pass_on, .sa_flags = SA_RESTART}, NULL);
    }
    monitor->thread = g_thread_new("monitor", watch, monitor);
    return monitor;
}

bool monitor_sleep(Monitor *monitor, int64_t microseconds)
{
    for (int64_t left = microseconds; left > 0 && !monitor->stopped_at; left -= TICK * 100L)
        g_usleep((gulong)MIN(left, TICK * 100L));
    return !monitor->stopped_at;
}

int monitor_finish(Monitor *monitor, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(handled); i++)
        sigaction(handled[i], &monitor->before[i], NULL);
    pass_on(0);
    g_thread_join(monitor->thread);
    say_status(NULL);
    runs_resume();
    if (monitor->stopped_at && *error) {
        g_clear_error(error);
        if (monitor->signal)
            weir_fail_as(error, WEIR_ERROR_CANCELLED, "interrupted");
        else
            weir_fail(error, "timed out after %g s (--timeout)", (double)monitor->timeout / 1e6);
    }
    int signal = monitor->signal;
    g_free(monitor);
    return signal;
}
