#include "sqldb/statements.h"

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c & 0x80;
}

static const char *after(const char *at, const char *mark)
{
    const char *found = strstr(at, mark);
    return found ? found + strlen(mark) : at + strlen(at);
}

/* The end of the white space or comment that starts here, or `at` itself. */
static const char *skip_blank(const SqlDialect *dialect, const char *at)
{
    bool dashes = g_str_has_prefix(at, "--");
    if (dialect->backslash_escapes ? *at == '#' || (dashes && at[2] <= ' ') : dashes)
        return after(at, "\n");
    if (g_str_has_prefix(at, "/*"))
        return after(at + 2, "*/");
    return at + g_ascii_isspace(*at);
}

static const char *skip_quoted(const char *at, char close, bool escapes)
{
    for (at++; *at && *at != close; at++)
        at += escapes && *at == '\\' && at[1];
    return *at ? at + 1 : at;
}

static const char *skip_token(const SqlDialect *dialect, const char *at)
{
    if (*at == '\'' || *at == '"' || *at == '`')
        return skip_quoted(at, *at, dialect->backslash_escapes && *at != '`');
    if (g_ascii_tolower(*at) == 'e' && at[1] == '\'')
        return skip_quoted(at + 1, '\'', true);
    const char *end = at + 1;
    if (*at != '$' && !is_word_character(*at))
        return end;
    while (is_word_character(*end) || (*end == '$' && *at != '$'))
        end++;
    if (*at != '$' || *end != '$')
        return end;
    g_autofree char *tag = g_strndup(at, end + 1 - at);
    return after(end + 1, tag);
}

GPtrArray *sql_split_statements(const SqlDialect *dialect, const char *sql)
{
    GPtrArray *statements = g_ptr_array_new_with_free_func(g_free);
    const char *start = NULL;
    for (const char *at = sql;;) {
        const char *next = skip_blank(dialect, at);
        if (!*at || *at == ';') {
            if (start)
                g_ptr_array_add(statements, g_strchomp(g_strndup(start, at - start)));
            if (!*at)
                return statements;
            start = NULL;
            next = at + 1;
        } else if (next == at) {
            start = start ? start : at;
            next = skip_token(dialect, at);
        }
        at = next;
    }
}

bool sql_starts_with(const char *statement, const char *words)
{
    g_autofree char *pattern = g_strdup_printf("^(?:%s)\\b", words);
    return g_regex_match_simple(pattern, statement, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static void append_literal(GString *sql, const SqlDriver *driver, const WeirField *field,
                           const WeirColumn *column)
{
    if (weir_column_is_null(column, 0)) {
        g_string_append(sql, "NULL");
        return;
    }
    g_auto(WeirBuffer) value = {0};
    weir_text_append_value(&value, field, column, 0);
    value.size -= field->type == WEIR_TIMESTAMPTZ && driver->dialect.no_zones;
    const char *text = weir_buffer_string(&value);
    bool number = field->type <= WEIR_DECIMAL && g_ascii_isdigit(text[*text == '-']);
    if (number || field->type == WEIR_BOOL)
        g_string_append_printf(sql, *text == '-' ? "(%s)" : " %s ", text);
    else
        driver->append_string(sql, (WeirText){text, value.size});
}

char *sql_fill_parameters(const SqlDriver *driver, WeirContext *context, const char *sql)
{
    const WeirBatch *parameters = weir_parameters(context);
    GString *filled = g_string_new(NULL);
    for (const char *at = sql, *next; *at; at = next) {
        next = skip_blank(&driver->dialect, at);
        bool named = *at == ':' && is_word_character(at[1]) &&
                     (at == sql || (at[-1] != ':' && !is_word_character(at[-1])));
        if (next == at)
            next = skip_token(&driver->dialect, at + named);
        g_autofree char *name = named ? g_strndup(at + 1, next - at - 1) : NULL;
        ptrdiff_t found = name && parameters ? weir_schema_find(parameters->schema, name) : -1;
        if (found < 0)
            g_string_append_len(filled, at, next - at);
        else
            append_literal(filled, driver, &parameters->schema->fields[found],
                           parameters->columns[found]);
    }
    return g_string_free(filled, FALSE);
}
