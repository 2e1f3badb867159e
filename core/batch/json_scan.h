/* Finding the bytes that cannot stand for themselves in a JSON string. */
#pragma once

#include "wide.h"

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
