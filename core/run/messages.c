#include "run/messages.h"

#include "run/url.h"
#include <jansson.h>
#include <stdio.h>
#include <string.h>

/* Masking anything shorter would garble messages, and so give the secret away. */
enum { SHORTEST_MASKED = 3 };

static GMutex secrets_mutex, output_mutex;
static GPtrArray *secrets; /* longest first, so that no secret's tail survives a shorter one */
static Level most_shown = LEVEL_WARNING;
static bool json_lines, status_shown;

void secret_hide(const char *secret)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&secrets_mutex);
    if (!secrets)
        secrets = g_ptr_array_new();
    if (!secret || strlen(secret) < SHORTEST_MASKED ||
        g_ptr_array_find_with_equal_func(secrets, secret, g_str_equal, NULL))
        return;
    guint place = 0;
    while (place < secrets->len && strlen(secrets->pdata[place]) > strlen(secret))
        place++;
    g_ptr_array_insert(secrets, (int)place, g_strdup(secret));
}

static void hide_both_spellings(WeirText secret, const char *name G_GNUC_UNUSED,
                                void *data G_GNUC_UNUSED)
{
    g_autofree char *written = g_strndup(secret.data, secret.size);
    g_autofree char *decoded = g_uri_unescape_string(written, NULL);
    secret_hide(written);
    secret_hide(decoded);
}

/* A mistyped URL or a libpq connection string comes back in the error that refuses it. */
static void hide_in_near_url(const char *text)
{
    if (!strchr(text, '@') && !strstr(text, "password="))
        return;
    g_autoptr(GRegex) pattern =
        g_regex_new("(?|^[\\w+]*:?/*[^:@/\\s]+:(?!/)([^@\\s]+)@|\\bpassword='?([^\\s'&;]+))",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(pattern, text, 0, &match);
    g_autofree char *secret = g_match_info_matches(match) ? g_match_info_fetch(match, 1) : NULL;
    secret_hide(secret);
}

void secret_hide_in_url(const char *url)
{
    url_walk_secrets(url, hide_both_spellings, NULL);
    hide_in_near_url(url);
}

char *message_clean(const char *text)
{
    g_autoptr(GString) clean = g_string_new(text);
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&secrets_mutex);
    for (size_t i = 0; secrets && i < secrets->len; i++)
        g_string_replace(clean, secrets->pdata[i], SECRET_MASK, 0);
    return g_utf8_make_valid(clean->str, -1);
}

void messages_show_up_to(Level most)
{
    most_shown = most;
}

void messages_use_json(void)
{
    json_lines = true;
}

bool messages_show(Level level)
{
    return level <= most_shown;
}

char *message_printable(const char *text)
{
    GString *line = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_iscntrl(character) && character != '\n' && character != '\t')
            g_string_append_printf(line, "\\x%02x", character);
        else
            g_string_append_unichar(line, character);
    }
    return g_string_free(line, FALSE);
}

static char *json_line(Level level, const char *text)
{
    static const char *const names[] = {"error", "warning", "info", "debug"};
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    json_auto_t *entry =
        json_pack("{s:s, s:s, s:s}", "time", time, "level", names[level], "message", text);
    return json_dumps(entry, JSON_COMPACT);
}

void say(Level level, const char *format, ...)
{
    if (!messages_show(level))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *clean = message_clean(text);
    g_autofree char *line = json_lines ? json_line(level, clean) : message_printable(clean);
    const char *label = json_lines ? "" : level == LEVEL_WARNING ? "weir: warning: " : "weir: ";
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&output_mutex);
    fprintf(stderr, "%s%s%s\n", status_shown ? "\r\033[K" : "", label, line);
    status_shown = false;
}

void say_status(const char *text)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&output_mutex);
    if (text || status_shown)
        fprintf(stderr, "\r%s\033[K", text ? text : "");
    status_shown = text != NULL;
}
