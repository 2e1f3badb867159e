#include "dialect.h"

#include <string.h>

static const struct {
    const char *name, *delimiter;
} named[] = {{"tab", "\t"},      {"\\t", "\t"}, {"comma", ","},
             {"semicolon", ";"}, {"pipe", "|"}, {"space", " "}};

void dialect_prepare(Dialect *dialect)
{
    dialect->spaced = dialect->delimiter.size == 1 && *dialect->delimiter.data == ' ';
    memset(dialect->stops, 0, sizeof dialect->stops);
    dialect->stops['\n'] = dialect->stops['\r'] = true;
    dialect->stops[(uint8_t)*dialect->delimiter.data] = true;
    if (dialect->escape != NO_CHARACTER)
        dialect->stops[dialect->escape] = true;
}

bool dialect_is_plain(const Dialect *dialect)
{
    return dialect->delimiter.size == 1 && dialect->escape == NO_CHARACTER &&
           !dialect->comment.size && !dialect->trim && !dialect->spaced;
}

bool dialect_parse_delimiter(const char *option, WeirText *delimiter, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        if (!g_ascii_strcasecmp(option, named[i].name))
            option = named[i].delimiter;
    if (!*option || strpbrk(option, "\r\n"))
        return weir_fail(error, "--delimiter takes characters other than line ends, or one of "
                                "tab, comma, semicolon, pipe and space");
    *delimiter = (WeirText){option, strlen(option)};
    return true;
}

bool dialect_parse_character(const char *name, const char *option, int *character, GError **error)
{
    if (!*option || !g_ascii_strcasecmp(option, "none")) {
        *character = NO_CHARACTER;
        return true;
    }
    if (option[1] || !g_ascii_isgraph(*option))
        return weir_fail(error, "--%s takes one ASCII character or none, not '%s'", name, option);
    *character = (uint8_t)*option;
    return true;
}

bool dialect_check(const Dialect *dialect, GError **error)
{
    for (size_t i = 0; i < dialect->delimiter.size; i++) {
        int byte = (uint8_t)dialect->delimiter.data[i];
        if (byte == dialect->quote || byte == dialect->escape)
            return weir_fail(error, "--delimiter must differ from --quote and --escape");
    }
    return true;
}

void dialect_report(const Dialect *dialect, WeirContext *context)
{
    if (dialect->gaps)
        return;
    g_autofree char *delimiter = g_strndup(dialect->delimiter.data, dialect->delimiter.size);
    weir_detected(context, "delimiter", strcmp(delimiter, "\t") ? delimiter : "tab");
    char quote[] = {(char)dialect->quote, '\0'}, escape[] = {(char)dialect->escape, '\0'};
    weir_detected(context, "quote", dialect->quote == NO_CHARACTER ? "none" : quote);
    if (dialect->escape != NO_CHARACTER)
        weir_detected(context, "escape", escape);
    if (dialect->trim)
        weir_detected(context, "trim", "true");
}
