#include "field.h"
#include "json_scan.h"

#include <weir/autoptr.h>

static int32_t read_hex_escape(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = g_ascii_xdigit_value(at[i]);
        if (digit < 0)
            return -1;
        unit = unit << 4 | digit;
    }
    return unit;
}

/* Steps over the escape at `*at`, and returns its character or -1. */
static int32_t read_escape(const char **at, const char *end)
{
    static const char meanings[256] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
    };
    if (end - *at >= 2 && meanings[(unsigned char)(*at)[1]]) {
        *at += 2;
        return meanings[(unsigned char)(*at)[-1]];
    }
    int32_t high = read_hex_escape(*at, end);
    if (high < 0 || (high >= 0xDC00 && high <= 0xDFFF))
        return -1;
    *at += 6;
    if (high < 0xD800 || high > 0xDFFF)
        return high;
    int32_t low = read_hex_escape(*at, end);
    if (low < 0xDC00 || low > 0xDFFF)
        return -1;
    *at += 6;
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

ptrdiff_t weir_json_unescape(char *out, const char *inside, size_t size)
{
    char *to = out;
    for (const char *at = inside, *end = inside + size; at < end;) {
        const char *escape = memchr(at, '\\', (size_t)(end - at));
        size_t plain = (size_t)((escape ? escape : end) - at);
        memmove(to, at, plain);
        to += plain;
        at += plain;
        if (!escape)
            break;
        int32_t character = read_escape(&at, end);
        if (character < 0)
            return -1;
        if (character < 0x80)
            *to++ = (char)character;
        else
            to += g_unichar_to_utf8((gunichar)character, to);
    }
    return to - out;
}

/* Checks JSON text while copying its tokens. */
typedef struct {
    const char *at;
    const char *end;
    char *out;
} Compactor;

/* The next byte that is not white space, or NUL at the end. */
static char peek(Compactor *self)
{
    for (; self->at < self->end; self->at++) {
        char byte = *self->at;
        if (byte != ' ' && byte != '\n' && byte != '\t' && byte != '\r')
            return byte;
    }
    return '\0';
}

static bool copy_up_to(Compactor *self, const char *stop)
{
    self->out = mempcpy(self->out, self->at, (size_t)(stop - self->at));
    self->at = stop;
    return true;
}

static bool copy_mark(Compactor *self, char mark)
{
    if (peek(self) != mark)
        return false;
    *self->out++ = *self->at++;
    return true;
}

static bool copy_word(Compactor *self, const char *word)
{
    size_t size = strlen(word);
    return (size_t)(self->end - self->at) >= size && memcmp(self->at, word, size) == 0 &&
           copy_up_to(self, self->at + size);
}

static bool copy_string(Compactor *self)
{
    if (peek(self) != '"')
        return false;
    for (const char *at = self->at + 1;;) {
        at = json_find_special(at, self->end);
        if (at < self->end && *at == '"')
            return copy_up_to(self, at + 1);
        if (at == self->end || *at != '\\' || read_escape(&at, self->end) < 0)
            return false;
    }
}

static bool skip_digits(const char **at, const char *end)
{
    const char *first = *at;
    while (*at < end && g_ascii_isdigit(**at))
        ++*at;
    return *at > first;
}

static bool skip_one_of(const char **at, const char *end, char one, char other)
{
    bool found = *at < end && (**at == one || **at == other);
    *at += found;
    return found;
}

static bool copy_number(Compactor *self)
{
    const char *at = self->at, *end = self->end;
    skip_one_of(&at, end, '-', '-');
    if (!skip_one_of(&at, end, '0', '0') && !skip_digits(&at, end))
        return false;
    if (skip_one_of(&at, end, '.', '.') && !skip_digits(&at, end))
        return false;
    if (skip_one_of(&at, end, 'e', 'E')) {
        skip_one_of(&at, end, '+', '-');
        if (!skip_digits(&at, end))
            return false;
    }
    return copy_up_to(self, at);
}

static bool copy_value(Compactor *self, int depth);

static bool copy_container(Compactor *self, char open, char close, int depth)
{
    if (depth >= WEIR_MAX_NESTING || !copy_mark(self, open))
        return false;
    if (copy_mark(self, close))
        return true;
    do {
        if (open == '{' && !(copy_string(self) && copy_mark(self, ':')))
            return false;
        if (!copy_value(self, depth + 1))
            return false;
    } while (copy_mark(self, ','));
    return copy_mark(self, close);
}

static bool copy_value(Compactor *self, int depth)
{
    switch (peek(self)) {
    case '{':
        return copy_container(self, '{', '}', depth);
    case '[':
        return copy_container(self, '[', ']', depth);
    case '"':
        return copy_string(self);
    case 't':
        return copy_word(self, "true");
    case 'f':
        return copy_word(self, "false");
    case 'n':
        return copy_word(self, "null");
    default:
        return copy_number(self);
    }
}

bool weir_json_append_compact(WeirBuffer *out, WeirText json)
{
    if (!json.size || !weir_utf8_is_valid(json.data, json.size))
        return false;
    Compactor self = {json.data, json.data + json.size, weir_buffer_reserve(out, json.size)};
    if (!copy_value(&self, 0) || peek(&self) || self.at != self.end)
        return false;
    out->size = (size_t)(self.out - out->data);
    return true;
}

WeirCellKind weir_json_kind(WeirText value)
{
    switch (value.size ? *value.data : 'n') {
    case 'n':
        return WEIR_CELL_NULL;
    case '"':
        return WEIR_CELL_STRING;
    case 't':
    case 'f':
        return WEIR_CELL_BOOL;
    case '[':
    case '{':
        return WEIR_CELL_NESTED;
    default:
        return WEIR_CELL_NUMBER;
    }
}

/* `rest` starts at the bracket or comma before a value, and ends with the closing bracket. */
bool weir_json_next(WeirText *rest, WeirText *key, WeirText *value)
{
    if (rest->size <= 2)
        return false;
    const char *at = rest->data + 1, *end = rest->data + rest->size, *first = at;
    bool in_object = end[-1] == '}';
    if (in_object)
        at = json_skip_string(at, end - 1) + 1;
    if (key)
        *key = (WeirText){first, in_object ? (size_t)(at - 1 - first) : 0};
    const char *stop = json_skip_value(at, end);
    *value = (WeirText){at, (size_t)(stop - at)};
    *rest = (WeirText){stop, (size_t)(end - stop)};
    return true;
}

WeirText weir_json_string(WeirText value, WeirBuffer *scratch)
{
    WeirText inside = {value.data + 1, value.size - 2};
    if (!memchr(inside.data, '\\', inside.size))
        return inside;
    scratch->size = 0;
    char *text = weir_buffer_reserve(scratch, inside.size);
    ptrdiff_t size = weir_json_unescape(text, inside.data, inside.size);
    if (size < 0)
        return inside;
    scratch->size = (size_t)size;
    return (WeirText){text, scratch->size};
}

static bool append_from_string(WeirColumn *column, const WeirField *field, WeirText value)
{
    g_auto(WeirBuffer) scratch = {0};
    WeirText text = weir_json_string(value, &scratch);
    if (field->type == WEIR_TEXT) {
        weir_column_append(column, text.data, text.size);
        return true;
    }
    bool is_word = text.size && g_ascii_isalpha(text.data[text.size - 1]);
    return (field->type >= WEIR_DATE || (type_is_float(field->type) && is_word)) &&
           weir_column_append_parsed(column, field, text);
}

bool weir_column_append_json(WeirColumn *column, const WeirField *field, WeirText value)
{
    WeirCellKind kind = weir_json_kind(value);
    if (kind == WEIR_CELL_NULL) {
        weir_column_append_null(column);
        return true;
    }
    if (field->type == WEIR_JSON) {
        weir_column_append(column, value.data, value.size);
        return true;
    }
    if (kind == WEIR_CELL_STRING)
        return append_from_string(column, field, value);
    bool same_kind = kind == WEIR_CELL_BOOL
                         ? field->type == WEIR_BOOL
                         : kind == WEIR_CELL_NUMBER && type_is_number(field->type);
    return same_kind && weir_column_append_parsed(column, field, value);
}
