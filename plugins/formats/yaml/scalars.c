#include "scalars.h"

typedef struct {
    const char *yaml;
    const char *json;
} Word;

static const Word words[] = {
    {"", "null"},           {"~", "null"},          {"null", "null"},       {"Null", "null"},
    {"NULL", "null"},       {"true", "true"},       {"True", "true"},       {"TRUE", "true"},
    {"false", "false"},     {"False", "false"},     {"FALSE", "false"},     {".nan", "NaN"},
    {".NaN", "NaN"},        {".NAN", "NaN"},        {".inf", "Infinity"},   {".Inf", "Infinity"},
    {".INF", "Infinity"},   {"+.inf", "Infinity"},  {"+.Inf", "Infinity"},  {"+.INF", "Infinity"},
    {"-.inf", "-Infinity"}, {"-.Inf", "-Infinity"}, {"-.INF", "-Infinity"},
};

static const char *word_as_json(WeirText plain)
{
    if (plain.size > strlen("false") || (plain.size && !strchr("~nNtTfF.+-", *plain.data)))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strlen(words[i].yaml) == plain.size && !memcmp(words[i].yaml, plain.data, plain.size))
            return words[i].json;
    return NULL;
}

static WeirText take_digits(const char **at, const char *end)
{
    const char *start = *at;
    while (*at < end && g_ascii_isdigit(**at))
        ++*at;
    return (WeirText){start, (size_t)(*at - start)};
}

static bool take_any(const char **at, const char *end, char one, char other)
{
    bool found = *at < end && (**at == one || **at == other);
    *at += found;
    return found;
}

static void append_digits_or_zero(WeirBuffer *out, WeirText digits)
{
    weir_buffer_append(out, digits.size ? digits.data : "0", MAX(digits.size, 1));
}

static bool append_number_as_json(WeirBuffer *out, WeirText plain)
{
    const char *at = plain.data, *end = at + plain.size;
    bool is_signed = take_any(&at, end, '-', '+'), has_plus = is_signed && *plain.data == '+';
    WeirText whole = take_digits(&at, end);
    bool has_point = take_any(&at, end, '.', '.');
    WeirText fraction = take_digits(&at, end);
    const char *exponent = at;
    if (take_any(&at, end, 'e', 'E')) {
        bool is_sure = take_any(&at, end, '-', '+') || has_point;
        if (!take_digits(&at, end).size || !is_sure)
            return false;
    }
    if (at != end || !(whole.size + fraction.size) || (whole.size > 1 && *whole.data == '0') ||
        (has_plus && !has_point))
        return false;
    weir_buffer_append(out, "-", is_signed && !has_plus);
    append_digits_or_zero(out, whole);
    if (has_point) {
        weir_buffer_append_string(out, ".");
        append_digits_or_zero(out, fraction);
    }
    weir_buffer_append(out, exponent, (size_t)(end - exponent));
    return true;
}

void scalar_append_as_json(WeirBuffer *out, WeirText plain)
{
    const char *word = word_as_json(plain);
    if (word)
        weir_buffer_append_string(out, word);
    else if (!append_number_as_json(out, plain))
        weir_json_append_string(out, plain.data, plain.size);
}

bool scalar_is_numeric_code(WeirText text)
{
    const char *at = text.data, *end = at + text.size;
    return take_any(&at, end, '0', '+') && take_digits(&at, end).size && at == end;
}

static bool is_reserved_word(WeirText text)
{
    static const char *const reserved[] = {"y",   "n",    "yes",   "no",  "on",
                                           "off", "true", "false", "null"};
    for (size_t i = 0; text.size <= strlen("false") && i < G_N_ELEMENTS(reserved); i++)
        if (strlen(reserved[i]) == text.size &&
            g_ascii_strncasecmp(reserved[i], text.data, text.size) == 0)
            return true;
    return false;
}

/* Not printable, or a line break in YAML 1.1. */
static bool needs_escape(gunichar character)
{
    return character < ' ' || (character >= 0x7F && character <= 0x9F) || character == 0x2028 ||
           character == 0x2029 || character == 0xFEFF || (character | 1) == 0xFFFF;
}

static gunichar character_at(const char *at)
{
    return (uint8_t)*at < 0x80 ? (gunichar)*at : g_utf8_get_char(at);
}

/* Words only, so that it is text in any schema, in block and flow style alike. */
static bool can_be_plain(WeirText text)
{
    if (!text.size || !g_unichar_isalpha(character_at(text.data)) ||
        text.data[text.size - 1] == ' ')
        return false;
    for (const char *at = text.data; at < text.data + text.size; at = g_utf8_next_char(at)) {
        gunichar character = character_at(at);
        if (needs_escape(character) ||
            (character < 0x80 && !g_ascii_isalnum(*at) && !strchr(" _-./@()", *at)))
            return false;
    }
    return !is_reserved_word(text);
}

void scalar_append_text(WeirBuffer *out, WeirText text)
{
    if (can_be_plain(text)) {
        weir_buffer_append(out, text.data, text.size);
        return;
    }
    weir_buffer_append_string(out, "\"");
    const char *copied = text.data, *end = text.data + text.size;
    for (const char *at = text.data; at < end; at = g_utf8_next_char(at)) {
        gunichar character = character_at(at);
        if (!needs_escape(character) && character != '"' && character != '\\')
            continue;
        weir_buffer_append(out, copied, (size_t)(at - copied));
        copied = g_utf8_next_char(at);
        static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
        const char *found = memchr(special, *at, sizeof special - 1);
        if (found)
            weir_buffer_append(out, (char[]){'\\', letters[found - special]}, 2);
        else
            weir_buffer_printf(out, "\\u%04X", character);
    }
    weir_buffer_append(out, copied, (size_t)(end - copied));
    weir_buffer_append_string(out, "\"");
}

/* YAML 1.1 takes an exponent only after a point, and with a sign. */
void scalar_append_number(WeirBuffer *out, WeirText number)
{
    size_t size = 0;
    while (size < number.size && (number.data[size] | 0x20) != 'e')
        size++;
    weir_buffer_append(out, number.data, size);
    if (size == number.size)
        return;
    const char *exponent = number.data + size + 1;
    weir_buffer_append_string(out, memchr(number.data, '.', size) ? "e" : ".0e");
    weir_buffer_append(out, "+", g_ascii_isdigit(*exponent));
    weir_buffer_append(out, exponent, number.size - size - 1);
}
