#include "pipeline/variables.h"

#include "run/messages.h"
#include "run/url.h"
#include <string.h>
#include <weir/base.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

static GDateTime *start_time(void)
{
    static GDateTime *start;
    if (!start)
        start = g_date_time_new_now_utc();
    return start;
}

const char *run_id(void)
{
    static char *id;
    if (!id) {
        g_autofree char *time = g_date_time_format(start_time(), "%Y%m%dT%H%M%S%f");
        id = g_strdup_printf("%.18s-%08x", time, g_random_int());
    }
    return id;
}

bool variable_is_built_in(const char *name)
{
    return word_list_has("today|now|run_id", name);
}

bool variables_add_built_in(Variables *variables, const char *timezone, GError **error)
{
    g_autoptr(GTimeZone) zone =
        timezone ? g_time_zone_new_identifier(timezone) : g_time_zone_new_utc();
    if (!zone)
        return weir_fail(error, "unknown timezone '%s'; use a name such as Europe/Paris", timezone);
    g_autoptr(GDateTime) now = variables->timeless ? g_date_time_new_from_unix_utc(0)
                                                   : g_date_time_to_timezone(start_time(), zone);
    g_autofree char *today = g_date_time_format(now, "%F");
    g_autofree char *instant =
        g_date_time_format(now, g_date_time_get_utc_offset(now) ? "%FT%T%:z" : "%FT%TZ");
    settings_add(variables->own, "today", today, 0);
    settings_add(variables->own, "now", instant, 0);
    settings_add(variables->own, "run_id", variables->timeless ? "0" : run_id(), 0);
    return true;
}

static const char *look_up(const Variables *variables, const char *written)
{
    g_autofree char *name = g_strdelimit(g_strdup(written), "-", '_');
    const char *value = variables->given ? settings_get(variables->given, name) : NULL;
    value = value ? value : variables->own ? settings_get(variables->own, name) : NULL;
    value = value || variables->without_environment ? value : g_getenv(written);
    if (name_suggests_secret(name))
        secret_hide(value);
    return value;
}

static char *read_secret(const Variables *variables, const char *path, GError **error)
{
    g_autofree char *whole = g_canonicalize_filename(path, variables->folder);
    char *secret;
    size_t size;
    if (!g_file_get_contents(whole, &secret, &size, error))
        return NULL;
    while (size && (secret[size - 1] == '\n' || secret[size - 1] == '\r'))
        secret[--size] = '\0';
    secret_hide(secret);
    return secret;
}

static char *value_of(const Variables *variables, char *reference, GError **error)
{
    if (g_str_has_prefix(reference, "file:") && reference[strlen("file:")] != '-')
        return read_secret(variables, reference + strlen("file:"), error);
    char *fallback = strstr(reference, ":-");
    if (fallback)
        *fallback = '\0';
    const char *value = look_up(variables, reference);
    if (fallback && (!value || !*value))
        return variables_expand(variables, fallback + 2, PLAIN_TEXT, error);
    if (!value)
        weir_fail(error, "the variable %s is not set; give --var %s=VALUE, or export it", reference,
                  reference);
    return g_strdup(value);
}

/* The quote that is open at the end of the text, '-' or '/' in an SQL comment, or 0. */
static char open_quote(const char *text, TextKind kind)
{
    char open = 0;
    for (const char *at = text; *at; at++) {
        if (kind == SHELL_TEXT && *at == '\\' && open != '\'' && at[1])
            at++;
        else if (!open && strchr(kind == SQL_TEXT ? "'\"`" : "'\"", *at))
            open = *at;
        else if (!open && kind == SQL_TEXT &&
                 (g_str_has_prefix(at, "--") || g_str_has_prefix(at, "/*")))
            open = *at++;
        else if (open == '-'   ? *at == '\n'
                 : open == '/' ? at[-1] == '*' && *at == '/'
                               : *at == open)
            open = 0;
    }
    return open;
}

static bool append_to_sql(GString *out, const char *value, GError **error)
{
    char quote = open_quote(out->str, SQL_TEXT);
    bool quoted = quote && quote != '-' && quote != '/';
    const char *digits = value + (*value == '-' && !g_str_has_suffix(out->str, "-"));
    /* Databases differ on what a backslash in quotes means. */
    if (quoted ? strchr(value, '\\') != NULL : digits[strspn(digits, NAME_CHARACTERS ".")] != '\0')
        return weir_fail(error,
                         "the value '%s' cannot safely be written into SQL; name the variable "
                         "as :name, which binds it",
                         value);
    for (const char *at = value; *at; at++) {
        if (quoted && *at == quote)
            g_string_append_c(out, quote);
        g_string_append_c(out, *at);
    }
    return true;
}

static bool append_value(GString *out, const char *value, TextKind kind, GError **error)
{
    if (kind == SQL_TEXT)
        return append_to_sql(out, value, error);
    if (kind == PLAIN_TEXT) {
        g_string_append(out, value);
        return true;
    }
    char quote[2] = {open_quote(out->str, SHELL_TEXT)};
    g_autofree char *quoted = g_shell_quote(value);
    g_string_append_printf(out, "%s%s%s", quote, quoted, quote);
    return true;
}

/* A default may hold variables of its own. */
static const char *closing_brace(const char *reference)
{
    size_t depth = 0;
    for (const char *at = reference; *at; at++) {
        depth += g_str_has_prefix(at, "${");
        if (*at == '}' && --depth == 0)
            return at;
    }
    return NULL;
}

/* In "scheme://user:${NAME}@", the value is a password whatever its name, and a slash or at sign in
 * it must not end it. Percent signs stay, since it may have been escaped already. */
static char *as_password(const char *before, const char *value, const char *after)
{
    if (*after != '@' || !g_regex_match_simple("://[^/?@:]*:$", before, G_REGEX_DOLLAR_ENDONLY, 0))
        return g_strdup(value);
    secret_hide(value);
    return g_uri_escape_string(value, "%", FALSE);
}

static void note_parameter(const Variables *variables, const char *name, const char *value)
{
    if (variables->parameters && value && !settings_get(variables->parameters, name))
        settings_add(variables->parameters, name, value, 0);
}

void variables_note_parameters(const Variables *variables, const char *sql)
{
    for (const char *at = sql; (at = strchr(at, ':')); at++) {
        g_autofree char *name = g_strndup(at + 1, strspn(at + 1, NAME_CHARACTERS));
        if (*name && (at == sql || at[-1] != ':'))
            note_parameter(variables, name, look_up(variables, name));
    }
}

char *variables_expand(const Variables *variables, const char *text, TextKind kind, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = text; *at;) {
        if (g_str_has_prefix(at, "$${") || !g_str_has_prefix(at, "${")) {
            g_string_append_c(out, *at);
            at += g_str_has_prefix(at, "$${") ? 2 : 1;
            continue;
        }
        const char *end = closing_brace(at);
        if (!end) {
            weir_fail(error, "a ${ is not closed; write $${ for those two characters");
            return NULL;
        }
        g_autofree char *reference = g_strndup(at + 2, (size_t)(end - at - 2));
        g_autofree char *value = value_of(variables, reference, error);
        g_autofree char *placed = value ? as_password(out->str, value, end + 1) : NULL;
        if (!placed || !append_value(out, placed, kind, error))
            return NULL;
        /* Written into SQL, it picks rows as a bound one does, so a checkpoint depends on it. */
        if (kind == SQL_TEXT && !g_str_has_prefix(reference, "file:"))
            note_parameter(variables, reference, value);
        at = end + 1;
    }
    secret_hide_in_url(out->str);
    if (kind == SQL_TEXT)
        variables_note_parameters(variables, text);
    return g_string_free(g_steal_pointer(&out), FALSE);
}

TextKind text_kind_of_option(const char *key)
{
    return word_list_has("query|sql|before|after|replace_where", key) ? SQL_TEXT : PLAIN_TEXT;
}

char *text_substitute(const char *text, const char *mark, const char *value, TextKind kind,
                      GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at; (at = strstr(text, mark)); text = at + strlen(mark))
        if (!append_value(g_string_append_len(out, text, at - text), value, kind, error))
            return NULL;
    return g_strconcat(out->str, text, NULL);
}
