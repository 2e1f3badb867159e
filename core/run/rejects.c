#include "run/rejects.h"

#include "run/messages.h"
#include "run/spool_store.h"
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SHOWN_WHEN_SKIPPING = 10 };

/* In the spool, an entry is its message, a NUL, and its line for the error log. */
typedef struct {
    const char *source;
    WeirContext *by;
    int64_t row, line;
    int64_t offset;
    uint32_t size;
} Entry;

struct Rejects {
    Run *run;
    GMutex mutex;
    GArray *entries;
    Spool texts;
    size_t published;
};

Rejects *rejects_new(Run *run)
{
    Rejects *rejects = g_new0(Rejects, 1);
    rejects->run = run;
    rejects->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    rejects->texts.store = run->spools;
    return rejects;
}

void rejects_clear(Rejects *rejects)
{
    g_array_set_size(rejects->entries, 0);
    spool_clear(&rejects->texts);
    rejects->published = 0;
}

void rejects_free(Rejects *rejects)
{
    rejects_clear(rejects);
    g_array_unref(rejects->entries);
    g_free(rejects);
}

static int compare_rows(const Entry *a, const Entry *b)
{
    int order = g_strcmp0(a->source, b->source);
    if (order || a->row != b->row)
        return order ? order : a->row < b->row ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static int compare_entries(const void *a, const void *b)
{
    int order = compare_rows(a, b);
    return order ? order : g_strcmp0(((const Entry *)a)->by->name, ((const Entry *)b)->by->name);
}

static bool same_row(const Entry *a, const Entry *b)
{
    return (a->row || a->line) && compare_rows(a, b) == 0;
}

/* Sorts, drops what a second scan of a table reported again, and counts the rows. */
static int64_t put_in_order(Rejects *rejects)
{
    g_array_sort(rejects->entries, compare_entries);
    Entry *entries = (Entry *)rejects->entries->data;
    guint kept = 0;
    int64_t rows = 0;
    for (size_t i = 0; i < rejects->entries->len; i++) {
        bool repeats = kept && same_row(&entries[kept - 1], &entries[i]);
        rows += !repeats;
        if (!repeats || entries[kept - 1].by != entries[i].by || entries[i].by->party == PARTY_SINK)
            entries[kept++] = entries[i];
    }
    g_array_set_size(rejects->entries, kept);
    return rows;
}

static void append_message(WeirBuffer *out, const WeirContext *by, const char *source,
                           const WeirFault *fault)
{
    weir_buffer_append_string(out, source ? source : "the query's result");
    if (fault->line)
        weir_buffer_printf(out, ": line %" G_GINT64_FORMAT, fault->line);
    else if (fault->row)
        weir_buffer_printf(out, ": row %" G_GINT64_FORMAT, fault->row);
    if (fault->line && fault->row && by->party == PARTY_SINK)
        weir_buffer_printf(out, " (row %" G_GINT64_FORMAT ")", fault->row);
    if (fault->column)
        weir_buffer_printf(out, ", column %s", fault->column);
    weir_buffer_printf(out, ": %s", fault->message);
    if (by->party == PARTY_SINK)
        weir_buffer_printf(out, " (writing %s)", by->url);
}

static void append_text_member(WeirBuffer *out, const char *name, const char *text)
{
    g_autofree char *clean = text ? message_clean(text) : NULL;
    weir_buffer_printf(out, "\"%s\":%s", name, clean ? "" : "null");
    if (clean)
        weir_json_append_string(out, clean, strlen(clean));
    weir_buffer_append_string(out, ",");
}

static void append_number_member(WeirBuffer *out, const char *name, int64_t number)
{
    if (number)
        weir_buffer_printf(out, "\"%s\":%" G_GINT64_FORMAT ",", name, number);
    else
        weir_buffer_printf(out, "\"%s\":null,", name);
}

static void append_log_line(WeirBuffer *out, const WeirContext *by, const char *source,
                            const WeirFault *fault)
{
    weir_buffer_append_string(out, "{");
    append_text_member(out, "run_id", by->run->id);
    append_text_member(out, "source", source);
    if (by->party == PARTY_SINK)
        append_text_member(out, "sink", by->name);
    append_number_member(out, "row", fault->row);
    append_number_member(out, "line", fault->line);
    append_text_member(out, "column", fault->column);
    append_text_member(out, "message", fault->message);
    weir_buffer_printf(out, "\"record\":%s}\n", fault->record ? fault->record : "null");
}

static bool fail_stopped(const char *message, GError **error)
{
    return weir_fail_as(error, WEIR_ERROR_BAD_ROW,
                        "%s. To keep the other rows, use --on-error skip", message);
}

bool weir_reject(WeirContext *context, const WeirFault *fault, WeirError **error)
{
    Run *run = context->run;
    Rejects *rejects = run->rejects;
    const char *own = context->party == PARTY_SOURCE ? context->url : NULL;
    const char *source = run_keep(run, fault->source ? fault->source : own);
    g_auto(WeirBuffer) text = {0};
    append_message(&text, context, source, fault);
    weir_buffer_append(&text, "", 1);
    if (run->options->error_log)
        append_log_line(&text, context, source, fault);

    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&rejects->mutex);
    Entry entry = {
        source, context, fault->row, fault->line, rejects->texts.size, (uint32_t)text.size};
    if (!spool_append(&rejects->texts, text.data, text.size, error))
        return false;
    g_array_append_val(rejects->entries, entry);
    if (!run_options_skip_rows(run->options))
        return fail_stopped(text.data, error);
    int64_t most = run->options->max_errors;
    if (most >= 0 && rejects->entries->len > most && put_in_order(rejects) > most)
        return weir_fail_as(error, WEIR_ERROR_BAD_ROW,
                            "more than %" G_GINT64_FORMAT " bad rows (--max-errors), such as %s",
                            most, text.data);
    return true;
}

bool weir_reject_row(WeirContext *context, const WeirBatch *batch, size_t index, const char *column,
                     const char *message, WeirError **error)
{
    g_auto(WeirBuffer) record = {0};
    if (context->run->options->error_log)
        weir_json_append_row(&record, batch, index);
    WeirFault fault = {batch->source,
                       weir_batch_row(batch, index),
                       weir_batch_line(batch, index),
                       column,
                       message,
                       record.size ? weir_buffer_string(&record) : NULL};
    return weir_reject(context, &fault, error);
}

/* A run that stops has one bad row, however many its threads came to. */
static int64_t settle_entries(Rejects *rejects)
{
    int64_t rows = put_in_order(rejects);
    if (rows == 0 || run_options_skip_rows(rejects->run->options))
        return rows;
    g_array_set_size(rejects->entries, 1);
    return 1;
}

int64_t rejects_tally(Rejects *rejects)
{
    int64_t rows = settle_entries(rejects);
    GPtrArray *contexts = rejects->run->contexts;
    for (size_t i = 0; i < contexts->len; i++)
        ((WeirContext *)contexts->pdata[i])->rejected = 0;
    for (size_t i = 0; i < rejects->entries->len; i++)
        g_array_index(rejects->entries, Entry, i).by->rejected++;
    return rows;
}

static char *read_entry(Rejects *rejects, size_t index, GError **error)
{
    const Entry *entry = &g_array_index(rejects->entries, Entry, index);
    g_autofree char *text = g_malloc0(entry->size + 1);
    bool read = spool_read(&rejects->texts, entry->offset, text, entry->size, error);
    return read ? g_steal_pointer(&text) : NULL;
}

char *rejects_first_message(Rejects *rejects)
{
    if (run_options_skip_rows(rejects->run->options) || settle_entries(rejects) == 0)
        return NULL;
    g_autofree char *text = read_entry(rejects, 0, NULL);
    g_autoptr(GError) error = NULL;
    if (text)
        fail_stopped(text, &error);
    return error ? g_strdup(error->message) : NULL;
}

static bool publish_to(Rejects *rejects, FILE *log, GError **error)
{
    const RunOptions *options = rejects->run->options;
    size_t shown = options->on_error == ON_ERROR_WARN   ? SIZE_MAX
                   : options->on_error == ON_ERROR_SKIP ? SHOWN_WHEN_SKIPPING
                                                        : 0;
    for (size_t i = rejects->published; i < rejects->entries->len && (log || i < shown); i++) {
        g_autofree char *text = read_entry(rejects, i, error);
        if (!text)
            return false;
        if (i < shown)
            say(LEVEL_WARNING, "skipped %s", text);
        if (log)
            fputs(text + strlen(text) + 1, log);
    }
    rejects->published = rejects->entries->len;
    return true;
}

bool rejects_publish(Rejects *rejects, GError **error)
{
    static GMutex log_mutex;
    const char *path = rejects->run->options->error_log;
    if (rejects->published == rejects->entries->len)
        return true;
    if (!rejects->published)
        settle_entries(rejects);
    if (!path)
        return publish_to(rejects, NULL, error);

    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&log_mutex);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    FILE *log = fdopen(open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), "a");
    if (!log)
        return weir_fail(error, "cannot open the error log %s", path);
    bool published = publish_to(rejects, log, error);
    bool written = fflush(log) == 0 && !ferror(log) && (fsync(fileno(log)) == 0 || errno == EINVAL);
    written = fclose(log) == 0 && written;
    return published && (written || weir_fail_errno(error, "cannot write the error log %s", path));
}
