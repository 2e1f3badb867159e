/* Splits SQL into statements and tokens, knowing no more of a dialect than its quotes. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

typedef enum {
    TOKEN_END, /* of a statement */
    TOKEN_WORD,
    TOKEN_QUOTED, /* "name", `name` or [name] */
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_BLOB,      /* x'00ff' */
    TOKEN_PARAMETER, /* :name, @name or $name */
    TOKEN_SYMBOL,
} SqlTokenKind;

typedef struct {
    SqlTokenKind kind;
    const char *text; /* without quotes, escapes or a parameter's sign */
    WeirText written; /* in the script */
    int line;
} SqlToken;

typedef struct {
    GPtrArray *statements; /* of SqlToken arrays that end in TOKEN_END; none is empty */
    GArray *tokens;
    GStringChunk *texts;
} SqlScript;

/* `sql` must outlive the script. */
SqlScript *sql_script_new(const char *sql, GError **error);
void sql_script_free(SqlScript *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqlScript, sql_script_free)

/* Whether it is this keyword, in any letter case, or this symbol. */
bool sql_token_is(const SqlToken *token, const char *word);
/* Steps over the words, given with spaces between, if all of them are next. */
bool sql_accept(const SqlToken **next, const char *words);
/* The statement's text from one token up to another, which is left out. */
WeirText sql_text_between(const SqlToken *first, const SqlToken *end);
/* Reports a syntax error at the token, and returns false. */
bool sql_fail_expecting(const SqlToken *found, const char *expected, GError **error);
