#include "table/table.h"

#include "table/pass.h"
#include "table/typing.h"
#include <string.h>

enum { SAMPLE_BYTES = 2 << 20, SAMPLE_BATCHES = 256, FILES_TRIED = 3 };

void table_forget(WeirTable *table)
{
    g_clear_pointer(&table->sampled_pass, pass_close);
    g_clear_pointer(&table->sample, g_ptr_array_unref);
    g_ptr_array_set_size(table->typings, 0);
    table->sampled_splits = 0;
}

static void table_free(void *data)
{
    WeirTable *table = data;
    table_forget(table);
    g_ptr_array_unref(table->typings);
    file_set_free(table->files);
    g_clear_pointer(&table->flattener, flattener_free);
    config_free(table->config);
    endpoint_free(table->endpoint);
    g_rec_mutex_clear(&table->mutex);
    g_free(table);
}

WeirTable *table_new_over(WeirContext *context, const WeirSourceClass *class, void *config,
                          const char *url, const WeirQuery *query)
{
    static const ReadOptions plain = {.infer = true, .limit = -1};
    WeirTable *table = g_new0(WeirTable, 1);
    table->context = context;
    table->options = &plain;
    table->class = class;
    table->config = config;
    table->url = url;
    table->query = query;
    table->typings = g_ptr_array_new_with_free_func((GDestroyNotify)typing_free);
    g_rec_mutex_init(&table->mutex);
    Run *run = context->run;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->mutex);
    if (!run->tables)
        run->tables = g_ptr_array_new_with_free_func(table_free);
    g_ptr_array_add(run->tables, table);
    return table;
}

WeirTable *table_new(Run *run, const char *name, Endpoint *given, GError **error)
{
    g_autoptr(Endpoint) endpoint = given;
    if (!endpoint->read->timezone)
        endpoint->read->timezone = run->options->timezone;
    const WeirPlugin *plugin = NULL;
    void *config = NULL;
    if (!typing_check_options(endpoint->read, error) ||
        (endpoint->role == ROLE_SOURCE &&
         !(config = endpoint_config(endpoint, endpoint->plugin, ROLE_SOURCE, &plugin, error))))
        return NULL;
    bool piped = g_str_equal(endpoint->url, "-");
    WeirContext *context =
        run_add_context(run, PARTY_SOURCE, name, piped ? "stdin" : endpoint->url);
    context->text = &endpoint->read->text;
    WeirTable *table =
        table_new_over(context, plugin ? plugin->source : NULL, config, endpoint->url, NULL);
    table->options = endpoint->read;
    if (table->options->flatten_nested)
        table->flattener =
            flattener_new(table->options->max_nested_depth, table->options->keep_nested_parents);
    table->flags = plugin ? plugin->flags : 0;
    table->endpoint = g_steal_pointer(&endpoint);
    return table;
}

void table_remove(WeirTable *table)
{
    g_ptr_array_remove(table->context->run->tables, table);
}

bool table_list_files(WeirTable *table, GError **error)
{
    return table->class || table->files ||
           (table->files = file_set_new(table->context, table->endpoint, error));
}

bool table_is_text(WeirTable *table)
{
    return table->flags & WEIR_FORMAT_TEXT_TABLE;
}

static bool sample_is_enough(const GPtrArray *sample, void *data)
{
    const WeirTable *table = data;
    if (!sample->len)
        return false;
    const WeirBatch *last = sample->pdata[sample->len - 1];
    if (last->length && (table->context->run->paused || !schema_has_cells(last->schema)))
        return true;
    size_t bytes = 0;
    for (size_t i = 0; i < sample->len; i++) {
        const WeirBatch *batch = sample->pdata[i];
        bytes += batch->length * batch->schema->count * 2 * sizeof(WeirCell);
        bytes += batch->length && batch->schema->count ? batch->columns[0]->data.size : 0;
    }
    return bytes >= SAMPLE_BYTES || sample->len >= SAMPLE_BATCHES;
}

static bool sample_pass(WeirTable *table, const bool *wanted, GError **error)
{
    g_autoptr(Pass) pass = pass_open(table, wanted, false, error);
    if (!pass)
        return false;
    g_autoptr(GPtrArray) sample = g_ptr_array_new_with_free_func((GDestroyNotify)weir_batch_unref);
    WeirBatch *columns = pass_columns(pass);
    if (columns)
        g_ptr_array_add(sample, columns);
    bool declared =
        columns && !schema_has_cells(columns->schema) && !table->options->flatten_nested;
    bool ended = false;
    if (!declared && !pass_read_ahead(pass, sample, sample_is_enough, table, &ended, error))
        return false;
    bool single = !table->files || file_set_is_single(table->files);
    table->sample_is_whole =
        declared ? single && !(table->flags & WEIR_LOOSE_TYPES) : ended && !wanted;
    table->header_is_whole =
        table_is_text(table) && single && !context_count(table->context, "unnamed_last_columns");
    table->sample = g_steal_pointer(&sample);
    table->sampled_pass = wanted ? NULL : g_steal_pointer(&pass);
    return true;
}

/* A filter may prune any partition, so one that cannot be read is left for a scan to report. */
static bool sample_partitioned(WeirTable *table, const WeirBatch *partitions, GError **error)
{
    size_t count = partitions->length;
    for (size_t first = 0; first < MIN(count, FILES_TRIED); first++) {
        g_autofree bool *wanted = g_new0(bool, count);
        wanted[first] = true;
        if (sample_pass(table, wanted, first + 1 == MIN(count, FILES_TRIED) ? error : NULL)) {
            g_ptr_array_add(table->sample, weir_batch_ref(partitions));
            return true;
        }
    }
    return false;
}

bool table_sample(WeirTable *table, GError **error)
{
    g_autoptr(GRecMutexLocker) lock = g_rec_mutex_locker_new(&table->mutex);
    if (table->sample)
        return true;
    if (!table_list_files(table, error))
        return false;
    if (table->files)
        table->context->run->bytes_expected += MAX(file_set_size(table->files), 0);
    const WeirBatch *partitions = table->files ? file_set_partitions(table->files) : NULL;
    return partitions ? sample_partitioned(table, partitions, error)
                      : sample_pass(table, NULL, error);
}

static WeirTable *find_opened(Run *run, const char *key)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->mutex);
    for (size_t i = 0; i < run->tables->len; i++)
        if (((WeirTable *)run->tables->pdata[i])->key == key)
            return run->tables->pdata[i];
    return NULL;
}

WeirTable *weir_table_open(WeirContext *context, const char *url, const char *const *options,
                           const char *const *defaults, WeirError **error)
{
    Run *run = context->run;
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(Settings) fallbacks = settings_new();
    for (; options && *options; options++)
        settings_add_pair(settings, *options);
    for (; defaults && *defaults; defaults++)
        settings_add_pair(fallbacks, *defaults);
    for (size_t i = 0; i < fallbacks->len; i++) {
        const Setting *setting = settings_at(fallbacks, i);
        if (!settings_get(settings, setting->key) &&
            endpoint_would_take(PARTY_SOURCE, url, settings, setting->key))
            settings_add(settings, setting->key, setting->value, 0);
    }
    /* Reading options on the command line reach the paths in its query too. */
    for (size_t i = 0; run->path_settings && i < run->path_settings->len; i++) {
        const Setting *setting = settings_at(run->path_settings, i);
        if (endpoint_would_take(PARTY_SOURCE, url, settings, setting->key))
            settings_add(settings, setting->key, setting->value, 0);
    }
    g_autoptr(GString) description = g_string_new(url);
    for (size_t i = 0; i < settings->len; i++)
        g_string_append_printf(description, "\n%s=%s", settings_at(settings, i)->key,
                               settings_at(settings, i)->value);
    const char *key = run_keep(run, description->str);
    WeirTable *table = find_opened(run, key);
    if (table)
        return table;
    Endpoint *endpoint = endpoint_new(PARTY_SOURCE, url, settings, run->folder, error);
    if (endpoint && endpoint->plugin->flags & WEIR_RUNS_PROGRAMS) {
        weir_fail(error, "%s runs programs, so a query may not name it", endpoint->plugin->name);
        g_clear_pointer(&endpoint, endpoint_free);
    }
    g_autofree char *name = endpoint_table_name(url, settings);
    if (endpoint && (table = table_new(run, name, endpoint, error)))
        table->key = key;
    return table;
}

bool weir_format_exists(WeirContext *context G_GNUC_UNUSED, const char *name)
{
    return registry_by_name(ROLE_READER, name) || registry_by_suffix(ROLE_READER, name);
}

const char *weir_table_name(const WeirTable *table)
{
    return table->context->name;
}

const char *weir_table_url(const WeirTable *table)
{
    return table->url;
}

const char *weir_table_option(const WeirTable *table, const char *name)
{
    return table->endpoint ? settings_get(table->endpoint->settings, name) : NULL;
}

int64_t weir_table_size(WeirTable *table)
{
    return table->files ? file_set_size(table->files) : -1;
}

const WeirSchema *weir_table_schema(WeirTable *table, WeirError **error)
{
    Typing *typing = table_typing(table, &(TypingWish){0}, error);
    return typing ? typing_schema(typing) : NULL;
}
