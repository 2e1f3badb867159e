/* Finding the ends of strings and values in JSON. */
#pragma once

#include "wide.h"

#include <weir/json.h>

ALWAYS_INLINE bool json_is_special(char byte)
{
    return (unsigned char)byte < 0x20 || byte == '"' || byte == '\\';
}

/* The first quote, backslash or control character, or `end`. Needs no padding. The compiler turns
 * the vectors into whatever every processor of the target has. */
ALWAYS_INLINE const char *json_find_special(const char *at, const char *end)
{
    typedef unsigned char Bytes __attribute__((vector_size(16)));
    for (; end - at >= 16; at += 16) {
        Bytes bytes;
        memcpy(&bytes, at, sizeof bytes);
        Bytes found = (Bytes)((bytes < 0x20) | (bytes == '"') | (bytes == '\\'));
        uint64_t low = load_word((const char *)&found), high = load_word((const char *)&found + 8);
        if (low | high)
            return at + (low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high)) / 8;
    }
    while (at < end && !json_is_special(*at))
        at++;
    return at;
}

/* The rest take valid, compact JSON. */

static inline const char *json_skip_string(const char *at, const char *end)
{
    at = json_find_special(at + 1, end);
    while (end - at > 1 && *at != '"')
        at = json_find_special(at + 2, end);
    return at < end ? at + 1 : end;
}

/* Stops at the comma or bracket after the value. */
static inline const char *json_skip_value(const char *at, const char *end)
{
    for (size_t depth = 0; at < end;) {
        /* Square and curly brackets differ in one bit. */
        char byte = *at, folded = (char)(byte | 0x20);
        if (byte == '"') {
            at = json_skip_string(at, end);
            continue;
        }
        if (!depth && (byte == ',' || folded == '}'))
            break;
        depth += (size_t)((folded == '{') - (folded == '}'));
        at++;
    }
    return at;
}

/* As json_find_special() in a string that is known to end, which spares the search its slow last
 * bytes. Needs padding. */
ALWAYS_INLINE const char *json_find_special_padded(const char *at, const char *end)
{
    return json_find_special(at, end + 16);
}

/* The comma or bracket after a number, true, false or null in a container. Needs padding. */
ALWAYS_INLINE const char *json_skip_word(const char *at)
{
    for (;; at += 8) {
        uint64_t word = load_word(at);
        uint64_t commas = word ^ each_byte(','),
                 closers = (word | each_byte(0x20)) ^ each_byte('}');
        uint64_t found = ((commas - each_byte(1)) | (closers - each_byte(1))) & each_byte(0x80);
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
}

/* Sets what a member's value comes after, "name":, to foretell the next key by. */
static inline void json_label_set(WeirBuffer *label, const char *name)
{
    weir_json_append_string(label, name, strlen(name));
    weir_buffer_append(label, ":", 1);
}

/* Needs padding. */
ALWAYS_INLINE bool json_has_label(const char *at, const WeirBuffer *label)
{
    size_t done = 0;
    for (; label->size - done > 8; done += 8)
        if (load_word(at + done) != load_word(label->data + done))
            return false;
    uint64_t differences = load_word(at + done) ^ load_word(label->data + done);
    return !(differences << (64 - 8 * (label->size - done)));
}
