#include "cli/builder.h"
#include "cli/commands.h"
#include "cli/prompt.h"
#include "pipeline/load.h"
#include <string.h>
#include <unistd.h>

#define FOR_FILES "param|dry_run|full_refresh|from|until|yes|quiet|verbose"

GPtrArray *pipeline_from_arguments(const Settings *arguments, const char *path, GError **error)
{
    g_autoptr(Settings) given = settings_new();
    for (size_t i = 0; i < arguments->len; i++) {
        const Setting *setting = settings_at(arguments, i);
        if (g_str_equal(setting->key, "param") && !settings_add_pair(given, setting->value)) {
            weir_fail(error, "--var takes NAME=VALUE");
            return NULL;
        }
    }
    return pipeline_load(path, given, error);
}

static bool check_file_flags(const Settings *arguments, const GPtrArray *words, GError **error)
{
    if (words->len > 1)
        return weir_fail(error,
                         "'%s' is one word too many; quote a query, and put -f before each source",
                         (char *)words->pdata[1]);
    g_auto(NameParts) name = {0};
    name_parts_read(&name, words->pdata[0], ROLE_READER);
    if (name.format && !word_list_has(name.format->suffixes, "yaml") &&
        !g_str_has_suffix(words->pdata[0], ".json"))
        return weir_fail(error, "%s is not a pipeline file; to read it, put -f before it",
                         (char *)words->pdata[0]);
    for (size_t i = 0; i < arguments->len; i++) {
        const char *key = settings_at(arguments, i)->key;
        g_autofree char *flag = g_strdelimit(g_strdup(key), "_", '-');
        if (*key && !word_list_has(FOR_FILES, key) && !options_find(run_options, key))
            return weir_fail(error, "--%s does not go with the pipeline file %s", flag,
                             (char *)words->pdata[0]);
    }
    return true;
}

static int run_file(const Settings *arguments, const GPtrArray *words)
{
    g_autoptr(Settings) overrides = settings_new();
    Request request = request_from_arguments(arguments, overrides);
    GError *error = NULL;
    g_autoptr(GPtrArray) specs = check_file_flags(arguments, words, &error)
                                     ? pipeline_from_arguments(arguments, words->pdata[0], &error)
                                     : NULL;
    return specs ? pipelines_execute(specs, &request) : pipelines_refuse(&request, error);
}

static bool wants_prompt(const Settings *arguments)
{
    for (size_t i = 0; i < arguments->len; i++) {
        const Setting *setting = settings_at(arguments, i);
        if (word_list_has("query|query_file|export|type|print_pipeline|dry_run", setting->key) ||
            (g_str_equal(setting->key, "file") && g_str_equal(setting->value, "-")))
            return false;
    }
    return settings_get(arguments, "file") && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

static int open_prompt(const Settings *arguments, Spec *taken)
{
    g_autoptr(Spec) spec = taken;
    for (size_t i = 0; i < arguments->len; i++)
        if (g_str_equal(settings_at(arguments, i)->key, "param"))
            settings_add_pair(spec->parameters, settings_at(arguments, i)->value);
    return prompt_run(spec, &(Request){0});
}

static int run(const Settings *arguments)
{
    g_autoptr(GPtrArray) words = arguments_words(arguments);
    if (words->len)
        return run_file(arguments, words);
    if (settings_get(arguments, "from") || settings_get(arguments, "until") ||
        arguments_switch(arguments, "full_refresh"))
        return command_refuse(arguments,
                              "--from, --until and --full-refresh are for a pipeline file");
    GError *error = NULL;
    Spec *spec = spec_from_arguments(arguments, &error);
    return spec && wants_prompt(arguments) ? open_prompt(arguments, spec)
                                           : command_finish(arguments, spec, error);
}

static const Flag flags[] = {
    {"file|f", "SOURCE", "Read a file, folder, glob, URL or database; - is standard input"},
    {"collection|c", "TABLE", "The name that the query knows the -f before it by"},
    {"query|q", "SQL", "Run this query over the sources"},
    {"query_file", "FILE", "Read the query from a file"},
    {"param|var|p", "NAME=VALUE", "Set :NAME in SQL and ${NAME} in a pipeline file (also --var)"},
    {"export|e|output|o", "SINK", "Write to a file, URL or database rather than standard output"},
    {"type|t|to|format_out", "FORMAT", "The output's format (default: from its name)"},
    {"limit|l|lines", "ROWS", "Read only this many rows of a source"},
    {"delimiter|d", "TEXT", "The field separator of a text table (default: detected)"},
    {"full_refresh", NULL, "Read everything again, and replace the sinks' rows"},
    {"from", "VALUE", "Backfill from this cursor value, and leave the checkpoint alone"},
    {"until", "VALUE", "Backfill up to this cursor value, which is left out"},
    {0},
};

const Command run_command = {
    .name = "run",
    .summary = "Copy or query data, or run a pipeline file",
    .usage = "  weir run [-f SOURCE [-c TABLE]]... [-q SQL] [-e SINK] [-t FORMAT]\n"
             "  weir run PIPELINE.yaml [--var NAME=VALUE]... [--dry-run] [--full-refresh]",
    .flags = flags,
    .moves_data = true,
    .examples =
        "  weir run -f orders.csv.gz -e orders.parquet\n"
        "  weir run -f orders.csv -q \"SELECT * FROM orders WHERE amount > :least\" -p least=100\n"
        "  weir run -q \"SELECT count(*) FROM 'logs/**/*.jsonl'\"\n"
        "  weir run -f orders.csv -e sqlite:///shop.db --table orders --create\n"
        "  weir run -f orders.csv      (on a terminal: an SQL prompt)\n"
        "  weir run nightly.yaml --var region=north",
    .run = run,
};
