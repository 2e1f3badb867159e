#include "bits.h"

#define WIDEST_IN_ONE_LOAD 56

/* Eight numbers fill whole bytes, so with a constant width every shift and offset is constant. */
#define EIGHT_WIDTHS(CASE, from)                                                                   \
    CASE((from) + 1)                                                                               \
    CASE((from) + 2)                                                                               \
    CASE((from) + 3)                                                                               \
    CASE((from) + 4) CASE((from) + 5) CASE((from) + 6) CASE((from) + 7) CASE((from) + 8)
#define EACH_WIDTH(CASE)                                                                           \
    EIGHT_WIDTHS(CASE, 0) EIGHT_WIDTHS(CASE, 8) EIGHT_WIDTHS(CASE, 16) EIGHT_WIDTHS(CASE, 24)

G_ALWAYS_INLINE static inline void unpack_groups_of(const uint8_t *restrict packed, unsigned width,
                                                    size_t groups, uint32_t *restrict out)
{
    for (; groups; groups--, packed += width, out += 8)
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            out[i] = (uint32_t)(bits_at(packed, i * width) & bits_mask(width));
}

static void unpack_groups(const uint8_t *packed, unsigned width, size_t groups, uint32_t *out)
{
#define UNPACK(constant)                                                                           \
    case constant:                                                                                 \
        unpack_groups_of(packed, constant, groups, out);                                           \
        break;
    switch (width) {
        EACH_WIDTH(UNPACK)
    default:
        memset(out, 0, groups * 8 * sizeof *out);
    }
}

void bits_unpack32(const uint8_t *packed, unsigned width, size_t first, size_t count, uint32_t *out)
{
    size_t at = first;
    size_t end = first + count;
    for (; at % 8 && at < end; at++)
        *out++ = (uint32_t)(bits_at(packed, at * width) & bits_mask(width));
    size_t groups = (end - at) / 8;
    unpack_groups(packed + at / 8 * width, width, groups, out);
    out += groups * 8;
    for (at += groups * 8; at < end; at++)
        *out++ = (uint32_t)(bits_at(packed, at * width) & bits_mask(width));
}

void bits_unpack64(const uint8_t *packed, unsigned width, size_t first, size_t count, uint64_t *out)
{
    uint64_t mask = bits_mask(width);
    size_t bit = first * width;
    if (width <= WIDEST_IN_ONE_LOAD) {
        for (size_t i = 0; i < count; i++, bit += width)
            out[i] = bits_at(packed, bit) & mask;
        return;
    }
    for (size_t i = 0; i < count; i++, bit += width)
        out[i] = ((uint32_t)bits_at(packed, bit) | bits_at(packed, bit + 32) << 32) & mask;
}

typedef struct {
    uint8_t *out;
    uint64_t pending;
    unsigned used; /* bits of `pending`; under 64 */
} Packer;

G_ALWAYS_INLINE static inline void put(Packer *packer, uint64_t value, unsigned width)
{
    packer->pending |= value << packer->used;
    packer->used += width;
    if (packer->used >= 64) {
        store64(packer->out, packer->pending);
        packer->out += 8;
        packer->used -= 64;
        packer->pending = packer->used ? value >> (width - packer->used) : 0;
    }
}

G_ALWAYS_INLINE static inline void pack_groups_of(uint8_t *out, const uint32_t *values,
                                                  size_t groups, unsigned width)
{
    for (; groups; groups--, out += width, values += 8) {
        Packer packer = {out};
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            put(&packer, values[i], width);
        store64(packer.out, packer.pending);
    }
}

static uint8_t *pack_groups(uint8_t *out, const uint32_t *values, size_t groups, unsigned width)
{
#define PACK(constant)                                                                             \
    case constant:                                                                                 \
        pack_groups_of(out, values, groups, constant);                                             \
        break;
    switch (width) {
        EACH_WIDTH(PACK)
    default:
        break;
    }
    return out + groups * width;
}

uint8_t *bits_pack32(uint8_t *out, const uint32_t *values, size_t count, unsigned width)
{
    out = pack_groups(out, values, count / 8, width);
    if (count % 8 == 0)
        return out;
    uint32_t last[8] = {0};
    memcpy(last, values + count / 8 * 8, count % 8 * sizeof *last);
    return pack_groups(out, last, 1, width);
}

uint8_t *bits_pack64(uint8_t *out, const uint64_t *values, size_t count, unsigned width)
{
    Packer packer = {out};
    for (size_t i = 0; i < count; i++)
        put(&packer, values[i], width);
    store64(packer.out, packer.pending);
    return out + count / 8 * width;
}
