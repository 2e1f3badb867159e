#include "gaps.h"

#include "record.h"

#include <string.h>

enum { MOST_TITLE_LINES = 20, SHORTEST_RULE = 3 };

/* What the lines have at one place. */
enum { IN_FIRST = 1 << 0, IN_OTHERS = 1 << 1 };

GArray *gaps_parse(const char *const *widths, bool *closed, GError **error)
{
    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(Gap));
    Gap gap = {0};
    *closed = *widths != NULL;
    for (; *widths; widths++) {
        uint64_t width;
        if (!strcmp(*widths, "*") && !widths[1]) {
            *closed = false;
            break;
        }
        if (!g_ascii_string_to_unsigned(*widths, 10, 1, WEIR_MAX_CELL_SIZE, &width, NULL)) {
            weir_fail(error, "--widths takes numbers from 1, and * as the last, not '%s'", *widths);
            return NULL;
        }
        gap.from = gap.to += width;
        g_array_append_val(gaps, gap);
    }
    return g_steal_pointer(&gaps);
}

char *gaps_spell(const GArray *gaps)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0, start = 0; i < gaps->len; i++) {
        size_t end = g_array_index(gaps, Gap, i).to;
        g_string_append_printf(text, "%zu,", end - start);
        start = end;
    }
    return g_string_free(g_string_append_c(text, '*'), false);
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static WeirText next_line(WeirText text, size_t *at)
{
    WeirText line = {text.data + *at, 0};
    while (*at + line.size < text.size && !is_line_end(line.data[line.size]))
        line.size++;
    *at += line.size + 1;
    *at += *at < text.size && text.data[*at - 1] == '\r' && text.data[*at] == '\n';
    return line;
}

/* Returns whether the line has anything in it. */
static bool mark_places(WeirText line, uint8_t mark, GArray *places)
{
    if (places->len < line.size)
        g_array_set_size(places, (unsigned)line.size);
    bool marked = false;
    for (size_t at = 0, place = 0; at < line.size; at++) {
        if (continues_character(line.data[at]))
            continue;
        if (line.data[at] != ' ') {
            g_array_index(places, uint8_t, place) |= mark;
            marked = true;
        }
        place++;
    }
    return marked;
}

static GArray *gaps_of_lines(WeirText text, size_t at, WeirText comment)
{
    g_autoptr(GArray) places = g_array_new(true, true, 1);
    size_t lines = 0;
    while (at < text.size) {
        WeirText line = next_line(text, &at);
        if (!comment.size || line.size < comment.size ||
            memcmp(line.data, comment.data, comment.size) != 0)
            lines += mark_places(line, lines ? IN_OTHERS : IN_FIRST, places);
    }
    GArray *gaps = g_array_new(false, false, sizeof(Gap));
    const uint8_t *marks = (const uint8_t *)places->data;
    Gap gap = {0};
    for (size_t place = 0; place < places->len; place++) {
        uint8_t seen = 0;
        for (gap.to = place; marks[place]; place++)
            seen |= marks[place];
        if (!seen)
            continue;
        /* One space before words that only the header has, or only the rows, is within a field. */
        if (gap.from && (gap.to - gap.from > 1 || seen == (IN_FIRST | IN_OTHERS) || lines == 1))
            g_array_append_val(gaps, gap);
        gap.from = place;
    }
    return gaps;
}

GArray *gaps_detect(WeirText text, WeirText comment, size_t *titles_size)
{
    GArray *best = gaps_of_lines(text, 0, comment);
    for (size_t at = 0, lines = 0; at < text.size && lines < MOST_TITLE_LINES; lines++) {
        WeirText line = next_line(text, &at);
        /* A few last lines have gaps by chance. */
        if (line.size || at >= text.size / 2)
            continue;
        GArray *gaps = gaps_of_lines(text, at, comment);
        bool better = gaps->len > best->len;
        g_array_unref(better ? best : gaps);
        if (better) {
            best = gaps;
            *titles_size = at;
        }
    }
    return best;
}

/* How many of the next eight bytes are ASCII before one that is not. */
static inline size_t ascii_run(const char *data)
{
    uint64_t word;
    memcpy(&word, data, sizeof word);
    uint64_t high = GUINT64_FROM_LE(word) & UINT64_C(0x8080808080808080);
    return high ? (size_t)__builtin_ctzll(high) / 8 : sizeof word;
}

static inline size_t advance(FixedLine *line, size_t character)
{
    const char *data = line->text.data;
    size_t at = line->at, left = character - line->character;
    while (left && at < line->text.size) {
        size_t run = ascii_run(data + at), step = CLAMP(run, 1, left);
        at += step;
        left -= step;
        while (!run && continues_character(data[at]))
            at++;
    }
    line->character = character;
    return line->at = MIN(at, line->text.size);
}

size_t gaps_cut(FixedLine *line, Gap gap)
{
    size_t from = advance(line, gap.from), to = advance(line, gap.to);
    if (from == to || to == line->text.size)
        return to;
    const char *data = line->text.data;
    size_t cut = to, longest = 0;
    for (size_t at = from, run = 0; at < to; at++) {
        run = data[at] == ' ' ? run + 1 : 0;
        if (run && run >= longest) {
            longest = run;
            cut = at;
        }
    }
    /* A lone space between words that reach both sides may lie within one overlong value. */
    line->misaligned |= !longest || (longest == 1 && data[from] != ' ' && data[to - 1] != ' ');
    return cut;
}

bool gaps_line_is_rule(WeirText line)
{
    size_t strokes = 0;
    for (size_t at = 0; at < line.size; at++) {
        char c = line.data[at];
        if (c != '-' && c != '=' && c != ' ' && c != '+')
            return false;
        strokes += at && c != ' ' && c == line.data[at - 1];
    }
    return strokes >= SHORTEST_RULE;
}
