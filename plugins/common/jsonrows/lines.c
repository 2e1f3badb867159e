#include "lines.h"

#include "scan.h"
#include "walker.h"

/* Text that goes on for so long with no sure end of a record is not valid; cut it anywhere. */
enum { LONGEST_DOUBT = 4 << 20 };

static const char *line_end(const char *at, const char *end)
{
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline : end;
}

/* Inside a document, a comma or a colon always stands between two values, and no string spans
 * lines. So a line break between the end of one value and the start of another ends a document.
 * `next` is the first byte of a line that is not white space. */
static bool surely_starts_document(const char *start, const char *next)
{
    const char *before = next;
    while (before > start && json_is_space(before[-1]))
        before--;
    if (before == start)
        return true;
    char last = before[-1], first = *next;
    return last != ',' && last != ':' && last != '{' && last != '[' && first != ',' &&
           first != ':' && first != '}' && first != ']';
}

/* The lines of a pretty-printed document are indented, apart from its first and last. */
static bool looks_like_start(const char *next)
{
    return next[-1] == '\n' && *next != '}' && *next != ']';
}

const char *json_lines_record_end(const char *at, const char *end)
{
    for (const char *start = at;;) {
        const char *newline = line_end(at, end);
        at = json_skip_space_until(newline, end);
        if (at == end || looks_like_start(at) || surely_starts_document(start, at))
            return newline;
    }
}

bool json_lines_can_end(const char *at, const char *end)
{
    while (*at == ' ' || *at == '\r' || *at == '\t')
        at++;
    return *at == '\n' || *at == '{' || at == end;
}

/* A pipe's last line is passed on at once, without waiting to see how the next one starts. */
static bool is_finished_line(const char *record, const char *end)
{
    const char *after = end[-1] == '\n' ? json_value_end(record, end) : NULL;
    return after && json_skip_space_until(after, end) == end;
}

WeirCut json_lines_cut(G_GNUC_UNUSED void *unused, WeirText text, bool last)
{
    const char *start = text.data, *end = start + text.size, *record = NULL;
    WeirCut sure = {0}, likely = {0}, all = {.size = text.size};
    for (const char *line = start, *at = start; at < end;) {
        if (json_is_space(*at)) {
            if (*at++ == '\n') {
                all.lines++;
                line = at;
            }
            continue;
        }
        bool is_sure = surely_starts_document(start, at);
        if (is_sure || looks_like_start(at)) {
            likely = (WeirCut){(size_t)(line - start), all.lines, all.rows++};
            if (is_sure) {
                sure = likely;
                record = at;
            }
        }
        at = line_end(at, end);
    }
    if (last || !record || is_finished_line(record, end))
        return all;
    return sure.size || text.size < LONGEST_DOUBT ? sure : likely;
}

static bool opens_more_lines(const char *line, const char *end)
{
    end = line_end(line, end);
    while (json_is_space(end[-1]))
        end--;
    return end[-1] == '{' || end[-1] == '[' || (*line == '[' && end[-1] == ',');
}

JsonLayout json_detect_layout(WeirText head, bool whole, bool has_row_path)
{
    g_auto(WeirBuffer) text = {0};
    weir_buffer_append(&text, head.data, head.size);
    const char *end = weir_buffer_string(&text) + text.size;
    const char *first = json_skip_space_until(text.data, end), *newline = line_end(first, end);
    if (first == end)
        return whole ? JSON_LINES : JSON_UNSETTLED;
    const char *element = json_skip_space_until(first + 1, end);
    if (*first == '[' && (*element == '{' || *element == ']'))
        return JSON_DOCUMENTS;
    if (newline == end && !whole)
        return JSON_UNSETTLED;
    if (opens_more_lines(first, end))
        return JSON_DOCUMENTS;

    JsonScan scan = {0};
    const char *after = json_scanner()->value(&scan, first);
    if (!after && !whole && json_scan_ran_out(&scan, end))
        return JSON_UNSETTLED;
    if (!after) {
        const char *second = json_skip_space_until(newline, end);
        bool precedes_document = second < end && *second == '[' && opens_more_lines(second, end);
        return precedes_document ? JSON_DOCUMENTS : JSON_LINES;
    }
    const char *next = json_skip_space_until(after, end);
    if (scan.lines || (next < newline && (*next == '{' || *next == '[')))
        return JSON_DOCUMENTS;
    if (next < end || has_row_path || (*first != '[' && !json_wrapped_list(first, end)))
        return JSON_LINES;
    return whole ? JSON_DOCUMENTS : JSON_UNSETTLED;
}
