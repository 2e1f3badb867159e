#include "pipeline/plan.h"

#include "exec/file_sink.h"
#include "pipeline/profiles.h"
#include "pipeline/variables.h"
#include "run/messages.h"
#include "run/url.h"
#include "table/typing.h"
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define TABLE_MARK "{table}"

void plan_free(Plan *plan)
{
    config_free(plan->options);
    weir_batch_unref(plan->parameters);
    g_free(plan);
}

/* Each is typed as a cell would be. */
static WeirBatch *type_parameters(const Settings *settings)
{
    g_autofree WeirField *fields = g_new(WeirField, settings->len + 1);
    g_autoptr(GPtrArray) typers = g_ptr_array_new_with_free_func((GDestroyNotify)typer_free);
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    static const CellRules rules = {.infer = true};
    for (size_t i = 0; i < settings->len; i++) {
        g_autofree char *value = g_utf8_make_valid(settings_at(settings, i)->value, -1);
        WeirField cells = {.name = "", .type = WEIR_CELLS};
        g_autoptr(WeirColumn) cell = weir_column_new(WEIR_CELLS, 1);
        weir_column_append_cell(cell, *value ? WEIR_CELL_BARE : WEIR_CELL_TEXT, value,
                                strlen(value));
        Typer *typer = typer_new(&rules, NULL);
        g_ptr_array_add(typers, typer);
        typer_observe(typer, &cells, cell);
        typer_resolve(typer, true, NULL);
        fields[i] = *typer_field(typer);
        fields[i].name = settings_at(settings, i)->key;
        g_ptr_array_add(columns, typer_convert(typer, &cells, cell, NULL, NULL, &(size_t){0}));
    }
    g_autoptr(WeirSchema) schema = weir_schema_new(fields, settings->len);
    WeirBatch *batch = weir_batch_new(schema, 1);
    for (size_t i = 0; i < columns->len; i++)
        batch->columns[i] = columns->pdata[i];
    return batch;
}

/* A table's name comes from a server, so in a URL it must stay one part of one name. */
static char *url_for_table(const char *url, const char *table)
{
    g_autofree char *escaped = g_uri_escape_string(table, NULL, TRUE);
    g_autofree char *part =
        *escaped == '.' ? g_strconcat("%2E", escaped + 1, NULL) : g_strdup(escaped);
    return text_substitute(url, TABLE_MARK, part, PLAIN_TEXT, NULL);
}

static bool apply_table(Party party, const EndpointSpec *spec, const TableChoice *table, char **url,
                        Settings *settings, GError **error)
{
    if (party == PARTY_SOURCE && !spec->tables)
        return true;
    g_autoptr(Settings) taken = settings_new();
    for (size_t i = 0; i < table->overrides->len; i++) {
        const Setting *override = settings_at(table->overrides, i);
        if (endpoint_would_take(party, *url, settings, override->key) &&
            !(party == PARTY_SINK && g_str_equal(override->key, "query")))
            settings_add(taken, override->key, override->value, override->line);
    }
    settings_override(settings, taken);
    for (size_t i = 0; i < settings->len; i++) {
        Setting *setting = settings->pdata[i];
        char *value = text_substitute(setting->value, TABLE_MARK, table->name,
                                      text_kind_of_option(setting->key), error);
        if (!value)
            return false;
        g_free(setting->value);
        setting->value = value;
    }
    if (party == PARTY_SOURCE && !settings_get(settings, "query")) {
        settings_remove(settings, "table");
        settings_add(settings, "table", table->name, 0);
    }
    g_autofree char *pattern = *url;
    *url = url_for_table(pattern, table->name);
    return true;
}

static void name_endpoint(const EndpointSpec *spec, GError **error)
{
    if (error && *error && spec->line && !g_str_has_prefix((*error)->message, "line "))
        g_prefix_error(error, "line %d: %s: ", spec->line, spec->name);
}

Endpoint *plan_endpoint(const Plan *plan, Party party, const EndpointSpec *spec,
                        const TableChoice *table, GError **error)
{
    g_autoptr(Settings) settings = settings_copy(spec->settings);
    g_autofree char *url = *spec->url || weir_fail(error, "the path or URL is empty")
                               ? profile_resolve(party, spec->url, settings, false, error)
                               : NULL;
    Endpoint *endpoint = url && (!table || apply_table(party, spec, table, &url, settings, error))
                             ? endpoint_new(party, url, settings, plan->spec->folder, error)
                             : NULL;
    name_endpoint(spec, error);
    return endpoint;
}

static bool check_source(Plan *plan, const EndpointSpec *spec, const Endpoint *source,
                         GError **error)
{
    const ReadOptions *options = source->read;
    bool has_rows = source->role == ROLE_SOURCE;
    plan->incremental = plan->incremental || options->incremental || options->cursor;
    plan->has_cursor = plan->has_cursor || options->cursor;
    if (options->incremental && !options->cursor && (plan->request->from || plan->request->until))
        return weir_fail(error, "--from and --until are a cursor's range, and files have none");
    if (spec->tables && !has_rows)
        return weir_fail(error, "tables is for a database; for files, use a glob");
    if (options->cursor && !has_rows)
        return weir_fail(error, "cursor is for a database; for files, set incremental: true");
    if (options->incremental && !options->cursor && (has_rows || g_str_equal(source->url, "-")))
        return weir_fail(error,
                         "incremental needs files that can be listed; a database needs a cursor");
    if (options->lookback && !options->cursor)
        return weir_fail(error, "lookback needs a cursor");
    if ((options->incremental || options->cursor) && (!plan->spec->path || options->limit >= 0))
        return weir_fail(error, "an incremental source needs a pipeline file, and takes no limit");
    return typing_check_options(options, error);
}

bool sink_has_mode(const Endpoint *sink, const char *modes)
{
    const char *mode = settings_get(sink->settings, "mode");
    return mode && word_list_has(modes, mode);
}

static bool check_incremental_sink(const EndpointSpec *spec, const Endpoint *sink, GError **error)
{
    if (sink_has_mode(sink, "replace") || sink->write->existing == EXISTING_REPLACE_PARTITIONS)
        return weir_fail(error,
                         "an incremental run reads only new rows, so to replace would lose the "
                         "earlier ones; use append or upsert, or run with --full-refresh");
    if (g_strcmp0(settings_get(sink->settings, "transaction"), "per-batch") == 0)
        return weir_fail(
            error, "an incremental run commits its rows with its checkpoint, so not per-batch");
    if (sink->role != ROLE_STORAGE || g_str_equal(sink->url, "-") ||
        sink->plugin->flags & WEIR_RUNS_PROGRAMS)
        return true;
    if (endpoint_writes_folder(sink))
        return sink->write->existing == EXISTING_APPEND ||
               !settings_get(sink->settings, "existing") ||
               weir_fail(error, "an incremental run adds to its folder; set existing: append");
    return spec->url_varies ||
           weir_fail(error,
                     "an incremental run would overwrite this file each time; put ${run_id} in "
                     "its name, or write a folder with partition_by or max_file_size");
}

static bool check_sink(const Plan *plan, const EndpointSpec *spec, Endpoint *sink, GError **error)
{
    const WriteOptions *options = sink->write;
    if (options->read_only)
        return weir_fail(error, "the connection is read-only, so nothing is written to it");
    if (sink->role == ROLE_STORAGE && !file_sink_choose_format(sink, error))
        return false;
    if (sink->role != ROLE_STORAGE &&
        (options->partition_by || options->max_file_size || options->format))
        return weir_fail(error,
                         "format, partition_by and max_file_size are for files, not databases");
    if (sink_has_mode(sink, "replace") && run_options_skip_rows(plan->options) &&
        plan->options->max_errors < 0)
        return weir_fail(error,
                         "to replace rows while skipping bad ones could empty the table; say how "
                         "many may be skipped with max_errors (--max-errors)");
    if (!options->query && !plan->spec->query && plan->spec->sources->len != 1)
        return weir_fail(error,
                         plan->spec->sources->len
                             ? "several sources need a query (-q) that combines them"
                             : "there is nothing to read: give a source (-f) or a query (-q)");
    if (options->query && !engine_find(plan->options->engine, error))
        return false;
    return !plan->incremental || check_incremental_sink(spec, sink, error);
}

static bool check_overrides(const Plan *plan, const TableChoice *table, GError **error)
{
    for (size_t i = 0; i < table->overrides->len; i++) {
        const Setting *override = settings_at(table->overrides, i);
        bool taken = false;
        for (size_t j = 0; j <= plan->spec->sinks->len; j++) {
            Party party = j ? PARTY_SINK : PARTY_SOURCE;
            g_autoptr(Endpoint) endpoint = plan_endpoint(
                plan, party, j ? plan->spec->sinks->pdata[j - 1] : plan->many, table, NULL);
            taken = taken || !endpoint || settings_get(endpoint->settings, override->key);
        }
        g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
        options_list_names(read_options, known);
        if (!taken)
            return setting_fail_unknown(override, known, error);
    }
    return true;
}

static bool check_endpoints(Plan *plan, const TableChoice *table, GError **error)
{
    const Spec *spec = plan->spec;
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < spec->sources->len + spec->sinks->len; i++) {
        bool is_source = i < spec->sources->len;
        const EndpointSpec *given =
            is_source ? spec->sources->pdata[i] : spec->sinks->pdata[i - spec->sources->len];
        g_autoptr(Endpoint) endpoint =
            plan_endpoint(plan, is_source ? PARTY_SOURCE : PARTY_SINK, given, table, error);
        if (!endpoint)
            return false;
        bool checked = is_source ? check_source(plan, given, endpoint, error)
                                 : check_sink(plan, given, endpoint, error);
        if (checked && endpoint->plugin->flags & WEIR_RUNS_PROGRAMS &&
            (!spec->path || !strstr(given->url, "://")))
            checked = weir_fail(error, "%s runs programs, so only a pipeline file may name it",
                                endpoint->plugin->name);
        bool is_exclusive = !(endpoint->plugin->flags & WEIR_RUNS_PROGRAMS) &&
                            endpoint->role == ROLE_STORAGE &&
                            (!is_source || g_str_equal(endpoint->url, "-"));
        if (checked && is_exclusive &&
            !g_hash_table_add(places, g_strconcat(is_source ? "<" : ">", endpoint->url, NULL)))
            checked =
                weir_fail(error, "two %s use '%s'", is_source ? "sources" : "sinks", endpoint->url);
        if (!checked) {
            name_endpoint(given, error);
            return false;
        }
    }
    return !table || check_overrides(plan, table, error);
}

static bool mentions_table(const EndpointSpec *sink)
{
    for (size_t i = 0; i < sink->settings->len; i++)
        if (strstr(settings_at(sink->settings, i)->value, TABLE_MARK))
            return true;
    return strstr(sink->url, TABLE_MARK) != NULL;
}

static bool check_many(Plan *plan, GError **error)
{
    for (size_t i = 0; i < plan->spec->sinks->len; i++) {
        const EndpointSpec *sink = plan->spec->sinks->pdata[i];
        if (mentions_table(sink) != (plan->many != NULL))
            return weir_fail(error,
                             plan->many ? "line %d: %s: with tables, each sink needs " TABLE_MARK
                                          " in its url or table"
                                        : "line %d: %s: " TABLE_MARK " needs a source with tables",
                             sink->line, sink->name);
    }
    if (!plan->many)
        return check_endpoints(plan, NULL, error);
    for (size_t i = 0; i < plan->many->tables->len; i++) {
        const EndpointSpec *item = plan->many->tables->pdata[i];
        if (!check_endpoints(plan, &(TableChoice){"table", item->settings}, error))
            return false;
    }
    return plan->many->tables->len ||
           weir_fail(error, "line %d: tables names none", plan->many->line);
}

static bool check_plan(Plan *plan, GError **error)
{
    const Spec *spec = plan->spec;
    const Request *request = plan->request;
    for (size_t i = 0; i < spec->sources->len; i++) {
        const EndpointSpec *source = spec->sources->pdata[i];
        if (source->tables && plan->many)
            return weir_fail(error, "line %d: only one source may have tables", source->line);
        plan->many = source->tables ? source : plan->many;
        for (size_t j = 0; j < i; j++)
            if (g_ascii_strcasecmp(source->name, ((EndpointSpec *)spec->sources->pdata[j])->name) ==
                0)
                return weir_fail(error,
                                 "two sources are both named %s; give one another name with -c",
                                 source->name);
    }
    if (spec->path ? !check_many(plan, error) : !check_endpoints(plan, NULL, error))
        return false;
    if ((request->from || request->until) && !plan->has_cursor)
        return weir_fail(error, "--from and --until need a source with a cursor");
    if (spec->checks->len && !spec->query && spec->sources->len != 1)
        return weir_fail(error, "checks judge the rows of the pipeline's query, and it has none");
    if (request->full_refresh && (request->from || request->until))
        return weir_fail(error,
                         "--full-refresh reads everything, so it takes no --from or --until");
    return !spec->query || engine_find(plan->options->engine, error);
}

/* A path on the command line starts at the working folder, not the pipeline's. */
static Settings *run_settings(const Spec *spec, const Settings *overrides)
{
    Settings *settings = settings_copy(spec->settings);
    for (size_t i = 0; overrides && i < overrides->len; i++) {
        const Setting *setting = settings_at(overrides, i);
        bool is_path = options_find(run_options, setting->key)->type == WEIR_OPTION_PATH &&
                       !g_str_equal(setting->value, "-");
        g_autofree char *value =
            is_path ? g_canonicalize_filename(setting->value, NULL) : g_strdup(setting->value);
        settings_add(settings, setting->key, value, 0);
    }
    return settings;
}

Plan *plan_new(const Spec *spec, const Request *request, GError **error)
{
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    plan->spec = spec;
    plan->request = request;
    g_autoptr(Settings) settings = run_settings(spec, request->overrides);
    if (spec->mistake)
        g_propagate_error(error, g_error_copy(spec->mistake));
    else
        plan->options = config_new(run_options, sizeof(RunOptions), settings, spec->folder, error);
    if (!plan->options || !check_plan(plan, error)) {
        error_name_place(error, spec->path);
        return NULL;
    }
    plan->parameters = type_parameters(spec->parameters);
    return g_steal_pointer(&plan);
}

GPtrArray *plans_new(const GPtrArray *specs, const Request *request, GError **error)
{
    g_autoptr(GPtrArray) plans = g_ptr_array_new_with_free_func((GDestroyNotify)plan_free);
    for (size_t i = 0; i < specs->len; i++) {
        Plan *plan = plan_new(specs->pdata[i], request, error);
        if (!plan)
            return NULL;
        g_ptr_array_add(plans, plan);
    }
    return g_steal_pointer(&plans);
}

static bool ask(const char *question, GError **error)
{
    FILE *terminal = isatty(STDERR_FILENO) ? fopen("/dev/tty", "re") : NULL;
    if (!terminal)
        return weir_fail(
            error, "%s; confirm with --yes, or with confirm: true on a pipeline's sink", question);
    char answer[16] = "";
    fprintf(stderr, "weir: %s. Go ahead? [y/N] ", question);
    bool agreed =
        fgets(answer, sizeof answer, terminal) && word_list_has("y|yes", g_strstrip(answer));
    fclose(terminal);
    return agreed || weir_fail(error, "not confirmed, so nothing was written");
}

bool plan_confirm(const Plan *plan, GError **error)
{
    for (size_t i = 0; !plan->request->yes && !plan->request->dry_run && i < plan->spec->sinks->len;
         i++) {
        const EndpointSpec *spec = plan->spec->sinks->pdata[i];
        g_autoptr(Endpoint) sink = plan_endpoint(plan, PARTY_SINK, spec, NULL, error);
        if (!sink)
            return false;
        bool destroys = spec->asks_first && sink_has_mode(sink, "replace|delete");
        if (sink->write->confirm ||
            !(destroys || sink->write->production || sink->write->confirm_writes))
            continue;
        g_autofree char *url = url_mask(spec->url, SECRET_MASK);
        g_autofree char *question =
            destroys ? g_strdup_printf("the mode %s removes rows from %s",
                                       settings_get(sink->settings, "mode"), url)
                     : g_strdup_printf("this writes to %s, whose profile guards it", url);
        if (!ask(question, error))
            return false;
    }
    return true;
}

Run *plan_start_run(const Plan *plan, Run *parent)
{
    Run *run = run_new(plan->options, run_id(), plan->spec->folder, parent);
    run->parameters = plan->parameters;
    run->path_settings = plan->spec->path_settings;
    return run;
}

Job *plan_build_job(const Plan *plan, Run *run, const TableChoice *table, const bool *chosen,
                    GError **error)
{
    const Spec *spec = plan->spec;
    g_autoptr(Job) job = job_new(run, spec->query);
    for (size_t i = 0; i < spec->sources->len; i++) {
        const EndpointSpec *given = spec->sources->pdata[i];
        Endpoint *endpoint = plan_endpoint(plan, PARTY_SOURCE, given, table, error);
        WeirTable *source = endpoint ? table_new(run, given->name, endpoint, error) : NULL;
        if (!source)
            return NULL;
        g_ptr_array_add(job->sources, source);
    }
    for (size_t i = 0; i < spec->sinks->len; i++) {
        const EndpointSpec *given = spec->sinks->pdata[i];
        if (chosen && !chosen[i])
            continue;
        Endpoint *endpoint = plan_endpoint(plan, PARTY_SINK, given, table, error);
        Sink *sink = endpoint ? sink_new(run, given->name, endpoint, error) : NULL;
        if (!sink)
            return NULL;
        sink->request.dry_run = plan->request->dry_run;
        sink->request.full_refresh = plan->request->full_refresh;
        sink->never_overwrites = plan->incremental && !plan->request->full_refresh;

        g_ptr_array_add(job->sinks, sink);
    }
    return g_steal_pointer(&job);
}
