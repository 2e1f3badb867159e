#include "markup.h"

#include <weir/autoptr.h>

enum { WINDOW = 128 << 10, LONGEST_TOKEN = 64 << 20, ESCAPE_SIZE = sizeof "_x0000_" - 1 };

typedef enum { TOKEN_TAG, TOKEN_OTHER, TOKEN_CUT_SHORT, TOKEN_MALFORMED } Token;

void markup_clear(Markup *markup)
{
    g_clear_pointer(&markup->part, part_close);
    weir_buffer_clear(&markup->window);
}

/* Keeps what is not consumed, and at least doubles it so that a long token costs linear time. */
static bool refill(Markup *markup, GError **error)
{
    WeirBuffer *window = &markup->window;
    window->size -= markup->at;
    if (markup->at)
        memmove(window->data, window->data + markup->at, window->size);
    markup->at = 0;
    if (window->size > LONGEST_TOKEN)
        return weir_fail(error, "a tag or text in the workbook is longer than 64 MiB");
    size_t goal = window->size + MAX(WINDOW, window->size);
    weir_buffer_reserve(window, goal - window->size + 1);
    while (window->size < goal && !markup->ended) {
        ptrdiff_t count =
            part_read(markup->part, window->data + window->size, goal - window->size, error);
        if (count < 0)
            return false;
        window->size += (size_t)count;
        markup->ended = !count;
    }
    window->data[window->size] = '\0';
    return true;
}

bool markup_open(Markup *markup, zip_t *package, const char *name, GError **error)
{
    markup_clear(markup);
    *markup = (Markup){.part = part_open(package, name, error)};
    if (!markup->part || !refill(markup, error))
        return false;
    if (memchr(markup->window.data, '\0', MIN(markup->window.size, 4)))
        return weir_fail(error, "%s is not in UTF-8; open the workbook and save it again", name);
    return true;
}

/* Appends the character of `&name;` and returns true, if it is one. */
static bool append_entity(WeirText name, WeirBuffer *out)
{
    static const char *const names[] = {"amp", "lt", "gt", "quot", "apos"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (text_is(name, names[i])) {
            weir_buffer_append(out, &"&<>\"'"[i], 1);
            return true;
        }
    }
    if (name.size < 2 || *name.data != '#')
        return false;
    bool hex = name.data[1] == 'x';
    char *end;
    uint64_t code = g_ascii_strtoull(name.data + 1 + hex, &end, hex ? 16 : 10);
    if (end != name.data + name.size || code > 0x10ffff)
        return false;
    out->size += (size_t)g_unichar_to_utf8((gunichar)code, weir_buffer_reserve(out, 6));
    return true;
}

static void append_text(WeirText text, WeirBuffer *out)
{
    const char *at = text.data, *end = at + text.size;
    for (;;) {
        char *start = weir_buffer_reserve(out, (size_t)(end - at) + 1), *next = start;
        while (at < end && *at != '&' && *at != '\r')
            *next++ = *at++;
        out->size += (size_t)(next - start);
        if (at == end)
            return;
        const char *semicolon = *at == '&' ? memchr(at, ';', MIN((size_t)(end - at), 16)) : NULL;
        if (semicolon && append_entity((WeirText){at + 1, (size_t)(semicolon - at - 1)}, out))
            at = semicolon;
        else if (*at == '&' || at[1] != '\n') /* XML reads CRLF and CR as LF */
            weir_buffer_append(out, *at == '&' ? "&" : "\n", 1);
        at++;
    }
}

static inline const char *past_spaces(const char *at)
{
    while (*at && (uint8_t)*at <= ' ')
        at++;
    return at;
}

static inline const char *read_name(const char *at, WeirText *name)
{
    static const bool stops[256] = {[0] = 1,   ['\t'] = 1, ['\n'] = 1, ['\r'] = 1, [' '] = 1,
                                    ['/'] = 1, [':'] = 1,  ['='] = 1,  ['>'] = 1};
    for (;; at++) {
        const char *start = at;
        while (!stops[(uint8_t)*at])
            at++;
        *name = (WeirText){start, (size_t)(at - start)};
        if (*at != ':')
            return at;
    }
}

/* Moves `*cursor` from a tag's name to its `>`, or to where it goes wrong. */
static inline bool read_tag(Markup *markup, const char **cursor)
{
    const char *at = past_spaces(read_name(*cursor, &markup->name));
    size_t count = 0;
    while (*at != '>' && *at != '/') {
        Attribute *attribute = &markup->attributes[count];
        *cursor = at = past_spaces(read_name(at, &attribute->name));
        if (*at != '=')
            return false;
        *cursor = at = past_spaces(at + 1);
        char quote = *at++;
        if (quote != '"' && quote != '\'')
            return false;
        const char *start = at;
        while (*at && *at != quote)
            at++;
        *cursor = at;
        if (!*at)
            return false;
        attribute->value = (WeirText){start, (size_t)(at - start)};
        count += count + 1 < MOST_ATTRIBUTES;
        at = past_spaces(at + 1);
    }
    markup->attribute_count = count;
    markup->empty = *at == '/';
    *cursor = at + markup->empty;
    return **cursor == '>';
}

/* Moves `*cursor` to the last byte of a comment, instruction or CDATA section. */
static Token read_other(const char **cursor, const char *end, WeirText *section)
{
    const char *at = *cursor;
    if (end - at < 9)
        return TOKEN_CUT_SHORT;
    bool is_section = !memcmp(at, "<![CDATA[", 9);
    const char *closer = at[1] == '?' ? "?>" : is_section ? "]]>" : "-->";
    if (at[1] == '!' && !is_section && at[2] != '-')
        return TOKEN_MALFORMED;
    const char *found = memmem(at, (size_t)(end - at), closer, strlen(closer));
    if (!found)
        return TOKEN_CUT_SHORT;
    if (is_section)
        *section = (WeirText){at + 9, (size_t)(found - at - 9)};
    *cursor = found + strlen(closer) - 1;
    return TOKEN_OTHER;
}

static inline Token read_token(Markup *markup, WeirBuffer *text)
{
    const char *start = markup->window.data + markup->at;
    const char *end = markup->window.data + markup->window.size;
    const char *open = *start == '<' ? start : memchr(start, '<', (size_t)(end - start)),
               *at = open;
    if (!open)
        return TOKEN_CUT_SHORT;
    WeirText section = {0};
    Token token = TOKEN_TAG;
    if (G_UNLIKELY(open[1] == '!' || open[1] == '?')) {
        token = read_other(&at, end, &section);
        if (token != TOKEN_OTHER)
            return token;
    } else {
        markup->closing = open[1] == '/';
        at += 1 + markup->closing;
        if (!read_tag(markup, &at))
            return at == end ? TOKEN_CUT_SHORT : TOKEN_MALFORMED;
    }
    if (text && open > start)
        append_text((WeirText){start, (size_t)(open - start)}, text);
    if (text && section.size)
        weir_buffer_append(text, section.data, section.size);
    markup->at += (size_t)(at + 1 - start);
    return token;
}

WeirStep markup_next(Markup *markup, WeirBuffer *text, GError **error)
{
    for (;;) {
        Token token = read_token(markup, text);
        if (G_LIKELY(token == TOKEN_TAG))
            return WEIR_MORE;
        if (token == TOKEN_MALFORMED) {
            weir_fail(error, "the workbook holds malformed XML, or a DTD");
            return WEIR_FAILED;
        }
        if (token == TOKEN_CUT_SHORT && markup->ended)
            return WEIR_DONE;
        if (token == TOKEN_CUT_SHORT && !refill(markup, error))
            return WEIR_FAILED;
    }
}

bool markup_next_inside(Markup *markup, WeirBuffer *text, GError **error)
{
    WeirStep step = markup_next(markup, text, error);
    if (step == WEIR_DONE)
        return weir_fail(error, "the workbook's XML is cut short");
    return step == WEIR_MORE;
}

bool markup_read_string(Markup *markup, WeirBuffer *out, GError **error)
{
    size_t start = out->size;
    bool phonetic = false; /* a reading aid, which is not part of the text */
    while (!markup_closes(markup, "si") && !markup_closes(markup, "is")) {
        if (text_is(markup->name, "rPh"))
            phonetic = !markup_closes(markup, "rPh");
        bool is_text = markup_opens(markup, "t") && !markup->empty && !phonetic;
        if (!markup_next_inside(markup, is_text ? out : NULL, error))
            return false;
        if (out->size - start > LONGEST_TOKEN)
            return weir_fail(error, "a text in the workbook is longer than 64 MiB");
    }
    markup_decode_characters(out, start);
    return true;
}

char *markup_attribute(const Markup *markup, const char *name)
{
    for (size_t i = 0; i < markup->attribute_count; i++) {
        if (!text_is(markup->attributes[i].name, name))
            continue;
        g_auto(WeirBuffer) value = {0};
        append_text(markup->attributes[i].value, &value);
        markup_decode_characters(&value, 0);
        return g_utf8_make_valid(value.data, (gssize)value.size);
    }
    return NULL;
}

int32_t markup_escaped_character(WeirText text)
{
    if (text.size < ESCAPE_SIZE || memcmp(text.data, "_x", 2) != 0 || text.data[6] != '_')
        return -1;
    int32_t code = 0;
    for (size_t i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(text.data[i]))
            return -1;
        code = code << 4 | g_ascii_xdigit_value(text.data[i]);
    }
    return code;
}

void markup_decode_characters(WeirBuffer *text, size_t start)
{
    if (text->size - start < ESCAPE_SIZE || !memchr(text->data + start, '_', text->size - start))
        return;
    size_t kept = start;
    for (size_t at = start; at < text->size;) {
        int32_t code = markup_escaped_character((WeirText){text->data + at, text->size - at});
        if (code < 0 || !g_unichar_validate((gunichar)code)) {
            text->data[kept++] = text->data[at++];
            continue;
        }
        kept += (size_t)g_unichar_to_utf8((gunichar)code, text->data + kept);
        at += ESCAPE_SIZE;
    }
    text->size = kept;
}
