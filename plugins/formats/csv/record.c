#include "record.h"

#include "gaps.h"

#include <string.h>

typedef struct {
    const Dialect *dialect;
    const uint8_t *data;
    size_t size;
    size_t at;
    Record record;
} Scanner;

static inline bool looks_at(const Scanner *scanner, size_t at, WeirText word)
{
    return scanner->size - at >= word.size && scanner->data[at] == (uint8_t)*word.data &&
           (word.size == 1 || !memcmp(scanner->data + at, word.data, word.size));
}

static inline bool at_line_end(const Scanner *scanner, size_t at)
{
    return at == scanner->size || is_line_end((char)scanner->data[at]);
}

static inline bool at_field_end(const Scanner *scanner, size_t at)
{
    return at_line_end(scanner, at) || looks_at(scanner, at, scanner->dialect->delimiter);
}

static inline size_t past_spaces(const Scanner *scanner, size_t at)
{
    while (at < scanner->size && scanner->data[at] == ' ')
        at++;
    return at;
}

/* An escape before any other byte is text, as in C:\data and \N. */
static bool is_escapable(const Dialect *dialect, uint8_t byte)
{
    return byte == dialect->quote || dialect->stops[byte];
}

static inline bool at_escape(const Scanner *scanner, size_t at)
{
    return scanner->data[at] == scanner->dialect->escape && at + 1 < scanner->size &&
           is_escapable(scanner->dialect, scanner->data[at + 1]);
}

static inline void count_line(Scanner *scanner, size_t at)
{
    uint8_t byte = scanner->data[at];
    scanner->record.lines += byte == '\r' || (byte == '\n' && scanner->data[at - 1] != '\r');
}

static inline void scan_bare(Scanner *scanner, Field *field)
{
    const bool *stops = scanner->dialect->stops;
    size_t at = scanner->at;
    for (;; at++) {
        while (at < scanner->size && !stops[scanner->data[at]])
            at++;
        if (at_field_end(scanner, at))
            break;
        if (at_escape(scanner, at)) {
            field->escaped = true;
            count_line(scanner, ++at);
            at += looks_at(scanner, at, (WeirText){"\r\n", 2});
        }
    }
    scanner->at = at;
    field->end = (uint32_t)at;
}

/* Returns where the closing quote is, or the end of the text. */
static size_t find_closing_quote(Scanner *scanner, Field *field)
{
    int quote = scanner->dialect->quote;
    for (size_t at = scanner->at + 1; at < scanner->size; at++) {
        if (scanner->data[at] == quote) {
            if (at + 1 == scanner->size || scanner->data[at + 1] != quote)
                return at;
            field->escaped = true;
            at++;
            continue;
        }
        if (at_escape(scanner, at)) {
            field->escaped = true;
            at++;
        }
        count_line(scanner, at);
    }
    return scanner->size;
}

static void scan_quoted(Scanner *scanner, Field *field)
{
    Record *record = &scanner->record;
    int64_t opening = record->lines;
    size_t closing = find_closing_quote(scanner, field);
    if (closing == scanner->size) {
        record->unclosed = true;
        record->opening = opening;
        scanner->at = closing;
        field->end = (uint32_t)closing;
        return;
    }
    scanner->at = closing + 1;
    if (!at_field_end(scanner, scanner->at))
        scanner->at = past_spaces(scanner, scanner->at);
    if (at_field_end(scanner, scanner->at)) {
        *field = (Field){field->start + 1, (uint32_t)closing, true, field->escaped};
        return;
    }
    /* Text follows the closing quote. If the field also ends in a quote or spans lines, a quote
     * has gone wrong, and may have swallowed other rows. */
    field->escaped = false;
    scan_bare(scanner, field);
    record->misquoted |=
        record->lines > opening || scanner->data[field->end - 1] == scanner->dialect->quote;
}

static void drop_trailing_spaces(const Scanner *scanner, Field *field)
{
    while (field->end > field->start && scanner->data[field->end - 1] == ' ')
        field->end--;
}

/* The search stops at each NUL, and so at the latest in the padding. */
static void skip_line(Scanner *scanner)
{
    while (!at_line_end(scanner, scanner->at)) {
        size_t step = strcspn((const char *)scanner->data + scanner->at, "\r\n");
        scanner->at = MIN(scanner->at + MAX(step, 1), scanner->size);
    }
}

/* Quotes count only if they enclose all of it, since it may be a command line. */
static void scan_rest_of_line(Scanner *scanner, Field *field)
{
    Scanner line = *scanner;
    skip_line(scanner);
    field->end = (uint32_t)scanner->at;
    drop_trailing_spaces(scanner, field);
    line.size = field->end;
    Field inner = {field->start + 1, field->end - 1, .quoted = true};
    if (field->end > field->start && line.data[line.at] == line.dialect->quote &&
        find_closing_quote(&line, &inner) == inner.end)
        *field = inner;
}

static inline Field scan_field(Scanner *scanner)
{
    const Dialect *dialect = scanner->dialect;
    if (dialect->trim || dialect->spaced)
        scanner->at = past_spaces(scanner, scanner->at);
    Field field = {.start = (uint32_t)scanner->at};
    if (scanner->record.count + 1 == dialect->last_field) {
        scan_rest_of_line(scanner, &field);
    } else if (scanner->at < scanner->size && scanner->data[scanner->at] == dialect->quote) {
        scan_quoted(scanner, &field);
    } else {
        scan_bare(scanner, &field);
        if (dialect->trim)
            drop_trailing_spaces(scanner, &field);
    }
    if (dialect->spaced)
        scanner->at = past_spaces(scanner, scanner->at);
    return field;
}

static inline void add_field(Scanner *scanner, Field field, WeirBuffer *fields)
{
    if (fields && scanner->record.count <= WEIR_MAX_COLUMNS) {
        if (fields->capacity - fields->size < sizeof field)
            weir_buffer_reserve(fields, sizeof field);
        ((Field *)fields->data)[scanner->record.count] = field;
        fields->size += sizeof field;
    }
    scanner->record.count++;
}

static void add_trimmed(Scanner *scanner, size_t start, size_t end, WeirBuffer *fields)
{
    Field field = {(uint32_t)start, (uint32_t)end};
    drop_trailing_spaces(scanner, &field);
    while (field.start < field.end && scanner->data[field.start] == ' ')
        field.start++;
    add_field(scanner, field, fields);
}

static void scan_fixed_fields(Scanner *scanner, WeirBuffer *fields)
{
    size_t start = scanner->at;
    skip_line(scanner);
    FixedLine line = {{(const char *)scanner->data + start, scanner->at - start}};
    if (gaps_line_is_rule(line.text))
        return;
    const GArray *gaps = scanner->dialect->gaps;
    size_t from = 0;
    bool blank = past_spaces(scanner, start) == scanner->at;
    for (size_t i = 0; fields && !blank && i < gaps->len; i++) {
        size_t cut = gaps_cut(&line, g_array_index(gaps, Gap, i));
        add_trimmed(scanner, start + from, start + cut, fields);
        from = cut;
    }
    if (!scanner->dialect->closed || blank || past_spaces(scanner, start + from) < scanner->at)
        add_trimmed(scanner, start + from, scanner->at, fields);
    scanner->record.misaligned = line.misaligned;
}

static void scan_fields(Scanner *scanner, WeirBuffer *fields)
{
    for (;;) {
        add_field(scanner, scan_field(scanner), fields);
        if (at_line_end(scanner, scanner->at))
            return;
        if (!scanner->dialect->spaced)
            scanner->at += scanner->dialect->delimiter.size;
    }
}

Record record_scan(const Dialect *dialect, WeirText text, size_t start, WeirBuffer *fields)
{
    Scanner scanner = {dialect, (const uint8_t *)text.data, text.size, start};
    if (fields)
        fields->size = 0;
    if (dialect->comment.size && looks_at(&scanner, start, dialect->comment))
        skip_line(&scanner);
    else if (dialect->gaps)
        scan_fixed_fields(&scanner, fields);
    else
        scan_fields(&scanner, fields);
    Record record = scanner.record;
    record.end = scanner.at;
    record.empty = record.end == start;
    if (record.end < text.size) {
        record.lines++;
        record.ended = text.data[record.end] == '\n' || record.end + 1 < text.size;
        record.end += 1 + looks_at(&scanner, record.end, (WeirText){"\r\n", 2});
    }
    return record;
}

bool record_is_blank(const Dialect *dialect, WeirText text, size_t start, const Record *record)
{
    for (size_t at = start; at < record->end; at++)
        if (text.data[at] != ' ' && !is_line_end(text.data[at]) &&
            !memchr(dialect->delimiter.data, text.data[at], dialect->delimiter.size))
            return false;
    return true;
}

size_t field_unescape(const Dialect *dialect, char *data, size_t size, bool quoted)
{
    int quote = quoted ? dialect->quote : NO_CHARACTER;
    size_t kept = 0;
    for (size_t at = 0; at < size; at++) {
        int byte = (uint8_t)data[at];
        if ((byte == quote || byte == dialect->escape) && at + 1 < size)
            at += is_escapable(dialect, (uint8_t)data[at + 1]);
        data[kept++] = data[at];
    }
    return kept;
}

void field_append_value(const Dialect *dialect, WeirText text, Field field, WeirBuffer *out)
{
    size_t size = field.end - field.start;
    char *value = weir_buffer_reserve(out, size + 1);
    memcpy(value, text.data + field.start, size);
    out->size += field.escaped ? field_unescape(dialect, value, size, field.quoted) : size;
}
