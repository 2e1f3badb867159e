#include "cli/builder.h"
#include "cli/commands.h"
#include "run/messages.h"
#include "run/rejects.h"
#include "table/scan.h"
#include <stdio.h>
#include <string.h>

enum { SHOWN_ROWS = 5 };

static GPtrArray *first_rows(WeirTable *table, GError **error)
{
    g_autoptr(GPtrArray) batches =
        scan_collect(table, &(WeirHints){.limit = SHOWN_ROWS}, SHOWN_ROWS, error);
    GPtrArray *rows = batches ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (size_t i = 0; batches && i < batches->len; i++) {
        const WeirBatch *batch = batches->pdata[i];
        for (size_t row = 0; row < batch->length && rows->len < SHOWN_ROWS; row++) {
            WeirBuffer text = {0};
            weir_json_append_row(&text, batch, row);
            g_ptr_array_add(rows, (char *)weir_buffer_string(&text));
        }
    }
    return rows;
}

static char *pinning_flags(json_t *detected)
{
    GString *flags = g_string_new(NULL);
    const char *key;
    json_t *value;
    json_object_foreach (detected, key, value) {
        if (g_str_equal(key, PRIMARY_KEY))
            continue;
        const char *text = json_string_value(value);
        g_autofree char *flag = g_strdelimit(g_strdup(key), "_", '-');
        bool plain = *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.,/:")];
        g_autofree char *quoted = plain ? g_strdup(text) : g_shell_quote(text);
        g_string_append(flags, flags->len ? " " : "");
        if (word_list_has("true|false", text))
            g_string_append_printf(flags, "--%s%s", *text == 'f' ? "no-" : "", flag);
        else
            g_string_append_printf(flags, "--%s %s", flag, quoted);
    }
    return g_string_free(flags, FALSE);
}

static json_t *describe(WeirTable *table, const WeirSchema *schema)
{
    const WeirContext *context = table->context;
    json_t *columns = json_array();
    for (const WeirField *field = schema->fields; field < schema->fields + schema->count; field++) {
        g_auto(WeirBuffer) type = {0};
        weir_field_append_type(field, &type);
        if (!(field->flags & WEIR_FIELD_HIDDEN))
            json_array_append_new(columns, json_pack("{s:s, s:s}", "name", field->name, "type",
                                                     weir_buffer_string(&type)));
    }
    g_autofree char *source = message_clean(context->url);
    g_autofree char *flags = pinning_flags(context->detected);
    const char *format = json_string_value(json_object_get(context->detected, "format"));
    json_t *found = json_pack("{s:s, s:s, s:s, s:O, s:s}", "source", source, "table", context->name,
                              "format", format ? format : table->endpoint->plugin->name, "options",
                              context->detected, "flags", flags);
    if (table->files)
        json_object_set_new(found, "files", json_integer((json_int_t)file_set_count(table->files)));
    json_object_update_missing(found, context->counts);
    json_object_set_new(found, "columns", columns);
    return found;
}

/* Rows are already JSON, with more digits than jansson would keep. */
static void print_json(json_t *found, const GPtrArray *rows)
{
    g_autofree char *text = json_dumps(found, JSON_COMPACT);
    printf("%.*s,\"rows\":[", (int)strlen(text) - 1, text);
    for (size_t i = 0; i < rows->len; i++)
        printf("%s%s", i ? "," : "", (char *)rows->pdata[i]);
    printf("]}\n");
}

static void print_line(const char *label, int width, const char *text)
{
    g_autofree char *safe_label = message_printable(label);
    g_autofree char *safe = message_printable(text);
    printf("%s%*s%s\n", safe_label, MAX(width - (int)g_utf8_strlen(safe_label, -1), 0), "", safe);
}

static void print_text(json_t *found, const GPtrArray *rows)
{
    const char *key;
    json_t *value, *columns = json_object_get(found, "columns");
    json_object_foreach (found, key, value) {
        g_autofree char *label =
            g_strconcat(g_str_equal(key, "flags") ? "detected" : key, ": ", NULL);
        g_autofree char *number = json_dumps(value, JSON_ENCODE_ANY);
        if (json_is_integer(value) || json_string_length(value))
            print_line(label, 10, json_is_string(value) ? json_string_value(value) : number);
    }
    size_t index, width = 0;
    json_array_foreach (columns, index, value)
        width = MAX(width, json_string_length(json_object_get(value, "name")));
    printf("\ncolumns:\n");
    json_array_foreach (columns, index, value) {
        g_autofree char *label =
            g_strconcat("  ", json_string_value(json_object_get(value, "name")), "  ", NULL);
        print_line(label, (int)MIN(width, 40) + 4,
                   json_string_value(json_object_get(value, "type")));
    }
    printf("\nfirst rows:\n");
    for (size_t i = 0; i < rows->len; i++)
        print_line("  ", 0, rows->pdata[i]);
}

static bool inspect(const Spec *spec, bool as_json, GError **error)
{
    Request request = {0};
    g_autoptr(Plan) plan = plan_new(spec, &request, error);
    g_autoptr(Run) run = plan ? plan_start_run(plan, NULL) : NULL;
    g_autoptr(Job) job = run ? plan_build_job(plan, run, NULL, NULL, error) : NULL;
    WeirTable *table = job ? job->sources->pdata[0] : NULL;
    g_autoptr(GPtrArray) rows = table ? first_rows(table, error) : NULL;
    if (!rows)
        return false;
    json_auto_t *found = describe(table, weir_table_schema(table, NULL));
    (as_json ? print_json : print_text)(found, rows);
    for (size_t i = 0; i < run->warnings->len; i++)
        say(LEVEL_WARNING, "%s", (char *)run->warnings->pdata[i]);
    return rejects_publish(run->rejects, error);
}

static int run(const Settings *given)
{
    g_autoptr(GPtrArray) words = arguments_words(given);
    const char *type = settings_get(given, "type"), *file = settings_get(given, "file");
    if (words->len + (file != NULL) != 1 || (type && !word_list_has("json|text", type)))
        return command_misused("inspect takes one source, and -t json or -t text");
    g_autoptr(Settings) arguments = arguments_for_load(given, file ? file : words->pdata[0], "-");
    settings_remove(arguments, "type");
    settings_add(arguments, "on_error", "skip", 0);
    GError *error = NULL;
    g_autoptr(Spec) spec = spec_from_arguments(arguments, &error);
    return spec && inspect(spec, type && g_str_equal(type, "json"), &error) ? 0
                                                                            : command_fail(error);
}

static const Flag flags[] = {
    {"type|t", "json|text", "How to print it (default: text)"},
    {"file|f", "SOURCE", NULL},
    {"in", "KEY=VALUE", "Set any option of the source"},
    {"limit|l", "ROWS", "Look at only this many rows, not the whole input"},
    {"delimiter|d", "TEXT", "The field separator of a text table (default: detected)"},
    {0},
};

const Command inspect_command = {
    .name = "inspect",
    .summary = "Show a source's format, dialect, columns, types and first rows",
    .usage = "  weir inspect SOURCE [-t json]",
    .flags = flags,
    .reads_data = true,
    .examples =
        "  weir inspect export.csv\n  weir inspect \"sqlite:///shop.db?table=orders\" -t json",
    .run = run,
};
