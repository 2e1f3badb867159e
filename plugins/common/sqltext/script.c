#include "script.h"

#include <string.h>

static bool is_word_part(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static const char *skip_word(const char *at)
{
    while (is_word_part(*at))
        at++;
    return at;
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        if (g_ascii_isspace(*at)) {
            at++;
        } else if (g_str_has_prefix(at, "\xEF\xBB\xBF")) {
            at += 3;
        } else if (at[0] == '-' && at[1] == '-') {
            at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

/* Letters that follow belong to the token, so that `1x` is a bad number and not `1 AS x`. */
static const char *skip_number(const char *at)
{
    bool hexadecimal = at[0] == '0' && g_ascii_tolower(at[1]) == 'x';
    at = skip_word(at);
    if (*at == '.')
        at = skip_word(at + 1);
    if (!hexadecimal && g_ascii_tolower(at[-1]) == 'e' && (*at == '+' || *at == '-'))
        at = skip_word(at + 1);
    return at;
}

/* Returns where the quotes end, or NULL if they do not. */
static const char *read_quoted(const char *at, GString *text)
{
    char closing = *at == '[' ? ']' : *at;
    for (at++; *at; at++) {
        if (*at == closing && (closing == ']' || *++at != closing))
            return at + (closing == ']');
        g_string_append_c(text, *at);
    }
    return NULL;
}

static size_t symbol_size(const char *at)
{
    static const char *const symbols[] = {"->>", "->", "||", "<=", ">=", "<>",
                                          "!=",  "==", "<<", ">>", "::"};
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        if (strncmp(at, symbols[i], strlen(symbols[i])) == 0)
            return strlen(symbols[i]);
    }
    return 1;
}

static const char *read_token(const char *at, SqlTokenKind *kind, GString *text)
{
    if (!*at || *at == ';') {
        *kind = TOKEN_END;
        return at + (*at == ';');
    }
    if (strchr("'\"`[", *at)) {
        *kind = *at == '\'' ? TOKEN_STRING : TOKEN_QUOTED;
        return read_quoted(at, text);
    }
    if (g_ascii_tolower(*at) == 'x' && at[1] == '\'') {
        *kind = TOKEN_BLOB;
        return read_quoted(at + 1, text);
    }
    const char *end;
    if (g_ascii_isdigit(at[*at == '.'])) {
        *kind = TOKEN_NUMBER;
        end = skip_number(at);
    } else if (strchr(":@$", *at) && is_word_part(at[1])) {
        *kind = TOKEN_PARAMETER;
        end = skip_word(++at);
    } else if (is_word_part(*at)) {
        *kind = TOKEN_WORD;
        end = skip_word(at);
    } else {
        *kind = TOKEN_SYMBOL;
        end = at + symbol_size(at);
    }
    g_string_append_len(text, at, end - at);
    return end;
}

static bool read_tokens(SqlScript *script, const char *sql, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *counted = sql;
    SqlToken token = {.line = 1};
    do {
        const char *start = skip_blanks(sql);
        for (; counted < start; counted++)
            token.line += *counted == '\n';
        sql = read_token(start, &token.kind, g_string_truncate(text, 0));
        if (!sql)
            return weir_fail(error, "the quote %c on line %d of the query is never closed", *start,
                             token.line);
        token.text = g_string_chunk_insert(script->texts, text->str);
        token.written = (WeirText){start, (size_t)(sql - start)};
        g_array_append_val(script->tokens, token);
    } while (token.written.size);
    return true;
}

SqlScript *sql_script_new(const char *sql, GError **error)
{
    if (!g_utf8_validate(sql, -1, NULL)) {
        weir_fail(error, "the query is not valid UTF-8");
        return NULL;
    }
    g_autoptr(SqlScript) script = g_new(SqlScript, 1);
    script->statements = g_ptr_array_new();
    script->tokens = g_array_new(false, false, sizeof(SqlToken));
    script->texts = g_string_chunk_new(1024);
    if (!read_tokens(script, sql, error))
        return NULL;
    SqlToken *tokens = &g_array_index(script->tokens, SqlToken, 0);
    for (size_t i = 0; i < script->tokens->len; i++) {
        if (tokens[i].kind != TOKEN_END && (i == 0 || tokens[i - 1].kind == TOKEN_END))
            g_ptr_array_add(script->statements, &tokens[i]);
    }
    return g_steal_pointer(&script);
}

void sql_script_free(SqlScript *script)
{
    g_ptr_array_unref(script->statements);
    g_array_unref(script->tokens);
    g_string_chunk_free(script->texts);
    g_free(script);
}

static bool token_matches(const SqlToken *token, const char *word, size_t size)
{
    return (token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL) &&
           token->written.size == size && g_ascii_strncasecmp(token->text, word, size) == 0;
}

bool sql_token_is(const SqlToken *token, const char *word)
{
    return token_matches(token, word, strlen(word));
}

bool sql_accept(const SqlToken **next, const char *words)
{
    const SqlToken *token = *next;
    for (; *words; token++) {
        size_t size = strcspn(words, " ");
        if (!token_matches(token, words, size))
            return false;
        words += size + (words[size] == ' ');
    }
    *next = token;
    return true;
}

WeirText sql_text_between(const SqlToken *first, const SqlToken *end)
{
    const char *start = first->written.data;
    if (end == first)
        return (WeirText){start, 0};
    return (WeirText){start, (size_t)(end[-1].written.data - start) + end[-1].written.size};
}

bool sql_fail_expecting(const SqlToken *found, const char *expected, GError **error)
{
    if (found->kind == TOKEN_END)
        return weir_fail(error, "syntax error on line %d of the query: expected %s, but it ends",
                         found->line, expected);
    return weir_fail(error, "syntax error on line %d of the query: expected %s, but found %.*s",
                     found->line, expected, (int)found->written.size, found->written.data);
}
