/* Numbers of a fixed count of bits, packed low bit first. Every call may touch up to 16 bytes
 * after the packed ones. */
#ifndef PARQUET_BITS_H
#define PARQUET_BITS_H

#include "../format.h"

static inline unsigned bits_needed(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline uint64_t bits_mask(unsigned width)
{
    return width < 64 ? ((uint64_t)1 << width) - 1 : UINT64_MAX;
}

/* At least 57 bits, starting at this one. */
static inline uint64_t bits_at(const uint8_t *packed, size_t bit)
{
    return load64(packed + (bit >> 3)) >> (bit & 7);
}

/* These two read `count` numbers, starting with number `first`. */
void bits_unpack32(const uint8_t *packed, unsigned width, size_t first, size_t count,
                   uint32_t *out);
void bits_unpack64(const uint8_t *packed, unsigned width, size_t first, size_t count,
                   uint64_t *out);

/* These two write whole groups of eight, the last one filled with zeros, and return the end. */
uint8_t *bits_pack32(uint8_t *out, const uint32_t *values, size_t count, unsigned width);
/* The count must be a multiple of eight. */
uint8_t *bits_pack64(uint8_t *out, const uint64_t *values, size_t count, unsigned width);

#endif
