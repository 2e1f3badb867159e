/* Loads and copies that may run past a value's end, into a buffer's WEIR_PADDING. */
#pragma once

#include <glib.h>
#include <string.h>
#include <weir/column.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* The first byte in memory is the lowest of the word, on any machine. */
ALWAYS_INLINE uint64_t load_word(const char *from)
{
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return GUINT64_FROM_LE(word);
}

ALWAYS_INLINE void store_word(char *to, uint64_t word)
{
    word = GUINT64_TO_LE(word);
    memcpy(to, &word, sizeof word);
}

ALWAYS_INLINE uint64_t each_byte(uint8_t byte)
{
    return byte * UINT64_C(0x0101010101010101);
}

/* Both sides need padding, and must not overlap. Returns the end of the copy. */
ALWAYS_INLINE char *copy_wide(char *to, const char *from, size_t size)
{
    enum { STEP = 32 };
    memcpy(to, from, STEP);
    if (G_UNLIKELY(size > STEP)) {
        for (size_t done = STEP; done < size; done += STEP)
            memcpy(to + done, from + done, STEP);
    }
    return to + size;
}

/* The bytes of all the values of a text, binary or json column. */
static inline size_t column_text_size(const WeirColumn *column)
{
    const int32_t *offsets = column->values;
    return (size_t)(offsets[column->length] - offsets[0]);
}

/* An empty column with room for the rows of `like`, and with its NULLs already marked. */
WeirColumn *column_new_with_nulls_of(WeirType type, const WeirColumn *like);
/* Sets the size of `data`, which 32-bit offsets must be able to reach. */
void column_set_data_size(WeirColumn *column, size_t size);
