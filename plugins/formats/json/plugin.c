#include "formats.h"
#include "jsonrows/lines.h"
#include "jsonrows/scan.h"

/* A bracket is not enough: CSV headers and log lines may start with one too. */
static int probe_json(WeirText head)
{
    g_autoptr(GString) text = g_string_sized_new(head.size + WEIR_PADDING);
    g_string_append_len(text, head.data, (gssize)head.size);
    const char *end = text->str + text->len;
    const char *first = json_skip_space_until(text->str, end);
    if (*first != '{' && *first != '[')
        return 0;
    JsonScan scan = {0};
    const char *after = json_scanner()->value(&scan, first);
    if (after ? json_lines_can_end(after, end) || *after == '[' : json_scan_ran_out(&scan, end))
        return 90;
    /* A broken document gets a better message here than from any other format. */
    const char *inside = first + strspn(first, "[ \t\r\n");
    return *inside == '{' && *json_skip_space_until(inside + 1, end) == '"' ? 70 : 0;
}

static int probe_json_lines(WeirText head)
{
    int score = probe_json(head);
    return score && json_detect_layout(head, false, false) == JSON_LINES ? score + 1 : 0;
}

static const WeirPlugin json = {
    .size = sizeof(WeirPlugin),
    .name = "json",
    .summary = "JSON documents; written as one array of objects",
    .suffixes = "json|geojson",
    .media_types = "application/json|text/json|application/geo+json",
    .probe = probe_json,
    .reader = &json_reader,
    .writer = &json_array_writer,
};

static const WeirPlugin json_lines = {
    .size = sizeof(WeirPlugin),
    .name = "jsonl",
    .aliases = "ndjson|jsonlines",
    .summary = "JSON Lines: an object on each line",
    .suffixes = "jsonl|ndjson|jsonlines|ldjson",
    .media_types = "application/x-ndjson|application/ndjson|application/jsonl|"
                   "application/x-jsonlines|application/jsonlines",
    .probe = probe_json_lines,
    .reader = &json_reader,
    .writer = &json_lines_writer,
};

WEIR_MODULE(&json, &json_lines)
