#include "values/function.h"

#include <sqlite3.h>

static bool like(Call *call, const Value *arguments, Value *result)
{
    WeirBuffer *copies = &call->scratch;
    copies->size = 0;
    for (size_t i = 0; i < 2; i++) {
        char *copy = weir_buffer_reserve(copies, arguments[i].text.size + 1);
        *(char *)mempcpy(copy, arguments[i].text.data, arguments[i].text.size) = '\0';
        copies->size += arguments[i].text.size + 1;
    }
    const char *text = copies->data + arguments[0].text.size + 1;
    *result = integer_value(sqlite3_strlike(copies->data, text, 0) == 0);
    return true;
}

static bool change_case(Call *call, const Value *arguments, Value *result)
{
    WeirText text = arguments[0].text;
    char *out = weir_buffer_reserve(&call->scratch, 2 * text.size), *at = out;
    bool upper = call->expr->option;
    for (const char *next = text.data; next < text.data + text.size; next++) {
        if ((uint8_t)*next < 0x80) {
            *at++ = (char)(*next ^ ((uint8_t)(*next - (upper ? 'a' : 'A')) < 26 ? 'a' - 'A' : 0));
            continue;
        }
        gunichar letter = g_utf8_get_char_validated(next, text.data + text.size - next);
        if (!g_unichar_validate(letter)) {
            *at++ = *next;
            continue;
        }
        at += g_unichar_to_utf8(upper ? g_unichar_toupper(letter) : g_unichar_tolower(letter), at);
        next = g_utf8_next_char(next) - 1;
    }
    *result = text_value(out, (size_t)(at - out));
    return true;
}

static bool starts_character(char byte)
{
    return (byte & 0xC0) != 0x80;
}

static bool length(G_GNUC_UNUSED Call *call, const Value *arguments, Value *result)
{
    WeirText text = arguments[0].text;
    int64_t count = 0;
    for (size_t i = 0; i < text.size && text.data[i]; i++)
        count += starts_character(text.data[i]);
    *result = integer_value(count);
    return true;
}

static const char *skip_characters(const char *at, const char *end, int64_t count)
{
    for (; at < end && *at && (!starts_character(*at) || count-- > 0); at++)
        continue;
    return at;
}

static bool substr(Call *call, const Value *arguments, Value *result)
{
    const char *end = arguments[0].text.data + arguments[0].text.size;
    const char *start = skip_characters(arguments[0].text.data, end, arguments[1].integer - 1);
    end = skip_characters(start, end, call->expr->count > 2 ? arguments[2].integer : INT64_MAX);
    *result = text_value(start, (size_t)(end - start));
    return true;
}

static bool concatenate(Call *call, const Value *arguments, Value *result)
{
    call->scratch.size = 0;
    for (size_t i = 0; i < call->expr->count; i++)
        weir_buffer_append(&call->scratch, arguments[i].text.data, arguments[i].text.size);
    *result = text_value(call->scratch.data, call->scratch.size);
    return true;
}

/* Takes the next field from `rest`, whose data is NULL after the last. */
static WeirText next_field(WeirText *rest, WeirText separator)
{
    WeirText field = *rest;
    const char *end =
        separator.size ? memmem(field.data, field.size, separator.data, separator.size) : NULL;
    field.size = end ? (size_t)(end - field.data) : field.size;
    *rest = end ? (WeirText){end + separator.size, rest->size - field.size - separator.size}
                : (WeirText){0};
    return field;
}

static bool split_part(Call *call, const Value *arguments, Value *result)
{
    int64_t number = arguments[2].integer;
    if (number == 0)
        return weir_fail(call->error, "split_part counts fields from 1, or from -1 at the end");
    if (number < 0) {
        for (WeirText rest = arguments[0].text; rest.data; number++)
            next_field(&rest, arguments[1].text);
        number++;
    }
    *result = text_value("", 0);
    for (WeirText rest = arguments[0].text; rest.data && number > 0; number--) {
        WeirText field = next_field(&rest, arguments[1].text);
        if (number == 1)
            result->text = field;
    }
    return true;
}

static bool digest_result(Call *call, char *digest, Value *result)
{
    call->scratch.size = 0;
    weir_buffer_append_string(&call->scratch, digest);
    g_free(digest);
    *result = text_value(call->scratch.data, call->scratch.size);
    return true;
}

static bool checksum(Call *call, const Value *arguments, Value *result)
{
    WeirText data = arguments[0].text;
    return digest_result(call,
                         g_compute_checksum_for_data((GChecksumType)call->expr->option,
                                                     (const guchar *)data.data, data.size),
                         result);
}

static bool hmac(Call *call, const Value *arguments, Value *result)
{
    WeirText data = arguments[0].text, key = arguments[1].text;
    return digest_result(call,
                         g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)key.data,
                                                 key.size, (const guchar *)data.data, data.size),
                         result);
}

const Function function_like = {like, FUNCTION_SAFE};
const Function function_change_case = {change_case, FUNCTION_SAFE};
const Function function_length = {length, FUNCTION_SAFE};
const Function function_substr = {substr, FUNCTION_SAFE};
const Function function_concatenate = {concatenate, FUNCTION_SAFE};
const Function function_split_part = {split_part};
const Function function_checksum = {checksum, FUNCTION_SAFE};
const Function function_hmac = {hmac, FUNCTION_SAFE};
