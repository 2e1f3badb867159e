#include "pipeline/reporting.h"

#include "io/output.h"
#include "pipeline/monitor.h"
#include "pipeline/variables.h"
#include "run/messages.h"
#include "run/spool_store.h"
#include "table/storage.h"
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ANNOUNCEMENT_SECONDS = 60, SHORTEST_SECRET_PATH = 12 };

static char *report_text(const Outcome *outcome, const char *pipeline)
{
    json_auto_t *report = outcome_report(outcome, pipeline);
    g_autofree char *text = json_dumps(report, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
    return g_strconcat(text, "\n", NULL);
}

/* A file is replaced whole; a device such as /dev/stderr is written as it is. */
static bool save(const char *path, const char *text, GError **error)
{
    struct stat status;
    if (g_str_equal(path, "-"))
        return fputs(text, stdout) >= 0 || weir_fail_errno(error, "cannot write the report");
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        FILE *device = fopen(path, g_str_has_prefix(path, "/dev/") ? "ae" : "we");
        bool written = device && fputs(text, device) >= 0;
        return (device && fclose(device) == 0 && written) ||
               weir_fail_errno(error, "cannot write %s", path);
    }
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, error);
}

bool report_write(const Outcome *outcome, const char *pipeline, const char *path, GError **error)
{
    g_autofree char *text = report_text(outcome, pipeline);
    return save(path, text, error);
}

char *report_line(const Outcome *outcome, const char *pipeline)
{
    json_auto_t *report = outcome_report(outcome, pipeline);
    return json_dumps(report, JSON_COMPACT | JSON_REAL_PRECISION(10));
}

#define LAST_SUCCESS "weir_last_success_timestamp_seconds"

static double last_success(const char *path)
{
    g_autofree char *text = NULL;
    const char *line =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, NULL, NULL)
            ? strstr(text, "\n" LAST_SUCCESS "{")
            : NULL;
    const char *value = line ? strstr(line, "\"} ") : NULL;
    return value ? g_ascii_strtod(value + 3, NULL) : 0;
}

bool metrics_write(const Outcome *outcome, const char *pipeline, const char *path, GError **error)
{
    double now = (double)(g_get_real_time() / G_USEC_PER_SEC);
    const struct {
        const char *name, *help;
        double value;
    } gauges[] = {
        {"weir_last_run_success", "Whether the last run succeeded", !outcome->error},
        {"weir_last_run_exit_code", "The exit code of the last run", outcome_exit_code(outcome)},
        {"weir_last_run_timestamp_seconds", "When the last run ended", now},
        {LAST_SUCCESS, "When a run last succeeded", outcome->error ? last_success(path) : now},
        {"weir_last_run_duration_seconds", "How long the last run took", outcome_seconds(outcome)},
        {"weir_last_run_rows_read", "Rows that the last run read", (double)outcome->rows_read},
        {"weir_last_run_rows_written", "Rows that the last run wrote",
         (double)outcome->rows_written},
        {"weir_last_run_rows_rejected", "Bad rows in the last run", (double)outcome->rows_rejected},
    };
    g_autoptr(GString) label = g_string_new(pipeline ? pipeline : "command");
    g_string_replace(label, "\\", "\\\\", 0);
    g_string_replace(label, "\"", "\\\"", 0);
    g_string_replace(label, "\n", "\\n", 0);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(gauges); i++)
        g_string_append_printf(text, "# HELP %s %s.\n# TYPE %s gauge\n%s{pipeline=\"%s\"} %.15g\n",
                               gauges[i].name, gauges[i].help, gauges[i].name, gauges[i].name,
                               label->str, gauges[i].value);
    return save(path, text->str, error);
}

static void restore_signals(void *data G_GNUC_UNUSED)
{
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    alarm(ANNOUNCEMENT_SECONDS);
}

/* Its output goes to standard error, since standard output is for data. */
static bool run_command(const Spec *spec, const char *report, GError **error)
{
    int input = private_file_open(NULL, error), status;
    GPid child;
    bool started =
        input >= 0 && file_write_at(input, 0, report, strlen(report), error) &&
        g_spawn_async_with_fds(spec->folder, spec->failure_command, NULL,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, restore_signals,
                               NULL, &child, input, STDERR_FILENO, STDERR_FILENO, error);
    if (input >= 0)
        close(input);
    return started &&
           (waitpid(child, &status, 0) == child || weir_fail_errno(error, "cannot wait")) &&
           g_spawn_check_wait_status(status, error);
}

static bool call_webhook(const Spec *spec, const char *report, GError **error)
{
    g_autoptr(Settings) settings = settings_new();
    if (endpoint_would_take(PARTY_SINK, spec->failure_url, settings, "content_type"))
        settings_add(settings, "content_type", "application/json", 0);
    g_autoptr(Endpoint) endpoint =
        endpoint_new(PARTY_SINK, spec->failure_url, settings, spec->folder, error);
    if (!endpoint ||
        (endpoint->role != ROLE_STORAGE && !weir_fail(error, "a webhook takes bytes, not rows")))
        return false;
    RunOptions options = {.threads = 1};
    g_autoptr(Run) run = run_new(&options, run_id(), spec->folder, NULL);
    g_auto(Storage) storage = {0};
    if (!storage_open(&storage, run_add_context(run, PARTY_OTHER, "on_failure", NULL), endpoint,
                      error))
        return false;
    if (!storage.class->open_output)
        return weir_fail(error, "the %s plugin cannot write", endpoint->plugin->name);
    Monitor *monitor = monitor_start((int64_t)ANNOUNCEMENT_SECONDS * G_USEC_PER_SEC, false);
    g_autoptr(WeirOutput) output =
        storage.class->open_output(storage.self, endpoint->url, 0, error);
    bool sent = output && weir_output_write(output, report, strlen(report), error) &&
                output_prepare(output, error) && output_commit(output, error);
    monitor_finish(monitor, error);
    return sent;
}

void failure_announce(const Spec *spec, const Outcome *outcome)
{
    g_autofree char *report = report_text(outcome, spec->name);
    g_autoptr(GError) command = NULL;
    g_autoptr(GError) webhook = NULL;
    /* A webhook's path is its secret. */
    const char *path = spec->failure_url ? strstr(spec->failure_url, "://") : NULL;
    if (path && (path = strchr(path + 3, '/')) && strlen(path) > SHORTEST_SECRET_PATH)
        secret_hide(path + 1);
    if (spec->failure_command && !run_command(spec, report, &command))
        say(LEVEL_ERROR, "the on_failure command failed too: %s", command->message);
    if (spec->failure_url && !call_webhook(spec, report, &webhook))
        say(LEVEL_ERROR, "the on_failure webhook failed too: %s", webhook->message);
}
