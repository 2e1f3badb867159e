/* A program's standard output as a source, or its standard input as a sink. A sink's program starts
 * only at the commit, so it never sees the rows of a run that fails. */
#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weir/autoptr.h>

enum { TICK_MILLISECONDS = 100, EXIT_CHECK = 2000, EXIT_GRACE = G_USEC_PER_SEC };

typedef struct {
    const char *const *command;
} Config;

typedef struct {
    WeirContext *context;
    char **command;
    GPid child;     /* while it runs */
    int descriptor; /* its output, or the file that will be its input */
} Program;

static const WeirOption options[] = {
    {"command", WEIR_OPTION_LIST, WEIR_OPTION_REQUIRED, offsetof(Config, command),
     .help = "The program and its arguments; no shell sees them"},
    {0},
};

static void restore_signals(void *data G_GNUC_UNUSED)
{
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
}

/* With no `input`, its output is read; otherwise that goes to standard error, away from data. */
static bool start(Program *program, int input, GError **error)
{
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES;
    return g_spawn_async_with_pipes_and_fds(
        weir_local_path(program->context, "."), (const char **)program->command, NULL, flags,
        restore_signals, NULL, input, input < 0 ? -1 : STDERR_FILENO, -1, NULL, NULL, 0,
        &program->child, NULL, input < 0 ? &program->descriptor : NULL, NULL, error);
}

static bool await_success(Program *program, GError **error)
{
    int status = 0;
    while (program->child && waitpid(program->child, &status, WNOHANG) == 0)
        if (!weir_sleep(program->context, EXIT_CHECK, error))
            return false;
    program->child = 0;
    if (WIFSIGNALED(status))
        return weir_fail(error, "%s was ended by signal %d", *program->command, WTERMSIG(status));
    return !status ||
           weir_fail(error, "%s exited with code %d", *program->command, WEXITSTATUS(status));
}

static void close_program(void *self)
{
    Program *program = self;
    if (program->descriptor >= 0)
        close(program->descriptor);
    int64_t deadline = g_get_monotonic_time() + EXIT_GRACE;
    if (program->child)
        kill(program->child, SIGTERM);
    while (program->child && waitpid(program->child, NULL, WNOHANG) == 0) {
        if (g_get_monotonic_time() > deadline)
            kill(program->child, SIGKILL);
        g_usleep(EXIT_CHECK);
    }
    g_free(program);
}

static bool wait_for_output(void *self, int64_t microseconds)
{
    const Program *program = self;
    return poll(&(struct pollfd){program->descriptor, POLLIN}, 1, (int)(microseconds / 1000)) > 0;
}

static ptrdiff_t read_output(void *self, void *data, size_t size, GError **error)
{
    Program *program = self;
    while (!wait_for_output(program, TICK_MILLISECONDS * 1000L))
        if (!weir_keep_going(program->context, error))
            return -1;
    ptrdiff_t count = read(program->descriptor, data, size);
    if (count < 0)
        weir_fail_errno(error, "cannot read from %s", *program->command);
    return count == 0 && !await_success(program, error) ? -1 : count;
}

static WeirInput *open_input(void *self, const WeirEntry *entry G_GNUC_UNUSED, GError **error)
{
    static const WeirInputClass class = {sizeof class, .read = read_output, .wait = wait_for_output,
                                         .close = close_program};
    g_autofree Program *program = g_memdup2(self, sizeof(Program));
    return start(program, -1, error)
               ? weir_input_new(&class, g_steal_pointer(&program), &(WeirInputInfo){.size = -1})
               : NULL;
}

static bool hold_input(void *self, const void *data, size_t size, GError **error)
{
    const Program *program = self;
    for (ssize_t count; size; data = (const char *)data + count, size -= (size_t)count)
        if ((count = write(program->descriptor, data, size)) < 0)
            return weir_fail_errno(error, "cannot write a temporary file");
    return true;
}

static bool run_on_input(void *self, GError **error)
{
    Program *program = self;
    lseek(program->descriptor, 0, SEEK_SET);
    return start(program, program->descriptor, error) && await_success(program, error);
}

static WeirOutput *open_output(void *self, const char *url G_GNUC_UNUSED,
                               uint32_t flags G_GNUC_UNUSED, GError **error)
{
    static const WeirOutputClass class = {sizeof class, .write = hold_input, .commit = run_on_input,
                                          .close = close_program};
    g_autofree Program *program = g_memdup2(self, sizeof(Program));
    program->descriptor = weir_temporary_file(program->context, error);
    return program->descriptor < 0 ? NULL : weir_output_new(&class, g_steal_pointer(&program));
}

static void *open_storage(WeirContext *context, const void *config, const char *url G_GNUC_UNUSED,
                          GError **error G_GNUC_UNUSED)
{
    Program pattern = {context, (char **)((const Config *)config)->command, .descriptor = -1};
    return g_memdup2(&pattern, sizeof pattern);
}

static const WeirStorageClass storage = {
    .size = sizeof storage,
    .options = options,
    .config_size = sizeof(Config),
    .open = open_storage,
    .open_input = open_input,
    .open_output = open_output,
    .close = g_free,
};

static const WeirPlugin plugin = {
    .size = sizeof plugin,
    .name = "exec",
    .summary = "A program's output or input, in any format; only in pipeline files",
    .flags = WEIR_RUNS_PROGRAMS,
    .schemes = "exec",
    .storage = &storage,
};

WEIR_MODULE(&plugin)
