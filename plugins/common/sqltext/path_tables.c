#include "path_tables.h"

#include <string.h>

/* A file named with its format is read as Spark reads it. */
static const char *const spark_defaults[] = {"header=false", NULL};

bool sql_accept_path(WeirContext *context, const SqlToken **next, SqlPath *path)
{
    const SqlToken *token = *next;
    if (token->kind == TOKEN_STRING) {
        *path = (SqlPath){.url = token->text};
        *next += 1;
        return true;
    }
    if (token->kind != TOKEN_WORD || !sql_token_is(token + 1, ".") ||
        (token[2].kind != TOKEN_QUOTED && token[2].kind != TOKEN_STRING))
        return false;
    g_autofree char *format = g_ascii_strdown(token->text, -1);
    if (!weir_format_exists(context, format))
        return false;
    *path = (SqlPath){token->text, token[2].text};
    *next += 3;
    return true;
}

static char *format_option(const char *format)
{
    g_autofree char *name = g_ascii_strdown(format, -1);
    return g_strconcat("format=", name, NULL);
}

WeirTable *sql_path_open(WeirContext *context, const SqlPath *path, GError **error)
{
    static const char *const none[] = {NULL};
    if (!path->format)
        return weir_table_open(context, path->url, none, none, error);
    g_autofree char *format = format_option(path->format);
    const char *options[] = {format, NULL};
    return weir_table_open(context, path->url, options, spark_defaults, error);
}

/* Java's date patterns, as far as strptime has their like. */
static char *strptime_pattern(const char *pattern)
{
    static const char *const fields[][2] = {
        {"yyyy", "%Y"}, {"yy", "%y"}, {"MMMM", "%B"}, {"MMM", "%b"}, {"MM", "%m"},
        {"M", "%m"},    {"dd", "%d"}, {"d", "%d"},    {"HH", "%H"},  {"H", "%H"},
        {"hh", "%I"},   {"mm", "%M"}, {"ss", "%S"},   {"a", "%p"},   {"'", ""},
    };
    GString *result = g_string_new(NULL);
    while (*pattern) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(fields) && !g_str_has_prefix(pattern, fields[i][0]))
            i++;
        if (i == G_N_ELEMENTS(fields)) {
            g_string_append_c(result, *pattern++);
            continue;
        }
        g_string_append(result, fields[i][1]);
        pattern += strlen(fields[i][0]);
    }
    return g_string_free(result, false);
}

/* weir's name for an option, or NULL for one that asks for what weir does anyway. */
static const char *option_name(const char *key, const char *value)
{
    static const char *const spellings[][2] = {
        {"sep", "delimiter"},     {"charset", "encoding"}, {"nullvalue", "null"},
        {"inferschema", "infer"}, {"multiline", NULL},     {"mergeschema", NULL},
        {"compression", NULL},    {"samplingratio", NULL}, {"recursivefilelookup", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        if (strcmp(key, spellings[i][0]) == 0)
            return spellings[i][1];
    }
    return strcmp(key, "mode") == 0 && g_ascii_strcasecmp(value, "failfast") == 0 ? NULL : key;
}

static void add_option(SqlView *view, const char *written_key, const char *value)
{
    g_autofree char *key = g_ascii_strdown(written_key, -1);
    const char *name = option_name(key, value);
    if (strcmp(key, "path") == 0) {
        view->url = value;
    } else if (strcmp(key, "dateformat") == 0 || strcmp(key, "timestampformat") == 0) {
        g_autofree char *pattern = strptime_pattern(value);
        g_ptr_array_add(view->options, g_strconcat("date_format=", pattern, NULL));
    } else if (name) {
        g_ptr_array_add(view->options, g_strconcat(name, "=", value, NULL));
    }
}

static bool has_text(const SqlToken *token)
{
    return token->kind != TOKEN_END && token->kind != TOKEN_SYMBOL;
}

static bool parse_options(SqlView *view, const SqlToken **next, GError **error)
{
    do {
        if (!has_text(*next))
            return sql_fail_expecting(*next, "an option's name", error);
        const char *key = (*next)++->text;
        sql_accept(next, "=");
        if (!has_text(*next))
            return sql_fail_expecting(*next, "the option's value", error);
        add_option(view, key, (*next)++->text);
    } while (sql_accept(next, ","));
    return sql_accept(next, ")") || sql_fail_expecting(*next, ")", error);
}

static bool ends_type(const SqlToken *token)
{
    return sql_token_is(token, ",") || sql_token_is(token, ")") || sql_token_is(token, "NOT") ||
           sql_token_is(token, "COMMENT");
}

/* Steps over a column's type, if it has one, and declares it. */
static void parse_column_type(SqlView *view, const char *name, const SqlToken **next)
{
    const SqlToken *first = *next;
    for (int depth = 0; (*next)->kind != TOKEN_END && (depth > 0 || !ends_type(*next)); ++*next) {
        depth += sql_token_is(*next, "(") + sql_token_is(*next, "<");
        depth -=
            sql_token_is(*next, ")") + sql_token_is(*next, ">") + 2 * sql_token_is(*next, ">>");
    }
    WeirText type = sql_text_between(first, *next);
    if (memchr(type.data, '<', type.size)) /* ARRAY<...>, MAP<...> or STRUCT<...> */
        type = (WeirText){"json", 4};
    if (type.size)
        g_ptr_array_add(view->options,
                        g_strdup_printf("column=%s:%.*s", name, (int)type.size, type.data));
    sql_accept(next, "NOT NULL");
    if (sql_accept(next, "COMMENT") && (*next)->kind == TOKEN_STRING)
        ++*next;
}

static bool parse_columns(SqlView *view, const SqlToken **next, GError **error)
{
    do {
        if (!has_text(*next))
            return sql_fail_expecting(*next, "a column's name", error);
        const char *name = (*next)++->text;
        g_ptr_array_add(view->columns, (char *)name);
        g_ptr_array_add(view->options, g_strconcat("names=", name, NULL));
        parse_column_type(view, name, next);
    } while (sql_accept(next, ","));
    return sql_accept(next, ")") || sql_fail_expecting(*next, ")", error);
}

static bool parse_view(SqlView *view, const SqlToken *next, GError **error)
{
    view->replace = sql_accept(&next, "OR REPLACE");
    if (!sql_accept(&next, "TEMPORARY VIEW") && !sql_accept(&next, "TEMP VIEW") &&
        !sql_accept(&next, "VIEW"))
        return weir_fail(error, "a query can create only a TEMPORARY VIEW; to write rows, use -e");
    view->if_absent = sql_accept(&next, "IF NOT EXISTS");
    if (!has_text(next))
        return sql_fail_expecting(next, "the view's name", error);
    view->name = next++->text;
    if (sql_accept(&next, "(") && !parse_columns(view, &next, error))
        return false;
    if (sql_accept(&next, "AS")) {
        view->select = next;
        return true;
    }
    if (!sql_accept(&next, "USING") || !has_text(next))
        return sql_fail_expecting(next, "AS, or USING and a format", error);
    g_ptr_array_add(view->options, format_option(next++->text));
    if (sql_accept(&next, "OPTIONS (") && !parse_options(view, &next, error))
        return false;
    if (next->kind != TOKEN_END)
        return sql_fail_expecting(next, "OPTIONS (...) or the statement's end", error);
    return view->url || weir_fail(error, "the view %s needs OPTIONS (path '...')", view->name);
}

SqlView *sql_view_parse(const SqlToken *statement, GError **error)
{
    g_autoptr(SqlView) view = g_new0(SqlView, 1);
    view->columns = g_ptr_array_new();
    view->options = g_ptr_array_new_null_terminated(1, g_free, true);
    return parse_view(view, statement + 1, error) ? g_steal_pointer(&view) : NULL;
}

void sql_view_free(SqlView *view)
{
    g_ptr_array_unref(view->columns);
    g_ptr_array_unref(view->options);
    g_free(view);
}

WeirTable *sql_view_open(WeirContext *context, const SqlView *view, GError **error)
{
    return weir_table_open(context, view->url, (const char *const *)view->options->pdata,
                           spark_defaults, error);
}
