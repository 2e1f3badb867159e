#include "pipeline/checks.h"

#include "exec/row_spool.h"
#include <string.h>

#define ROWS_TABLE "result"

/* What a stream of rows can tell is counted as they pass. The rest is asked of the engine. */
struct Checks {
    const Plan *plan;
    Run *run;
    int64_t rows;
    GHashTable *nulls; /* counts by column, for those that not_null names */
    RowSpool *spool;
};

/* The rows of a query that finds faults. */
typedef struct {
    int64_t count;
    WeirBuffer first;
} Findings;

static const CheckSpec *check_at(const Checks *checks, size_t index)
{
    return checks->plan->spec->checks->pdata[index];
}

static bool begin_watching(void *self, const WeirSchema *schema, GError **error)
{
    Checks *checks = self;
    checks->rows = 0;
    g_hash_table_remove_all(checks->nulls);
    g_clear_pointer(&checks->spool, row_spool_free);
    g_autofree bool *spooled = g_new0(bool, schema->count + 1);
    bool needs_all = false, needs_some = false;
    for (size_t i = 0; i < checks->plan->spec->checks->len; i++) {
        const CheckSpec *check = check_at(checks, i);
        needs_all = needs_all || check->kind == CHECK_SQL;
        for (char **name = check->columns; name && *name; name++) {
            ptrdiff_t index = schema_require(schema, *name, check->name, error);
            if (index < 0)
                return false;
            if (check->kind == CHECK_NOT_NULL)
                g_hash_table_insert(checks->nulls, *name, g_new0(int64_t, 1));
            else
                needs_some = spooled[index] = true;
        }
    }
    g_autofree WeirField *fields = g_new(WeirField, schema->count + 1);
    size_t count = 0;
    for (size_t i = 0; i < schema->count; i++)
        if (needs_all || spooled[i])
            fields[count++] = schema->fields[i];
    g_autoptr(WeirSchema) kept = weir_schema_new(fields, count);
    checks->spool = needs_all || needs_some ? row_spool_new(checks->run, kept) : NULL;
    return true;
}

static bool watch(void *self, const WeirPiece *piece, GError **error)
{
    Checks *checks = self;
    const WeirBatch *batch = piece->batches[0];
    checks->rows += (int64_t)batch->length;
    GHashTableIter each;
    void *name, *count;
    g_hash_table_iter_init(&each, checks->nulls);
    while (g_hash_table_iter_next(&each, &name, &count))
        *(int64_t *)count +=
            (int64_t)weir_column_null_count(batch->columns[weir_schema_find(batch->schema, name)]);
    return !checks->spool || row_spool_add(checks->spool, batch, error);
}

Checks *checks_attach(const Plan *plan, Job *job)
{
    if (!plan->spec->checks->len)
        return NULL;
    Checks *checks = g_new(Checks, 1);
    *checks = (Checks){plan, job->run,
                       .nulls = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    /* First, for a cursor is saved from the last reading, which must be one that a sink got. */
    g_ptr_array_insert(job->sinks, 0,
                       sink_new_watcher(job->run, "checks", begin_watching, watch, checks));
    return checks;
}

void checks_free(Checks *checks)
{
    g_hash_table_unref(checks->nulls);
    g_clear_pointer(&checks->spool, row_spool_free);
    g_free(checks);
}

static bool begin_finding(void *self, const WeirSchema *schema G_GNUC_UNUSED,
                          GError **error G_GNUC_UNUSED)
{
    Findings *findings = self;
    findings->count = 0;
    findings->first.size = 0;
    return true;
}

static bool note_findings(void *self, const WeirPiece *piece, GError **error G_GNUC_UNUSED)
{
    Findings *findings = self;
    if (!findings->count)
        weir_json_append_row(&findings->first, piece->batches[0], 0);
    findings->count += (int64_t)piece->batches[0]->length;
    return true;
}

static bool find_faults(Checks *checks, const char *sql, Findings *findings, GError **error)
{
    g_autoptr(Run) run = plan_start_run(checks->plan, NULL);
    g_autoptr(Job) job = job_new(run, sql);
    g_ptr_array_add(job->sources, row_spool_table(checks->spool, run, ROWS_TABLE));
    g_ptr_array_add(job->sinks,
                    sink_new_watcher(run, "findings", begin_finding, note_findings, findings));
    return job_transfer(job, error);
}

/* As in a database, keys with a NULL in them are not compared. */
static char *repeated_keys_sql(char **columns)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    g_autoptr(GString) present = g_string_new("1 = 1");
    for (char **name = columns; *name; name++) {
        g_autoptr(GString) quoted = g_string_new(*name);
        g_string_replace(quoted, "\"", "\"\"", 0);
        g_string_append_printf(keys, "%s\"%s\"", keys->len ? ", " : "", quoted->str);
        g_string_append_printf(present, " AND \"%s\" IS NOT NULL", quoted->str);
    }
    return g_strdup_printf("SELECT %s FROM " ROWS_TABLE " WHERE %s GROUP BY %s HAVING count(*) > 1",
                           keys->str, present->str, keys->str);
}

static bool judge_by_query(Checks *checks, const CheckSpec *check, GString *fault, GError **error)
{
    bool is_query = check->sql &&
                    g_regex_match_simple("^\\s*(select|with)\\b", check->sql, G_REGEX_CASELESS, 0);
    g_autofree char *sql =
        !check->sql ? repeated_keys_sql(check->columns)
        : is_query  ? g_strdup(check->sql)
                    : g_strdup_printf("SELECT holds FROM (SELECT (%s\n) AS holds FROM " ROWS_TABLE
                                      ") WHERE NOT holds",
                                      check->sql);
    Findings findings = {0};
    bool asked = find_faults(checks, sql, &findings, error);
    if (!asked)
        g_prefix_error(error, "check %s: ", check->name);
    else if (findings.count && check->sql && !is_query)
        g_string_printf(fault, "%s is false for %" G_GINT64_FORMAT " of the rows", check->sql,
                        findings.count);
    else if (findings.count)
        g_string_printf(fault, "%s %" G_GINT64_FORMAT ", such as %.200s",
                        is_query ? "rows found:" : "repeated keys:", findings.count,
                        weir_buffer_string(&findings.first));
    weir_buffer_clear(&findings.first);
    return asked;
}

static bool judge(Checks *checks, const CheckSpec *check, GString *fault, GError **error)
{
    if (check->kind == CHECK_UNIQUE || check->kind == CHECK_SQL)
        return judge_by_query(checks, check, fault, error);
    if (check->kind == CHECK_MIN_ROWS ? checks->rows < check->rows
                                      : check->kind == CHECK_MAX_ROWS && checks->rows > check->rows)
        g_string_printf(
            fault, "there are %" G_GINT64_FORMAT " rows, and the %s allowed is %" G_GINT64_FORMAT,
            checks->rows, check->kind == CHECK_MIN_ROWS ? "least" : "most", check->rows);
    for (char **name = check->columns; name && *name; name++) {
        int64_t nulls = *(int64_t *)g_hash_table_lookup(checks->nulls, *name);
        if (nulls)
            g_string_append_printf(fault, "%s%s is NULL in %" G_GINT64_FORMAT " of the rows",
                                   fault->len ? ", " : "", *name, nulls);
    }
    return true;
}

bool checks_judge(Checks *checks, GError **after_commit, GError **error)
{
    g_autoptr(GString) faults = g_string_new(NULL);
    bool blocks = false;
    for (size_t i = 0; checks && i < checks->plan->spec->checks->len; i++) {
        const CheckSpec *check = check_at(checks, i);
        g_autoptr(GString) fault = g_string_new(NULL);
        if (!judge(checks, check, fault, error))
            return false;
        if (fault->len)
            g_string_append_printf(faults, "%sthe check %s failed: %s", faults->len ? "; " : "",
                                   check->name, fault->str);
        blocks = blocks || (fault->len && !check->publish);
    }
    if (faults->len)
        weir_fail(blocks ? error : after_commit, "%s", faults->str);
    return !blocks;
}
