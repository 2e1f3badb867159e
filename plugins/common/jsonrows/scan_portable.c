#include "scan.h"

#define KERNEL static

static inline const char *find_string_stop(const char *at)
{
    while ((uint8_t)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    return at;
}

static inline const char *skip_digits(const char *at)
{
    while (*at >= '0' && *at <= '9')
        at++;
    return at;
}

static inline bool has_label(const char *at, const KeyGuess *guess)
{
    return memcmp(at, guess->label, guess->size) == 0;
}

static inline ByteMasks classify(const char *at)
{
    ByteMasks masks = {0};
    for (size_t i = 0; i < 64; i++) {
        uint64_t bit = UINT64_C(1) << i;
        masks.spaces |= (uint8_t)at[i] <= ' ' ? bit : 0;
        switch (at[i]) {
        case '"':
            masks.quotes |= bit;
            break;
        case '\\':
            masks.backslashes |= bit;
            break;
        case '{':
        case '[':
            masks.opens |= bit;
            break;
        case '}':
        case ']':
            masks.closes |= bit;
            break;
        case ',':
            masks.commas |= bit;
            break;
        case '\n':
            masks.newlines |= bit;
            break;
        default:
            break;
        }
    }
    return masks;
}

static inline uint64_t running_parity(uint64_t marks)
{
    for (int shift = 1; shift < 64; shift *= 2)
        marks ^= marks << shift;
    return marks;
}

#include "scan_body.h"

const JsonScanner json_scanner_portable = {scan_value, scan_row, search_text, compact_text};
