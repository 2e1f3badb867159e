#include "scan.h"

#include <weir/cpu.h>

enum { QUOTED_BEFORE = 60, QUOTED_AFTER = 30 };

const JsonScanner *json_scanner(void)
{
#ifdef __x86_64__
    if (weir_has_avx2())
        return &json_scanner_avx2;
#endif
    return &json_scanner_portable;
}

/* The UTF-16 unit of a \uXXXX escape, or -1. */
static int escaped_unit(const char *at)
{
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(at[i]))
            return -1;
        unit = unit << 4 | (at[i] <= '9' ? at[i] - '0' : (at[i] | 0x20) - 'a' + 10);
    }
    return unit;
}

const char *json_scan_escape(JsonScan *scan, const char *at)
{
    static const bool is_letter[256] = {
        ['"'] = 1, ['\\'] = 1, ['/'] = 1, ['b'] = 1, ['f'] = 1, ['n'] = 1, ['r'] = 1, ['t'] = 1};
    scan->needs |= JSON_ESCAPES;
    if (is_letter[(uint8_t)at[1]])
        return at + 2;
    int unit = escaped_unit(at);
    if (unit < 0)
        return json_scan_fail(scan, at, "expected an escape such as \\n, \\\\ or \\u00e9");
    if ((unit & 0xF800) != 0xD800)
        return at + 6;
    if (unit < 0xDC00 && (escaped_unit(at + 6) & ~0x3FF) == 0xDC00)
        return at + 12;
    return json_scan_fail(scan, at, "expected both halves of a surrogate pair");
}

const char *json_scan_non_finite(JsonScan *scan, const char *at)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strncmp(at, words[i], strlen(words[i])) == 0) {
            scan->needs |= JSON_NON_FINITE;
            return at + strlen(words[i]);
        }
    }
    return json_scan_fail(scan, at, "expected a value");
}

static bool is_blank(WeirText name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!g_ascii_isspace(name.data[i]))
            return false;
    return true;
}

CellKey *json_scan_key(JsonScan *scan, CellRows *rows, WeirText name, size_t position, bool *stable)
{
    if (rows->chunk && rows->chunk->unchecked_text && !weir_utf8_is_valid(name.data, name.size)) {
        json_scan_fail(scan, name.data, "expected a key in UTF-8 (--encoding names another)");
        return NULL;
    }
    if (cell_rows_too_wide(rows)) {
        json_scan_fail(scan, name.data, "expected at most " G_STRINGIFY(WEIR_MAX_COLUMNS) " keys");
        return NULL;
    }
    g_autofree char *plain = NULL;
    if (scan->needs & JSON_ESCAPES) {
        plain = g_malloc(name.size + WEIR_PADDING);
        size_t size = (size_t)weir_json_unescape(plain, name.data, name.size);
        /* A column's name cannot hold a NUL, so such a key keeps its escapes. */
        if (!memchr(plain, '\0', size))
            name = (WeirText){plain, size};
    }
    *stable = !is_blank(name);
    if (*stable)
        return cell_rows_key(rows, name);
    g_autofree char *numbered = g_strdup_printf("_c%zu", position);
    return cell_rows_key(rows, (WeirText){numbered, strlen(numbered)});
}

static const char *string_end(const char *at, const char *end)
{
    for (at++; at < end && *at != '\n'; at += *at == '\\' ? 2 : 1)
        if (*at == '"')
            return at + 1;
    return NULL;
}

const char *json_value_end(const char *at, const char *end)
{
    if (*at == '"')
        return string_end(at, end);
    if (*at == '{' || *at == '[') {
        const char *close = json_scanner()->search(&(JsonSearch){0}, at + 1, end);
        return close && *close != '\n' ? close + 1 : NULL;
    }
    for (at++; at < end; at++)
        if (strchr(" \t\r\n,\"[]{}", *at))
            return at;
    return NULL;
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* On one line, and with nothing that a terminal would obey. */
static void append_excerpt(GString *message, const char *at, const char *end)
{
    g_autofree char *valid = g_utf8_make_valid(at, end - at);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        if (json_is_space(*next) && json_is_space(next[1]))
            continue;
        g_string_append_unichar(message, json_is_space(*next)           ? ' '
                                         : g_unichar_iscntrl(character) ? 0xFFFD
                                                                        : character);
    }
}

/* The usual slips in JSON that was typed or pasted. */
static const char *likely_cause(const char *start, const char *stop)
{
    const char *before = stop;
    while (before > start && json_is_space(before[-1]))
        before--;
    if (before == start ? *stop == ']' : before[-1] == ',' && (*stop == ']' || *stop == '}'))
        return "; JSON allows no comma before a closing bracket";
    if (*stop == '/' || *stop == '#')
        return "; JSON has no comments";
    if (*stop == '\'')
        return "; JSON has no single quotes";
    return *stop == '`' ? "; remove the Markdown fence" : "";
}

char *json_scan_message(const JsonScan *scan, const char *start, const char *end)
{
    while (end > start && json_is_space(end[-1]))
        end--;
    const char *stop = MIN(scan->stop, end);
    const char *from = stop - MIN(stop - start, QUOTED_BEFORE);
    const char *to = stop + MIN(end - stop, QUOTED_AFTER);
    while (from < stop && continues_character(*from))
        from++;
    while (to > stop && to < end && continues_character(*to))
        to--;

    GString *message = g_string_new(NULL);
    g_string_printf(message, "invalid JSON: %s", scan->problem);
    if (from < stop) {
        g_string_append(message, from > start ? " after `..." : " after `");
        append_excerpt(message, from, stop);
        g_string_append_c(message, '`');
    }
    g_string_append(message, stop < to ? ", found `" : ", found nothing more");
    if (stop < to) {
        append_excerpt(message, stop, to);
        g_string_append(message, to < end ? "...`" : "`");
    }
    g_string_append(message, likely_cause(start, stop));
    return g_string_free(message, false);
}

bool json_scan_ran_out(const JsonScan *scan, const char *end)
{
    size_t left = (size_t)(end - scan->stop);
    return left < strlen("\\ud83d\\ude00") && !memchr(scan->stop, '\n', left);
}

/* In runs that a byte can count, which compilers turn into vector code. */
int64_t json_count_lines(const char *at, const char *end)
{
    enum { RUN = 192 };
    int64_t lines = 0;
    for (; end - at >= RUN; at += RUN) {
        uint8_t in_run = 0;
        for (size_t i = 0; i < RUN; i++)
            in_run += at[i] == '\n';
        lines += in_run;
    }
    for (; at < end; at++)
        lines += *at == '\n';
    return lines;
}
