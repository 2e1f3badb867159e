#include "cli/builder.h"
#include "cli/commands.h"

static int run(const Settings *given)
{
    g_autoptr(GPtrArray) words = arguments_words(given);
    size_t files = 0;
    for (size_t i = 0; i < given->len; i++)
        files += g_str_equal(settings_at(given, i)->key, "file");
    if (words->len != 1 || files != 1)
        return command_refuse(given, "import takes one database and one --file, which may be a "
                                     "glob in quotes; see `weir import --help`");
    GError *error = NULL;
    if (!check_database(words->pdata[0], true, &error))
        return command_finish(given, NULL, error);
    g_autoptr(Settings) arguments =
        arguments_for_load(given, settings_get(given, "file"), words->pdata[0]);
    Spec *spec = spec_from_arguments(arguments, &error);
    if (spec)
        ((EndpointSpec *)spec->sinks->pdata[0])->asks_first = true;
    return command_finish(arguments, spec, error);
}

static const Flag flags[] = {
    {"file|f", "SOURCE", "What to read; - is standard input"},
    {"table", "NAME", "The table to load (schema.table on PostgreSQL)"},
    {"mode", "MODE", "append (default), update, upsert, delete or replace"},
    {"key", "COLUMNS", "The key for update, upsert and delete (default: the primary key)"},
    {"create", NULL, "Create the table from the source's columns if it is not there"},
    {"map", "FILE=COLUMN", "Pair a column of the file with one of the table"},
    {"transaction", "single|per-batch", "Commit once (default), or after each --batch-size rows"},
    {"delimiter|d", "TEXT", "The field separator of a text table (default: detected)"},
    {0},
};

const Command import_command = {
    .name = "import",
    .summary = "Load a file into a database table",
    .usage = "  weir import URL_OR_PROFILE --table TABLE --file SOURCE",
    .flags = flags,
    .moves_data = true,
    .examples = "  weir import sqlite:///shop.db --table people --file people.csv --create\n"
                "  weir import dev --table people --file people.json.gz --mode upsert --key id\n"
                "  weir import dev --table sales --file q3.xlsx --sheet July --on-error skip",
    .run = run,
};
