#include "names.h"

#include <libxml/parserInternals.h>

/* An empty key, which only nested values have. */
static const char empty_name[] = "_x0000_";

/* The character of the escape at the start of the text, with its size; or 0. */
static gunichar read_escape(const char *at, const char *end, size_t *size)
{
    if (end - at < 2 || at[0] != '_' || at[1] != 'x')
        return 0;
    gunichar character = 0;
    const char *digit = at + 2;
    for (; digit < end && digit - at < 10 && g_ascii_isxdigit(*digit); digit++)
        character = character << 4 | (gunichar)g_ascii_xdigit_value(*digit);
    *size = (size_t)(digit - at) + 1;
    bool has_shape = (*size == 7 || *size == 11) && digit < end && *digit == '_';
    return has_shape && g_unichar_validate(character) ? character : 0;
}

/* By the rules of XML 1.0's fourth edition, which are stricter, and which expat still follows. */
static bool fits_in_name(gunichar character, bool is_first)
{
    if (IS_LETTER(character) || character == '_')
        return true;
    return !is_first && (IS_DIGIT(character) || character == '-' || character == '.' ||
                         IS_COMBINING(character) || IS_EXTENDER(character));
}

bool name_append_escaped(WeirBuffer *out, WeirText name)
{
    size_t start = out->size;
    const char *end = name.data + name.size;
    if (!name.size)
        weir_buffer_append_string(out, empty_name);
    for (const char *at = name.data, *next; at < end; at = next) {
        gunichar character = g_utf8_get_char(at);
        next = g_utf8_next_char(at);
        bool looks_escaped = character == '_' && end - at >= 6 && at[1] == 'x' &&
                             g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[5]);
        if (fits_in_name(character, at == name.data) && !looks_escaped)
            weir_buffer_append(out, at, (size_t)(next - at));
        else
            weir_buffer_printf(out, character > 0xFFFF ? "_x%08X_" : "_x%04X_", character);
    }
    return out->size - start != name.size;
}

char *name_unescape(const char *name)
{
    GString *plain = g_string_new(NULL);
    const char *end = g_str_equal(name, empty_name) ? name : name + strlen(name);
    for (size_t size; name < end; name += size) {
        gunichar character = read_escape(name, end, &size);
        if (character) {
            g_string_append_unichar(plain, character);
        } else {
            g_string_append_c(plain, *name);
            size = 1;
        }
    }
    return g_string_free(plain, false);
}
