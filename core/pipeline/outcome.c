#include "pipeline/outcome.h"

#include "pipeline/variables.h"
#include "run/messages.h"
#include "run/rejects.h"

enum { EXIT_SKIPPED = 1, EXIT_FAILED = 2, EXIT_LOCKED = 75, EXIT_SIGNALLED = 128 };

void outcome_init(Outcome *outcome)
{
    *outcome = (Outcome){g_get_monotonic_time(),   .sources = json_array(),
                         .sinks = json_array(),    .tables = json_array(),
                         .warnings = json_array(), .published = g_string_new(NULL)};
}

void outcome_clear(Outcome *outcome)
{
    json_decref(outcome->sources);
    json_decref(outcome->sinks);
    json_decref(outcome->tables);
    json_decref(outcome->warnings);
    g_string_free(outcome->published, TRUE);
    g_clear_error(&outcome->error);
}

static json_t *clean_text(const char *text)
{
    g_autofree char *clean = text ? message_clean(text) : NULL;
    return clean ? json_string(clean) : json_null();
}

static double seconds_since(int64_t started)
{
    return (double)((g_get_monotonic_time() - started) / 100) / 1e4;
}

static const char *status_of(const GError *error, int64_t rejected)
{
    if (error)
        return error_is(error, WEIR_ERROR_CANCELLED) ? "interrupted" : "failed";
    return rejected ? "rows_skipped" : "ok";
}

static json_t *figures(const GError *error, int64_t read, int64_t written, int64_t rejected,
                       int64_t started)
{
    return json_pack("{s:s, s:I, s:I, s:I, s:f, s:o}", "status", status_of(error, rejected),
                     "rows_read", (json_int_t)read, "rows_written", (json_int_t)written,
                     "rows_rejected", (json_int_t)rejected, "seconds", seconds_since(started),
                     "error", clean_text(error ? error->message : NULL));
}

static int64_t rows_written(WeirContext *context)
{
    if (context->party != PARTY_SINK)
        return 0;
    return context->committed
               ? context->rows - context->rejected - context_count(context, "rows_unmatched")
               : context_count(context, "rows_committed");
}

static json_t *describe_context(WeirContext *context, const char *table, int64_t started,
                                const GError *error)
{
    json_t *entry =
        json_pack("{s:o, s:o}", "name", clean_text(context->name), "url", clean_text(context->url));
    if (table)
        json_object_set_new(entry, "table", clean_text(table));
    json_auto_t *own = figures(context->committed ? NULL : error, context->rows,
                               rows_written(context), context->rejected, started);
    json_object_update(entry, own);
    json_object_update_missing(entry, context->counts);
    return entry;
}

/* Of the bad rows that threads came to, the one that is first in the input. */
static void blame_first_row(Run *run, GError *error)
{
    char *first = error_is(error, WEIR_ERROR_BAD_ROW) ? rejects_first_message(run->rejects) : NULL;
    if (!first)
        return;
    g_free(error->message);
    error->message = first;
}

static void note_published(GString *lines, WeirContext *sink, const char *table)
{
    if (sink->party == PARTY_SINK && (sink->committed || rows_written(sink)))
        g_string_append_printf(lines, "\n%" G_GINT64_FORMAT " rows%s%s were committed to %s (%s)",
                               rows_written(sink), table ? " of " : "", table ? table : "",
                               sink->name, sink->url);
    else if (sink->released)
        g_string_append_printf(lines, "\nsome rows had already been written to %s", sink->url);
}

static void keep_error(Outcome *outcome, GError *error)
{
    if (outcome->error && !error_is(error, WEIR_ERROR_CANCELLED))
        say(LEVEL_ERROR, "%s", error->message);
    if (outcome->error)
        g_error_free(error);
    else
        outcome->error = error;
}

void outcome_add_run(Outcome *outcome, Run *run, const char *table, int64_t started, GError *error)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&outcome->mutex);
    int64_t rejected = rejects_tally(run->rejects), read = 0, written = 0;
    blame_first_row(run, error);
    if (error && table)
        g_prefix_error(&error, "table %s: ", table);
    for (size_t i = 0; i < run->contexts->len; i++) {
        WeirContext *context = run->contexts->pdata[i];
        note_published(outcome->published, context, table);
        if (context->party == PARTY_OTHER)
            continue;
        read += context->party == PARTY_SOURCE ? context->rows : 0;
        written += rows_written(context);
        json_array_append_new(context->party == PARTY_SINK ? outcome->sinks : outcome->sources,
                              describe_context(context, table, started, error));
    }
    for (size_t i = 0; i < run->warnings->len; i++) {
        say(LEVEL_WARNING, "%s", (char *)run->warnings->pdata[i]);
        json_array_append_new(outcome->warnings, clean_text(run->warnings->pdata[i]));
    }
    if (table) {
        json_t *entry = figures(error, read, written, rejected, started);
        json_object_set_new(entry, "name", clean_text(table));
        json_array_append_new(outcome->tables, entry);
    }
    outcome->rows_read += read;
    outcome->rows_written += written;
    outcome->rows_rejected += rejected;
    if (error)
        keep_error(outcome, error);
}

void outcome_fail(Outcome *outcome, GError *error)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&outcome->mutex);
    keep_error(outcome, error);
}

void outcome_absorb(Outcome *outcome, Outcome *part)
{
    outcome->rows_read += part->rows_read;
    outcome->rows_written += part->rows_written;
    outcome->rows_rejected += part->rows_rejected;
    json_array_extend(outcome->sources, part->sources);
    json_array_extend(outcome->sinks, part->sinks);
    json_array_extend(outcome->tables, part->tables);
    json_array_extend(outcome->warnings, part->warnings);
    g_string_append(outcome->published, part->published->str);
    outcome->signal = part->signal;
    outcome->locked_out = part->locked_out;
    if (part->error)
        outcome_fail(outcome, g_steal_pointer(&part->error));
}

char *outcome_failure(const Outcome *outcome)
{
    return outcome->error ? g_strconcat(outcome->error->message, outcome->published->str, NULL)
                          : NULL;
}

int outcome_exit_code(const Outcome *outcome)
{
    if (!outcome->error)
        return outcome->rows_rejected ? EXIT_SKIPPED : 0;
    return outcome->signal       ? EXIT_SIGNALLED + outcome->signal
           : outcome->locked_out ? EXIT_LOCKED
                                 : EXIT_FAILED;
}

double outcome_seconds(const Outcome *outcome)
{
    return seconds_since(outcome->started);
}

json_t *outcome_report(const Outcome *outcome, const char *pipeline)
{
    json_t *report = figures(outcome->error, outcome->rows_read, outcome->rows_written,
                             outcome->rows_rejected, outcome->started);
    g_autofree char *failure = outcome_failure(outcome);
    json_object_set_new(report, "error", clean_text(failure));
    json_object_set_new(report, "run_id", json_string(run_id()));
    if (pipeline)
        json_object_set_new(report, "pipeline", clean_text(pipeline));
    json_object_set(report, "sources", outcome->sources);
    json_object_set(report, "sinks", outcome->sinks);
    if (json_array_size(outcome->tables))
        json_object_set(report, "tables", outcome->tables);
    json_object_set(report, "warnings", outcome->warnings);
    return report;
}
