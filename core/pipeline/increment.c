#include "pipeline/increment.h"

#include "pipeline/profiles.h"
#include "pipeline/variables.h"
#include "run/url.h"
#include "state/cursor.h"
#include "state/ledger.h"
#include <string.h>

typedef struct {
    WeirTable *table;
    Ledger *ledger;
    Cursor *cursor;
} Tracked;

struct Increment {
    const Plan *plan;
    Job *job;
    GArray *keepers;
    char *identity;
    json_t *header;
    GArray *tracked;
};

static void add_to_identity(GChecksum *sum, const char *text)
{
    g_checksum_update(sum, (const guchar *)(text ? text : ""),
                      (gssize)strlen(text ? text : "") + 1);
}

static char *describe_source(const EndpointSpec *source, GError **error)
{
    static const char *const identifying[] = {"table", "source_table", "query", "database",
                                              "cursor"};
    g_autoptr(Settings) settings = settings_copy(source->settings);
    g_autofree char *url = profile_resolve(PARTY_SOURCE, source->url, settings, false, error);
    g_autoptr(Endpoint) endpoint =
        url ? endpoint_new(PARTY_SOURCE, url, settings, NULL, error) : NULL;
    if (!endpoint)
        return NULL;
    g_autofree char *bare = url_without_credentials(endpoint->url);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "source %s\n%s", source->name, bare);
    for (size_t i = 0; i < G_N_ELEMENTS(identifying); i++)
        if (settings_get(endpoint->settings, identifying[i]))
            g_string_append_printf(text, "\n%s=%s", identifying[i],
                                   settings_get(endpoint->settings, identifying[i]));
    return g_string_free(text, FALSE);
}

/* A digest of what decides which rows a checkpoint speaks of. */
static char *identity_of(const Spec *timeless, GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < timeless->sources->len; i++) {
        char *text = describe_source(timeless->sources->pdata[i], error);
        if (!text)
            return NULL;
        g_ptr_array_add(parts, text);
    }
    for (size_t i = 0; i < timeless->parameters->len; i++) {
        const Setting *parameter = settings_at(timeless->parameters, i);
        if (!name_suggests_secret(parameter->key) && !variable_is_built_in(parameter->key))
            g_ptr_array_add(parts,
                            g_strconcat("parameter ", parameter->key, "=", parameter->value, NULL));
    }
    words_sort(parts);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < parts->len; i++)
        add_to_identity(sum, parts->pdata[i]);
    return g_strndup(g_checksum_get_string(sum), 32);
}

/* A database's checkpoint is known by its table, and any other by its URL as it was written. */
static char *key_of(const Plan *plan, const Keeper *keeper, const TableChoice *table)
{
    const Sink *sink = keeper->sink;
    const char *target = settings_get(sink->endpoint->settings, "table");
    g_autofree char *url = NULL;
    for (size_t i = 0; !keeper_is_in_sink(keeper) && i < plan->spec->sinks->len; i++) {
        const EndpointSpec *written = plan->spec->timeless->sinks->pdata[i];
        if (g_str_equal(written->name, sink->context->name))
            url = url_without_credentials(written->url);
    }
    return g_strconcat(plan->spec->name, url ? " " : "", url ? url : "", target ? " " : "",
                       target ? target : "", table ? " from " : "", table ? table->name : "", NULL);
}

Keeper *increment_keeper(Increment *increment, size_t sink)
{
    return &g_array_index(increment->keepers, Keeper, sink);
}

static void keeper_clear(void *data)
{
    g_free(((Keeper *)data)->key);
    weir_buffer_clear(&((Keeper *)data)->stored);
}

static void tracked_clear(void *data)
{
    Tracked *tracked = data;
    table_forget(tracked->table);
    g_clear_pointer(&tracked->ledger, ledger_free);
    g_clear_pointer(&tracked->cursor, cursor_free);
}

static bool add_keeper(Increment *increment, Sink *sink, const TableChoice *table,
                       StateStore *store, GError **error)
{
    Keeper keeper = {sink, store};
    keeper.key = key_of(increment->plan, &keeper, table);
    for (size_t i = 0; i < increment->keepers->len; i++) {
        const Keeper *other = increment_keeper(increment, i);
        if (g_str_equal(other->key, keeper.key) &&
            g_str_equal(other->sink->endpoint->url, sink->endpoint->url)) {
            g_free(keeper.key);
            return weir_fail(
                error, "the sinks %s and %s write to one table, so they would share a checkpoint",
                other->sink->context->name, sink->context->name);
        }
    }
    g_array_append_val(increment->keepers, keeper);
    Keeper *added = increment_keeper(increment, increment->keepers->len - 1);
    if (!keeper_load(added, error))
        return false;
    /* Without a checkpoint, a folder's data may be these very rows, and its state lost. */
    if (added->stored.size)
        sink->endpoint->write->existing = EXISTING_APPEND;
    return true;
}

Increment *increment_open(const Plan *plan, Job *job, const TableChoice *table, StateStore *store,
                          GError **error)
{
    g_autoptr(Increment) increment = g_new(Increment, 1);
    *increment = (Increment){plan, job, g_array_new(FALSE, FALSE, sizeof(Keeper)),
                             .tracked = g_array_new(FALSE, FALSE, sizeof(Tracked))};
    g_array_set_clear_func(increment->keepers, keeper_clear);
    g_array_set_clear_func(increment->tracked, tracked_clear);
    if (!(increment->identity = identity_of(plan->spec->timeless, error)) ||
        !job_open_sinks(job, error))
        return NULL;
    for (size_t i = 0; i < job->sinks->len; i++)
        if (((Sink *)job->sinks->pdata[i])->endpoint &&
            !add_keeper(increment, job->sinks->pdata[i], table, store, error))
            return NULL;
    return g_steal_pointer(&increment);
}

void increment_free(Increment *increment)
{
    /* A query may still have a source open, and that reading must end before its cursor does. */
    g_ptr_array_set_size(increment->job->results, 0);
    g_array_unref(increment->tracked);
    g_array_unref(increment->keepers);
    json_decref(increment->header);
    g_free(increment->identity);
    g_free(increment);
}

static bool is_backfill(const Increment *increment)
{
    return increment->plan->request->from || increment->plan->request->until;
}

static bool starts_afresh(const Increment *increment)
{
    return increment->plan->request->full_refresh || is_backfill(increment);
}

bool increment_sinks_agree(Increment *increment, size_t a, size_t b)
{
    const Keeper *left = increment_keeper(increment, a), *right = increment_keeper(increment, b);
    /* Each query reads a database anew, and may find it further on. */
    if (increment->plan->has_cursor && g_strcmp0(left->sink->query, right->sink->query) != 0)
        return false;
    return starts_afresh(increment) ||
           (left->stored.size == right->stored.size &&
            (!left->stored.size ||
             memcmp(left->stored.data, right->stored.data, left->stored.size) == 0));
}

/* Such a sink takes a row's new values, where one that appends would hold the row twice. */
static bool has_merging_sink(Increment *increment)
{
    for (size_t i = 0; i < increment->keepers->len; i++)
        if (sink_has_mode(increment_keeper(increment, i)->sink->endpoint, "upsert|update"))
            return true;
    return false;
}

static bool track(Increment *increment, WeirTable *table, const EndpointSpec *written, Mark mark,
                  GError **error)
{
    const Request *request = increment->plan->request;
    /* Files that a relative path names move with the pipeline file; the others stay. */
    const char *folder = strchr("/~", *written->url) ? NULL : increment->plan->spec->folder;
    const char *before = json_string_value(json_object_get(mark.facts, "cursor"));
    Tracked tracked = {table};
    if (mark.facts &&
        (table->options->cursor ? !before || g_ascii_strcasecmp(before, table->options->cursor) != 0
                                : before != NULL))
        return weir_fail(
            error, "the checkpoint of %s was saved for another cursor; run with --full-refresh",
            table->context->name);
    if (table->options->cursor)
        tracked.cursor =
            cursor_apply(table, mark, request->from, request->until, has_merging_sink(increment));
    else if (!(tracked.ledger = ledger_apply(table, mark, folder, error)))
        return false;
    g_array_append_val(increment->tracked, tracked);
    if (tracked.ledger && request->full_refresh && !ledger_has_new_files(tracked.ledger))
        return weir_fail(
            error,
            "%s: there is no file to read, so --full-refresh would only remove the sinks' rows",
            table->context->url);
    return true;
}

bool increment_select(Increment *increment, GError **error)
{
    const Keeper *keeper = increment_keeper(increment, 0);
    WeirText stored = {keeper->stored.data, starts_afresh(increment) ? 0 : keeper->stored.size};
    if (!(increment->header = checkpoint_header(stored, error)))
        return sink_checked(keeper->sink, false, error);
    const char *identity = json_string_value(json_object_get(increment->header, "identity"));
    if (identity && !g_str_equal(identity, increment->identity))
        return weir_fail(
            error,
            "the state of %s was saved under other source URLs or query parameters. Run with "
            "--full-refresh to start again, or keep both apart with another --state-dir "
            "(for a database sink, another name)",
            increment->plan->spec->name);
    for (size_t i = 0; i < increment->job->sources->len; i++) {
        WeirTable *table = increment->job->sources->pdata[i];
        if ((table->options->incremental || table->options->cursor) &&
            !track(increment, table, increment->plan->spec->sources->pdata[i],
                   checkpoint_mark(increment->header, stored, table->context->name), error))
            return false;
    }
    return true;
}

bool increment_has_news(const Increment *increment, bool transferred)
{
    for (size_t i = 0; i < increment->tracked->len; i++) {
        const Tracked *tracked = &g_array_index(increment->tracked, Tracked, i);
        if (tracked->ledger ? ledger_has_new_files(tracked->ledger)
                            : !transferred || cursor_has_new_rows(tracked->cursor))
            return true;
    }
    return !increment->tracked->len || increment->plan->request->full_refresh;
}

bool increment_has_moved(const Increment *increment)
{
    for (size_t i = 0; i < increment->tracked->len; i++) {
        const Tracked *tracked = &g_array_index(increment->tracked, Tracked, i);
        if (tracked->ledger && ledger_has_changed(tracked->ledger))
            return true;
    }
    return false;
}

static bool confirm(void *data, Sink *sink, GError **error)
{
    Increment *increment = data;
    for (size_t i = 0; i < increment->keepers->len; i++)
        if (increment_keeper(increment, i)->sink == sink)
            return keeper_confirm(increment_keeper(increment, i), error);
    return true;
}

bool increment_commit(Increment *increment, GError **error)
{
    if (is_backfill(increment))
        return job_commit(increment->job, NULL, NULL, error);
    CheckpointWriter writer;
    checkpoint_start(&writer, increment->identity);
    for (size_t i = 0; i < increment->tracked->len; i++) {
        const Tracked *tracked = &g_array_index(increment->tracked, Tracked, i);
        if (tracked->ledger)
            ledger_save(tracked->ledger, tracked->table->context->name, &writer);
        else
            cursor_save(tracked->cursor, tracked->table->context->name, &writer);
    }
    g_auto(WeirBuffer) checkpoint = {0};
    checkpoint_finish(&writer, &checkpoint);
    /* Tables that load at once share a database's table of checkpoints. They take turns, so that
     * they neither race to create it nor deadlock on its rows. */
    static GMutex turn;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&turn);
    for (size_t i = 0; i < increment->keepers->len; i++)
        if (!keeper_stage(increment_keeper(increment, i),
                          (WeirText){checkpoint.data, checkpoint.size}, error))
            return false;
    return job_commit(increment->job, confirm, increment, error);
}
