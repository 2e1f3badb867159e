#include "io/encoding.h"

#include "plugin/settings.h"
#include <string.h>
#include <uchardet.h>
#include <weir/values.h>

enum { GUESSED_BYTES = 32 << 10, ASCII_BLOCK = 64 };

static size_t ascii_prefix(WeirText text)
{
    size_t at = 0;
    for (; at + ASCII_BLOCK <= text.size; at += ASCII_BLOCK) {
        uint64_t words[ASCII_BLOCK / 8], all = 0;
        memcpy(words, text.data + at, sizeof words);
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            all |= words[i];
        if (all & 0x8080808080808080u)
            break;
    }
    while (at < text.size && !(text.data[at] & 0x80))
        at++;
    return at;
}

bool text_is_ascii(WeirText text)
{
    return ascii_prefix(text) == text.size;
}

const char *encoding_of_wide_text(WeirText head)
{
    const uint8_t *bytes = (const uint8_t *)head.data;
    if (head.size >= 4 && (!memcmp(bytes, "\xFF\xFE\0\0", 4) || !memcmp(bytes, "\0\0\xFE\xFF", 4)))
        return "UTF-32";
    if (head.size >= 2 && (!memcmp(bytes, "\xFF\xFE", 2) || !memcmp(bytes, "\xFE\xFF", 2)))
        return "UTF-16";
    size_t zeros[2] = {0}, pairs = MIN(head.size, 512) / 2;
    for (size_t i = 0; i < pairs * 2; i++)
        zeros[i & 1] += !bytes[i];
    if (pairs < 2 || MAX(zeros[0], zeros[1]) * 2 <= pairs || MIN(zeros[0], zeros[1]) * 16 > pairs)
        return NULL;
    return zeros[0] > zeros[1] ? "UTF-16BE" : "UTF-16LE";
}

bool encoding_is_wide(const char *name)
{
    size_t size = 0;
    g_autofree char *encoded = g_convert(",\"\n", -1, name, UTF8_NAME, NULL, &size, NULL);
    return !encoded || size != 3 || memcmp(encoded, ",\"\n", 3) != 0;
}

static bool is_mostly_utf8(WeirText text)
{
    size_t whole = 0, broken = 0;
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        if (!(*at & 0x80)) {
            at++;
            continue;
        }
        gunichar character = g_utf8_get_char_validated(at, end - at);
        bool valid = character < (gunichar)-2;
        whole += valid;
        broken += !valid && (character == (gunichar)-1 || end - at > 3);
        at = valid ? g_utf8_next_char(at) : at + 1;
    }
    return whole >= broken;
}

/* Only the lines with other than ASCII say anything about the encoding. */
static GString *telling_lines(WeirText text)
{
    GString *lines = g_string_new(NULL);
    while (lines->len < GUESSED_BYTES) {
        size_t at = ascii_prefix(text);
        if (at == text.size)
            break;
        const char *before = memrchr(text.data, '\n', at);
        const char *start = before ? before + 1 : text.data;
        start = MAX(start, text.data + at - MIN(at, GUESSED_BYTES / 2));
        size_t room = MIN(text.size - at, GUESSED_BYTES);
        const char *end = memchr(text.data + at, '\n', room);
        end = end ? end + 1 : text.data + at + room;
        g_string_append_len(lines, start, end - start);
        text = (WeirText){end, text.size - (size_t)(end - text.data)};
    }
    return lines;
}

/* Accents stand alone among ASCII letters, where other scripts make runs of high bytes. */
static bool has_lone_accents(const GString *lines)
{
    size_t lone = 0, in_runs = 0;
    for (size_t i = 0; i < lines->len; i++) {
        if (lines->str[i] & 0x80)
            ++*(lines->str[i + 1] & 0x80 ? &in_runs : &lone);
    }
    return lone > 2 * in_runs;
}

static size_t distinct_high_bytes(const GString *lines)
{
    bool seen[256] = {0};
    size_t count = 0;
    for (size_t i = 0; i < lines->len; i++) {
        uint8_t byte = (uint8_t)lines->str[i];
        count += byte >= 0x80 && !seen[byte];
        seen[byte] = true;
    }
    return count;
}

const char *encoding_guess(WeirText text)
{
    g_autoptr(GString) lines = telling_lines(text);
    if (is_mostly_utf8((WeirText){lines->str, lines->len}))
        return UTF8_NAME;
    uchardet_t detector = uchardet_new();
    uchardet_handle_data(detector, lines->str, lines->len);
    uchardet_data_end(detector);
    const char *name = g_intern_string(uchardet_get_charset(detector));
    uchardet_delete(detector);
    /* uchardet weighs letter pairs of prose, and names any Latin code page for a few words in a
     * table. Only Central European and Turkish text, with enough of its letters, is believed. */
    bool believed = !has_lone_accents(lines) ||
                    (word_list_has("WINDOWS-1250|ISO-8859-2|ISO-8859-9|SHIFT_JIS|BIG5", name) &&
                     distinct_high_bytes(lines) >= 6);
    if (!believed || !*name || word_list_has("ISO-8859-1|ISO-8859-15|ASCII|UTF-8", name) ||
        !encoding_check(name, NULL))
        return "WINDOWS-1252";
    return g_str_equal(name, "SHIFT_JIS") ? "CP932" : name;
}

const char *encoding_check(const char *name, GError **error)
{
    if (word_list_has("utf-8|utf8|utf-8-sig|utf_8|utf8mb4", name))
        return UTF8_NAME;
    name = word_list_has("latin-1|latin_1", name) ? "ISO-8859-1" : name;
    GIConv converter = g_iconv_open(UTF8_NAME, name);
    if (converter == (GIConv)-1) {
        weir_fail(error, "unknown encoding '%s'; `iconv -l` lists those for --encoding", name);
        return NULL;
    }
    g_iconv_close(converter);
    return g_intern_string(name);
}

bool encoding_convert(const char *name, WeirText text, WeirBuffer *out)
{
    GIConv converter = g_iconv_open(UTF8_NAME, name);
    bool clean = true;
    while (text.size) {
        /* Stretches of ASCII, most of any table, are copied; iconv gets the rest, with the byte
         * after it, which may be the second of a character. */
        size_t plain = ascii_prefix(text), end = plain;
        weir_buffer_append(out, text.data, plain);
        while (end < text.size && (text.data[end] & 0x80 || (end && text.data[end - 1] & 0x80)))
            end++;
        char *in = (char *)text.data + plain;
        size_t in_size = end - plain, room = in_size * 4 + 1;
        char *write = weir_buffer_reserve(out, room);
        if (g_iconv(converter, &in, &in_size, &write, &room) == (size_t)-1) {
            *write++ = '\xFF';
            in++;
            clean = false;
        }
        g_iconv(converter, NULL, NULL, &write, &room);
        out->size = (size_t)(write - out->data);
        text = (WeirText){in, text.size - (size_t)(in - text.data)};
    }
    g_iconv_close(converter);
    return clean;
}
