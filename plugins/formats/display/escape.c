#include "display.h"

#include <string.h>

/* Control characters, and the marks that reorder or break the text around them. */
static bool is_invisible(gunichar character)
{
    return character < 0x20 || (character >= 0x7F && character < 0xA0) ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

static void append_visibly(WeirBuffer *out, gunichar character)
{
    if (character == '\n' || character == '\r' || character == '\t')
        weir_buffer_append_string(out, character == '\n'   ? "\\n"
                                       : character == '\r' ? "\\r"
                                                           : "\\t");
    else
        weir_buffer_printf(out, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
}

static bool is_inside_word(const char *at, WeirText text)
{
    return at > text.data && at + 1 < text.data + text.size && g_ascii_isalnum(at[-1]) &&
           g_ascii_isalnum(at[1]);
}

static void escape_with(WeirBuffer *out, WeirText text, const char *const replacements[128])
{
    const char *plain = text.data, *end = text.data + text.size;
    for (const char *at = plain, *next; at < end; at = next) {
        bool ascii = (unsigned char)*at < 0x80;
        gunichar character = ascii ? (gunichar)*at : g_utf8_get_char(at);
        next = ascii ? at + 1 : g_utf8_next_char(at);
        const char *replacement = ascii ? replacements[character] : NULL;
        /* Markdown takes no emphasis from the underscore in order_id. */
        if (replacement ? character == '_' && is_inside_word(at, text) : !is_invisible(character))
            continue;
        weir_buffer_append(out, plain, (size_t)(at - plain));
        if (replacement)
            weir_buffer_append_string(out, replacement);
        else
            append_visibly(out, character);
        plain = next;
    }
    weir_buffer_append(out, plain, (size_t)(end - plain));
}

void escape_for_terminal(WeirBuffer *out, WeirText text)
{
    static const char *const replacements[128] = {0};
    bool like_null = text.size == 4 && memcmp(text.data, "NULL", 4) == 0;
    escape_with(out, like_null ? (WeirText){"\"NULL\"", 6} : text, replacements);
}

void escape_for_markdown(WeirBuffer *out, WeirText text)
{
    static const char *const replacements[128] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['\n'] = "<br>", ['\\'] = "\\\\",
        ['|'] = "\\|",   ['`'] = "\\`",  ['*'] = "\\*",  ['_'] = "\\_",   ['['] = "\\[",
        [']'] = "\\]",   ['~'] = "\\~",  ['$'] = "\\$",
    };
    escape_with(out, text.size ? text : (WeirText){"\"\"", 2}, replacements);
}

void escape_for_html(WeirBuffer *out, WeirText text)
{
    static const char *const replacements[128] = {
        ['&'] = "&amp;",  ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;",
        ['\''] = "&#39;", ['\n'] = "\n",  ['\t'] = "\t",  ['\r'] = "&#13;",
    };
    escape_with(out, text, replacements);
}

WeirColumn *escape_column(const WeirField *field, const WeirColumn *column, Escape escape)
{
    g_autoptr(WeirColumn) text = weir_column_to_text(field, column);
    if (!weir_type_has_offsets(field->type))
        return g_steal_pointer(&text);
    WeirColumn *escaped = weir_column_new(WEIR_TEXT, text->length);
    for (size_t row = 0; row < text->length; row++) {
        if (weir_column_is_null(text, row)) {
            weir_column_append_null(escaped);
        } else {
            escape(&escaped->data, weir_column_text(text, row));
            weir_column_end_value(escaped);
        }
    }
    return escaped;
}

WeirColumn *escape_names(const WeirSchema *schema, Escape escape)
{
    WeirColumn *names = weir_column_new(WEIR_TEXT, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        g_autofree char *name = g_utf8_make_valid(schema->fields[i].name, -1);
        escape(&names->data, (WeirText){name, strlen(name)});
        weir_column_end_value(names);
    }
    return names;
}
