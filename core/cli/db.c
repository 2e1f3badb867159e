#include "cli/builder.h"
#include "cli/commands.h"

static int load(const Settings *given)
{
    g_autoptr(GPtrArray) words = arguments_words(given);
    const char *database = settings_get(given, "db");
    if (words->len != 1 || !database)
        return command_refuse(given, "db load takes one file and --db; see `weir db load --help`");
    GError *error = NULL;
    g_autoptr(Settings) arguments = arguments_for_load(given, words->pdata[0], database);
    Spec *spec =
        check_database(database, true, &error) ? spec_from_arguments(arguments, &error) : NULL;
    return command_finish(arguments, spec, error);
}

/* The query is the database's own, so it is an option of the source and no engine runs. */
static int read_database(const Settings *given, const char *sql, const char *default_format)
{
    const char *database = settings_get(given, "db"), *output = settings_get(given, "export");
    g_autoptr(Settings) arguments = settings_new();
    settings_add(arguments, "file", database, 0);
    for (size_t i = 0; i < given->len; i++) {
        const Setting *setting = settings_at(given, i);
        if (*setting->key && !word_list_has("db|query|export|read_only", setting->key))
            settings_add(arguments, setting->key, setting->value, 0);
    }
    if (sql)
        settings_add(arguments, "query", sql, 0);
    g_auto(NameParts) name = {0};
    name_parts_read(&name, output ? output : "-", ROLE_WRITER);
    if (!name.format && !settings_get(given, "type") &&
        !(output && url_carries_rows(PARTY_SINK, output)))
        settings_add(arguments, "type", default_format, 0);
    settings_add(arguments, "export", output ? output : "-", 0);

    GError *error = NULL;
    Spec *spec =
        check_database(database, false, &error) ? spec_from_arguments(arguments, &error) : NULL;
    g_autofree char *query = spec ? g_steal_pointer(&spec->query) : NULL;
    if (query && *query)
        settings_add(((EndpointSpec *)spec->sources->pdata[0])->settings, "query", query, 0);
    return command_finish(arguments, spec, error);
}

static int query(const Settings *given)
{
    g_autoptr(GPtrArray) words = arguments_words(given);
    if (words->len > 1 || !settings_get(given, "db") ||
        (!words->len && !settings_get(given, "query_file")))
        return command_refuse(given,
                              "db query takes one query and --db; see `weir db query --help`");
    return read_database(given, words->len ? words->pdata[0] : NULL, "jsonl");
}

static int dump(const Settings *given)
{
    if (settings_get(given, "") || !settings_get(given, "db") || !settings_get(given, "export"))
        return command_refuse(given, "db dump takes --db and --output; see `weir db dump --help`");
    if (settings_get(given, "table") && settings_get(given, "query"))
        return command_refuse(given, "db dump takes --table or --query, not both");
    return read_database(given, settings_get(given, "query"), "parquet");
}

#define DATABASE_FLAG                                                                              \
    {                                                                                              \
        "db", "URL", "The database: a URL, or a profile's name"                                    \
    }
#define READING_FLAGS                                                                              \
    DATABASE_FLAG, {"query_file", "FILE", "Read the query from a file"},                           \
        {"param|var|p", "NAME=VALUE", "Set :NAME in the query"},                                   \
        {"export|output|o|e", "SINK", "Where to write (also --output)"},                           \
    {                                                                                              \
        "type|format_out|to|O|t", "FORMAT", "The output's format (also --to, --format-out)"        \
    }

const Command db_query_command = {
    .name = "db query",
    .summary = "Run a query in a database, read-only, and print JSON Lines",
    .usage = "  weir db query SQL --db URL [-o FILE] [-O FORMAT]",
    .flags = (const Flag[]){READING_FLAGS, {0}},
    .moves_data = true,
    .examples =
        "  weir db query \"SELECT * FROM users LIMIT 100\" --db postgresql://app@localhost/shop\n"
        "  weir db query --query-file report.sql --db dev -o report.xlsx",
    .run = query,
};

const Command db_load_command = {
    .name = "db load",
    .summary = "Load a file into a database table, as import does",
    .usage = "  weir db load SOURCE --db URL --table TABLE [--mode MODE] [--create-table]",
    .flags = (const Flag[]){DATABASE_FLAG,
                            {"source_table|sheet", "NAME",
                             "The sheet or table of a file that has several (also --sheet)"},
                            {"delimiter|d", "TEXT", "The field separator"},
                            {0}},
    .moves_data = true,
    .examples = "  weir db load users.parquet --db sqlite:///shop.db --table users --create-table\n"
                "  weir db load orders.jsonl --db dev --table orders --mode upsert --upsert-key id",
    .run = load,
};

const Command db_dump_command = {
    .name = "db dump",
    .summary = "Write a database's table or query to a file, Parquet by default",
    .usage = "  weir db dump --db URL (--table TABLE | --query SQL) --output FILE",
    .flags = (const Flag[]){READING_FLAGS, {"query|q", "SQL", "Dump this query's rows"}, {0}},
    .moves_data = true,
    .examples = "  weir db dump --db sqlite:///shop.db --table users --output users.parquet\n"
                "  weir db dump --db dev --query \"SELECT * FROM events\" --output events.csv.gz",
    .run = dump,
};
