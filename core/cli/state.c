#include "cli/builder.h"
#include "cli/commands.h"
#include "pipeline/increment.h"
#include "pipeline/many_tables.h"
#include "run/messages.h"
#include "state/checkpoint.h"
#include <stdio.h>

enum { EXIT_LOCKED = 75 };

typedef struct {
    const Plan *plan;
    StateStore *store;
    json_t *shown; /* NULL to reset */
} Visit;

static bool show_keeper(const Visit *visit, const Keeper *keeper, const TableChoice *table,
                        GError **error)
{
    json_auto_t *header =
        checkpoint_header((WeirText){keeper->stored.data, keeper->stored.size}, error);
    if (!header)
        return false;
    json_t *sources = json_object_get(header, "sources");
    json_array_append_new(visit->shown,
                          json_pack("{s:s, s:s, s:s*, s:s, s:o}", "pipeline",
                                    visit->plan->spec->name, "sink", keeper->sink->context->name,
                                    "table", table ? table->name : NULL, "kept_in",
                                    keeper_is_in_sink(keeper) ? "the sink" : "the state file",
                                    "sources", sources ? json_incref(sources) : json_object()));
    return true;
}

static bool visit_table(const Visit *visit, const TableChoice *table, GError **error)
{
    g_autoptr(Run) run = plan_start_run(visit->plan, NULL);
    g_autoptr(Job) job = plan_build_job(visit->plan, run, table, NULL, error);
    g_autoptr(Increment) increment =
        job ? increment_open(visit->plan, job, table, visit->store, error) : NULL;
    for (size_t i = 0; increment && i < job->sinks->len; i++) {
        Keeper *keeper = increment_keeper(increment, i);
        if (visit->shown ? !show_keeper(visit, keeper, table, error)
                         : keeper->stored.size && !keeper_stage(keeper, (WeirText){"", 0}, error))
            return false;
    }
    return increment && (visit->shown || job_commit(job, NULL, NULL, error));
}

static bool visit_plan(const Visit *visit, GError **error)
{
    if (!visit->plan->many)
        return !visit->plan->incremental || visit_table(visit, NULL, error);
    g_autoptr(Run) run = plan_start_run(visit->plan, NULL);
    g_autoptr(GArray) tables = many_tables_list(visit->plan, run, error);
    for (size_t i = 0; tables && visit->plan->incremental && i < tables->len; i++)
        if (!visit_table(visit, &g_array_index(tables, TableChoice, i), error))
            return false;
    return tables != NULL;
}

static bool add_history(const Visit *visit, GError **error)
{
    g_autoptr(GPtrArray) reports = state_history(visit->store, visit->plan->spec->name, error);
    for (size_t i = 0; reports && i < reports->len; i++)
        json_array_append_new(visit->shown, json_loads(reports->pdata[i], 0, NULL));
    return reports != NULL;
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static long long number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void append_checkpoint(GString *out, const json_t *entry)
{
    g_string_append_printf(out, "%s: sink %s%s%s (kept in %s)\n", text_of(entry, "pipeline"),
                           text_of(entry, "sink"), *text_of(entry, "table") ? ", table " : "",
                           text_of(entry, "table"), text_of(entry, "kept_in"));
    const char *name;
    json_t *facts, *sources = json_object_get(entry, "sources");
    json_object_foreach (sources, name, facts) {
        if (*text_of(facts, "cursor"))
            g_string_append_printf(out, "  %s: %s = %s\n", name, text_of(facts, "cursor"),
                                   *text_of(facts, "value") ? text_of(facts, "value") : "NULL");
        else
            g_string_append_printf(out, "  %s: files loaded: %lld\n", name,
                                   number_of(facts, "files"));
    }
    if (!json_object_size(sources))
        g_string_append(out, "  nothing has been loaded\n");
}

static void append_run(GString *out, const json_t *report)
{
    g_string_append_printf(
        out, "%s  %s  %-12s  %lld read  %lld written  %lld rejected  %.2f s%s%s\n",
        text_of(report, "run_id"), text_of(report, "pipeline"), text_of(report, "status"),
        number_of(report, "rows_read"), number_of(report, "rows_written"),
        number_of(report, "rows_rejected"), json_number_value(json_object_get(report, "seconds")),
        *text_of(report, "error") ? "  " : "", text_of(report, "error"));
}

static void print_entries(json_t *entries, bool is_history, bool as_json)
{
    g_autoptr(GString) out = g_string_new(NULL);
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry)
        (is_history ? append_run : append_checkpoint)(out, entry);
    if (!out->len)
        g_string_append(out,
                        is_history ? "no runs yet\n" : "the pipeline has no incremental source\n");
    g_autofree char *text = as_json ? json_dumps(entries, JSON_INDENT(2) | JSON_REAL_PRECISION(10))
                                    : message_printable(out->str);
    printf("%s%s", text, as_json ? "\n" : "");
}

static bool visit_all(const GPtrArray *plans, const char *action, json_t *shown, bool *busy,
                      GError **error)
{
    g_autoptr(GArray) locks = pipelines_lock(plans, busy, error);
    for (size_t i = 0; locks && i < plans->len; i++) {
        const Plan *plan = plans->pdata[i];
        g_autoptr(StateStore) store = state_store_open(plan->options->state_dir, !shown, error);
        Visit visit = {plan, store, shown};
        if (!store || !plan_confirm(plan, error) ||
            !(g_str_equal(action, "history") ? add_history(&visit, error)
                                             : visit_plan(&visit, error)))
            return false;
    }
    return locks != NULL;
}

static int run(const Settings *arguments)
{
    g_autoptr(GPtrArray) words = arguments_words(arguments);
    if (words->len != 2 || !word_list_has("show|reset|history", words->pdata[0]))
        return command_misused("state takes show, reset or history, and a pipeline file");
    bool resets = g_str_equal(words->pdata[0], "reset"), busy = false;
    g_autoptr(Settings) overrides = settings_new();
    Request request = request_from_arguments(arguments, overrides);
    request.dry_run = !resets;
    GError *error = NULL;
    g_autoptr(GPtrArray) specs = pipeline_from_arguments(arguments, words->pdata[1], &error);
    g_autoptr(GPtrArray) plans = specs ? plans_new(specs, &request, &error) : NULL;
    json_auto_t *shown = resets ? NULL : json_array();
    if (!plans || !visit_all(plans, words->pdata[0], shown, &busy, &error))
        return MAX(command_fail(error), busy ? EXIT_LOCKED : 0);
    if (shown)
        print_entries(shown, g_str_equal(words->pdata[0], "history"),
                      g_strcmp0(settings_get(arguments, "type"), "json") == 0);
    else
        say(LEVEL_INFO,
            "the next run reads everything again; the sinks keep the rows that they have");
    return 0;
}

static const Flag flags[] = {
    {"state_dir", "FOLDER", "Where the state is (default: .weir beside the file)"},
    {"param|var|p", "NAME=VALUE", "Set ${NAME} (also --var)"},
    {"type|t", "json|text", "How to print it (default: text)"},
    {"yes|y", NULL, "Reset a guarded profile's checkpoint without asking"},
    {0},
};

const Command state_command = {
    .name = "state",
    .summary = "Show or reset a pipeline's checkpoints, or list its runs",
    .usage = "  weir state show|reset|history PIPELINE.yaml",
    .flags = flags,
    .examples = "  weir state show nightly.yaml\n  weir state history nightly.yaml -t json",
    .run = run,
};
