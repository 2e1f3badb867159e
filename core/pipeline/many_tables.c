#include "pipeline/many_tables.h"

#include "table/storage.h"
#include <string.h>

#define STATE_TABLE "_weir_state"

/* Each table has buffers and connections of its own. */
enum { MOST_AT_ONCE = 4 };

typedef struct {
    const Unit *unit;
    Run *parent;
    GArray *tables;
    atomic_size_t next;
} Work;

static void add_name(void *names, const char *name)
{
    if (!g_str_has_suffix(name, STATE_TABLE))
        g_ptr_array_add(names, g_strdup(name));
}

static GPtrArray *ask_source(const Plan *plan, Run *run, GError **error)
{
    g_autoptr(Endpoint) endpoint = plan_endpoint(plan, PARTY_SOURCE, plan->many, NULL, error);
    const WeirPlugin *plugin;
    void *config =
        endpoint ? endpoint_config(endpoint, endpoint->plugin, ROLE_SOURCE, &plugin, error) : NULL;
    if (!config)
        return NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    WeirSourceRequest request = {
        run_add_context(run, PARTY_SOURCE, plan->many->name, endpoint->url), config, endpoint->url};
    bool listed = plugin->source->list_tables
                      ? plugin->source->list_tables(&request, add_name, names, error)
                      : weir_fail(error, "this source cannot list its tables; name each");
    config_free(config);
    error_name_place(error, request.context->url);
    words_sort(names);
    return listed ? g_steal_pointer(&names) : NULL;
}

static void choice_clear(void *data)
{
    g_ptr_array_unref((Settings *)((TableChoice *)data)->overrides);
}

/* A table that several items name has the overrides of them all, the later winning. */
static void choose(GArray *tables, const char *name, const Settings *overrides)
{
    for (size_t i = 0; i < tables->len; i++) {
        const TableChoice *chosen = &g_array_index(tables, TableChoice, i);
        if (chosen->name == name) {
            settings_override((Settings *)chosen->overrides, overrides);
            return;
        }
    }
    g_array_append_vals(tables, &(TableChoice){name, settings_copy(overrides)}, 1);
}

static bool choose_matching(Run *run, const EndpointSpec *item, const GPtrArray *names,
                            GArray *tables, GError **error)
{
    g_autoptr(GRegex) pattern = glob_compile(item->name, false, error);
    bool any = false;
    for (size_t i = 0; pattern && i < names->len; i++) {
        if (!g_regex_match(pattern, names->pdata[i], 0, NULL))
            continue;
        choose(tables, run_keep(run, names->pdata[i]), item->settings);
        any = true;
    }
    return pattern && (any || weir_fail(error, "no table matches '%s'", item->name));
}

GArray *many_tables_list(const Plan *plan, Run *run, GError **error)
{
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(TableChoice));
    g_array_set_clear_func(tables, choice_clear);
    g_autoptr(GPtrArray) names = NULL;
    for (size_t i = 0; i < plan->many->tables->len; i++) {
        const EndpointSpec *item = plan->many->tables->pdata[i];
        if (!is_glob(item->name))
            choose(tables, run_keep(run, item->name), item->settings);
        else if ((!names && !(names = ask_source(plan, run, error))) ||
                 !choose_matching(run, item, names, tables, error))
            return NULL;
    }
    return g_steal_pointer(&tables);
}

static bool work_through(void *data, size_t index G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    Work *work = data;
    for (size_t next; (next = work->next++) < work->tables->len;) {
        Unit unit = *work->unit;
        unit.parent = work->parent;
        unit.table = &g_array_index(work->tables, TableChoice, next);
        unit_execute(&unit);
    }
    return true;
}

/* A database that is a file takes one writer at a time. */
static bool takes_one_at_a_time(const Plan *plan)
{
    for (size_t i = 0; i < plan->spec->sinks->len; i++) {
        g_autoptr(Endpoint) sink =
            plan_endpoint(plan, PARTY_SINK, plan->spec->sinks->pdata[i], NULL, NULL);
        if (!sink || (sink->role == ROLE_SINK && sink->plugin->suffixes))
            return true;
    }
    return plan->request->dry_run;
}

void many_tables_execute(const Unit *unit)
{
    g_autoptr(Run) parent = plan_start_run(unit->plan, NULL);
    GError *error = NULL;
    g_autoptr(GArray) tables = many_tables_list(unit->plan, parent, &error);
    if (!tables) {
        outcome_fail(unit->outcome, error);
        return;
    }
    weir_parallel(run_add_context(parent, PARTY_OTHER, "tables", NULL),
                  takes_one_at_a_time(unit->plan) ? 1 : MOST_AT_ONCE, work_through,
                  &(Work){unit, parent, tables}, NULL);
}
