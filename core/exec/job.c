#include "exec/job.h"

#include "exec/flow.h"
#include "run/messages.h"
#include "run/url.h"
#include "table/settle.h"

typedef struct {
    WeirQuery query;
    WeirTable *table;
} Result;

/* The sinks that one table feeds. */
typedef struct {
    WeirTable *table;
    GArray *routes;
} Branch;

typedef struct {
    GArray *branches;
    GHashTable *conversions; /* by typing */
} Attempt;

static void result_free(void *data)
{
    Result *result = data;
    table_remove(result->table);
    g_free(result);
}

Job *job_new(Run *run, const char *query)
{
    Job *job = g_new(Job, 1);
    *job = (Job){run, g_ptr_array_new(), g_ptr_array_new_with_free_func((GDestroyNotify)sink_free),
                 query, g_ptr_array_new_with_free_func(result_free)};
    return job;
}

void job_free(Job *job)
{
    /* Sinks that share a connection may use each other's options until the last has closed. */
    for (size_t i = 0; i < job->sinks->len; i++)
        sink_close(job->sinks->pdata[i]);
    g_ptr_array_unref(job->sinks);
    g_ptr_array_unref(job->results);
    g_ptr_array_unref(job->sources);
    g_free(job);
}

bool job_open_sinks(Job *job, GError **error)
{
    for (size_t i = 0; i < job->sinks->len; i++)
        if (!sink_open(job->sinks->pdata[i], error))
            return false;
    return true;
}

const Manifest *engine_find(const char *engine, GError **error)
{
    g_autofree char *scheme = url_scheme(engine);
    const Manifest *found = registry_by_scheme(ROLE_ENGINE, scheme);
    secret_hide_in_url(engine);
    return found ? found : registry_require(ROLE_ENGINE, engine, "engine", error);
}

static WeirTable *result_of(Job *job, const char *sql, GError **error)
{
    for (size_t i = 0; i < job->results->len; i++)
        if (g_str_equal(((Result *)job->results->pdata[i])->query.sql, sql))
            return ((Result *)job->results->pdata[i])->table;
    Run *run = job->run;
    const Manifest *manifest = engine_find(run->options->engine, error);
    const WeirPlugin *plugin = manifest ? manifest_load(manifest, error) : NULL;
    g_autoptr(Settings) none = settings_new();
    void *config =
        plugin ? config_new(plugin->engine->options, plugin->engine->config_size, none, NULL, error)
               : NULL;
    if (!config)
        return NULL;
    run->rereads = true;
    Result *result = g_new(Result, 1);
    result->query = (WeirQuery){sql, (WeirTable **)job->sources->pdata, job->sources->len,
                                run->parameters, run->options->timezone};
    result->table = table_new_over(run_add_context(run, PARTY_OTHER, "query", NULL), plugin->engine,
                                   config, run->options->engine, &result->query);
    g_ptr_array_add(job->results, result);
    return result->table;
}

static void attempt_clear(Attempt *attempt)
{
    for (size_t i = 0; i < attempt->branches->len; i++)
        g_array_unref(g_array_index(attempt->branches, Branch, i).routes);
    g_array_unref(attempt->branches);
    g_hash_table_unref(attempt->conversions);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

static const WeirField *target_of(void *data, const char *column)
{
    Sink *sink = data;
    return sink->class.base.target(sink->self, column);
}

static GArray *routes_from(Attempt *attempt, WeirTable *table)
{
    for (size_t i = 0; i < attempt->branches->len; i++)
        if (g_array_index(attempt->branches, Branch, i).table == table)
            return g_array_index(attempt->branches, Branch, i).routes;
    Branch branch = {table, g_array_new(FALSE, FALSE, sizeof(Route))};
    g_array_append_val(attempt->branches, branch);
    return branch.routes;
}

static bool route_sink(Job *job, Attempt *attempt, Sink *sink, GError **error)
{
    const char *sql = sink->query ? sink->query : job->query;
    WeirTable *table = sql ? result_of(job, sql, error) : job->sources->pdata[0];
    bool targeted = sink->class.base.target != NULL;
    TypingWish wish = {sink->flags & WEIR_FORMAT_TEXT_TABLE, sink->flags & WEIR_FORMAT_NESTED,
                       targeted ? target_of : NULL, sink, targeted ? sink->context : NULL};
    Typing *typing = table ? table_typing(table, &wish, error) : NULL;
    if (!typing)
        return false;
    Conversion *conversion = g_hash_table_lookup(attempt->conversions, typing);
    if (!conversion && !(conversion = conversion_new(typing, NULL, 0, true, error)))
        return false;
    if (!g_hash_table_contains(attempt->conversions, typing))
        g_hash_table_insert(attempt->conversions, typing, conversion);
    g_array_append_vals(routes_from(attempt, table), &(Route){sink, conversion}, 1);
    return true;
}

static bool all_can_roll_back(Job *job)
{
    for (size_t i = 0; i < job->sinks->len; i++)
        if (!sink_can_roll_back(job->sinks->pdata[i]))
            return false;
    return true;
}

/* Every sink gets its types before any begins, since getting them may call for a restart. */
static bool plan_attempt(Job *job, Attempt *attempt, bool needs_final_types, GError **error)
{
    attempt->branches = g_array_new(FALSE, FALSE, sizeof(Branch));
    attempt->conversions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)conversion_free);
    if (!job_open_sinks(job, error))
        return false;
    for (size_t i = 0; i < job->sinks->len; i++)
        if (!route_sink(job, attempt, job->sinks->pdata[i], error))
            return false;
    if ((!needs_final_types && all_can_roll_back(job)) || tables_are_final(job->run))
        return true;
    if (run_is_impatient(job->run)) {
        job->run->released = true;
        return true;
    }
    tables_doubt_all(job->run);
    return weir_fail_as(error, WEIR_ERROR_SCHEMA_CHANGED, "the types are not settled");
}

static bool run_branch(Job *job, const Branch *branch, GError **error)
{
    const Route *routes = (const Route *)branch->routes->data;
    for (size_t i = 0; i < branch->routes->len; i++) {
        Sink *sink = routes[i].sink;
        const WeirSchema *schema = conversion_schema(routes[i].conversion);
        sink->schema = weir_schema_ref(schema);
        if (sink->class.base.begin &&
            !sink_checked(sink, sink->class.base.begin(sink->self, schema, error), error))
            return false;
    }
    return flow_run(branch->table, routes, branch->routes->len, tables_are_final(job->run), error);
}

static bool try_transfer(Job *job, void *data G_GNUC_UNUSED, GError **error)
{
    g_auto(Attempt) attempt = {0};
    if (!plan_attempt(job, &attempt, false, error))
        return false;
    for (size_t i = 0; i < attempt.branches->len; i++)
        if (!run_branch(job, &g_array_index(attempt.branches, Branch, i), error))
            return false;
    return true;
}

static bool describe_route(const Route *route, WeirBuffer *text, GError **error)
{
    Sink *sink = route->sink;
    const WeirSchema *schema = conversion_schema(route->conversion);
    sink->schema = weir_schema_ref(schema);
    weir_buffer_printf(text, "sink %s: %s\n", sink->context->name, sink->context->url);
    if (sink->query)
        weir_buffer_printf(text, "query: %s\n", sink->query);
    for (size_t i = 0; i < schema->count; i++) {
        weir_buffer_printf(text, "  %s ", schema->fields[i].name);
        weir_field_append_type(&schema->fields[i], text);
        weir_buffer_append_string(text, "\n");
    }
    return !sink->class.base.plan ||
           sink_checked(sink, sink->class.base.plan(sink->self, schema, text, error), error);
}

static bool try_describe(Job *job, void *text, GError **error)
{
    g_auto(Attempt) attempt = {0};
    if (!plan_attempt(job, &attempt, true, error))
        return false;
    for (size_t i = 0; i < attempt.branches->len; i++) {
        const GArray *routes = g_array_index(attempt.branches, Branch, i).routes;
        for (size_t route = 0; route < routes->len; route++)
            if (g_array_index(routes, Route, route).sink->endpoint &&
                !describe_route(&g_array_index(routes, Route, route), text, error))
                return false;
    }
    return true;
}

/* Sources first, for a result's types follow from theirs. */
static bool settle(Job *job, bool patiently, GError **error)
{
    const GPtrArray *tables = job->run->tables;
    for (size_t i = 0; i < tables->len; i++) {
        const WeirTable *table = tables->pdata[i];
        if (table->doubted_at && !table->query) {
            g_ptr_array_set_size(job->results, 0);
            break;
        }
    }
    for (size_t i = 0; i < tables->len; i++)
        if (!table_settle_if_doubted(tables->pdata[i], patiently, error))
            return false;
    return true;
}

/* Each round settles a table or lengthens its sample, so the rounds are few. */
static bool until_types_hold(Job *job, bool (*attempt)(Job *job, void *data, GError **error),
                             void *data, GError **error)
{
    for (;;) {
        g_autoptr(GError) failure = NULL;
        if (attempt(job, data, &failure))
            return true;
        bool wrote = false;
        for (size_t i = 0; i < job->sinks->len; i++)
            wrote = wrote || ((Sink *)job->sinks->pdata[i])->schema;
        bool restarts = !job->run->released && (!wrote || all_can_roll_back(job));
        while (restarts && error_is(failure, WEIR_ERROR_SCHEMA_CHANGED)) {
            g_clear_error(&failure);
            settle(job, wrote, &failure);
        }
        if (failure) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        for (size_t i = 0; wrote && i < job->sinks->len; i++)
            sink_close(job->sinks->pdata[i]);
        run_forget_attempt(job->run);
    }
}

bool job_transfer(Job *job, GError **error)
{
    return until_types_hold(job, try_transfer, NULL, error);
}

bool job_describe(Job *job, WeirBuffer *text, GError **error)
{
    return until_types_hold(job, try_describe, text, error);
}

bool job_prepare(Job *job, GError **error)
{
    for (size_t i = 0; i < job->sinks->len; i++) {
        Sink *sink = job->sinks->pdata[i];
        if (!weir_keep_going(sink->context, error) ||
            (sink->schema && sink->class.base.prepare &&
             !sink_checked(sink, sink->class.base.prepare(sink->self, error), error)))
            return false;
    }
    return true;
}

static int commit_rank(const Sink *sink)
{
    if (!sink->endpoint || sink->endpoint->role == ROLE_SINK)
        return 0;
    return g_str_equal(sink->endpoint->url, "-") ? 2 : 1;
}

bool job_commit(Job *job, bool (*committed)(void *data, Sink *sink, GError **error), void *data,
                GError **error)
{
    /* An interrupted COMMIT has an unknown outcome, so from here databases are left to finish. */
    for (size_t i = 0; i < job->sinks->len; i++)
        run_unwatch(job->run, ((Sink *)job->sinks->pdata[i])->self);
    if (job->sinks->len && !weir_keep_going(((Sink *)job->sinks->pdata[0])->context, error))
        return false;
    for (int rank = 0; rank <= 2; rank++) {
        for (size_t i = 0; i < job->sinks->len; i++) {
            Sink *sink = job->sinks->pdata[i];
            if (commit_rank(sink) != rank)
                continue;
            if (sink->class.base.commit &&
                !sink_checked(sink, sink->class.base.commit(sink->self, error), error))
                return false;
            sink->context->committed = true;
            if (committed && !committed(data, sink, error))
                return false;
        }
    }
    return true;
}
