#include "delta.h"

#define MINIBLOCK 32
#define MINIBLOCKS 4
#define BLOCK ((size_t)MINIBLOCK * MINIBLOCKS)

bool delta_start(DeltaDecoder *decoder, ByteCursor bytes)
{
    *decoder = (DeltaDecoder){0};
    uint64_t block_size;
    int64_t first;
    if (!varint_read(&bytes, &block_size) || !varint_read(&bytes, &decoder->miniblock_count) ||
        !varint_read(&bytes, &decoder->left) || !varint_read_signed(&bytes, &first) ||
        !decoder->miniblock_count || block_size > UINT32_MAX)
        return false;
    decoder->bytes = bytes;
    decoder->last = (uint64_t)first;
    decoder->miniblock_size = block_size / decoder->miniblock_count;
    return decoder->miniblock_size && decoder->miniblock_size % 8 == 0;
}

static bool start_miniblock(DeltaDecoder *decoder)
{
    if (decoder->widths.at == decoder->widths.end) {
        int64_t least;
        if (!varint_read_signed(&decoder->bytes, &least))
            return false;
        const uint8_t *widths = cursor_take(&decoder->bytes, decoder->miniblock_count);
        if (!widths)
            return false;
        decoder->least = (uint64_t)least;
        decoder->widths = cursor_over(widths, decoder->miniblock_count);
    }
    decoder->width = *decoder->widths.at++;
    decoder->position = 0;
    decoder->available = MIN(decoder->miniblock_size, decoder->left);
    /* Some writers leave out the filling of the last miniblock. */
    size_t size = MIN(decoder->miniblock_size / 8 * decoder->width, cursor_left(&decoder->bytes));
    decoder->packed = cursor_take(&decoder->bytes, size);
    return decoder->width <= 64 && decoder->available * decoder->width <= size * 8;
}

bool delta_read(DeltaDecoder *decoder, uint64_t *out, size_t count)
{
    if (count > decoder->left)
        return false;
    if (count && !decoder->started) {
        decoder->started = true;
        decoder->left--;
        *out++ = decoder->last;
        count--;
    }
    while (count) {
        if (!decoder->available && !start_miniblock(decoder))
            return false;
        size_t step = MIN(count, decoder->available);
        bits_unpack64(decoder->packed, decoder->width, decoder->position, step, out);
        uint64_t last = decoder->last;
        uint64_t least = decoder->least;
        for (size_t i = 0; i < step; i++)
            out[i] = last += out[i] + least;
        decoder->last = last;
        decoder->position += step;
        decoder->available -= step;
        decoder->left -= step;
        out += step;
        count -= step;
    }
    return true;
}

/* Differences of 4-byte integers wrap at 32 bits, for readers refuse wider ones. */
static int64_t find_differences(const char *values, size_t count, size_t size, int64_t *out)
{
    int64_t least = INT64_MAX;
    if (size == 4)
        for (size_t i = 0; i < count; i++) {
            out[i] = (int32_t)(load32(values + i * 4 + 4) - load32(values + i * 4));
            least = MIN(least, out[i]);
        }
    else
        for (size_t i = 0; i < count; i++) {
            out[i] = (int64_t)(load64(values + i * 8 + 8) - load64(values + i * 8));
            least = MIN(least, out[i]);
        }
    return least;
}

static uint8_t *write_miniblock(uint8_t *out, const int64_t *differences, int64_t least,
                                uint8_t *width)
{
    uint64_t wide[MINIBLOCK];
    uint32_t narrow[MINIBLOCK];
    uint64_t all = 0;
    for (size_t i = 0; i < MINIBLOCK; i++) {
        wide[i] = (uint64_t)differences[i] - (uint64_t)least;
        narrow[i] = (uint32_t)wide[i];
        all |= wide[i];
    }
    *width = (uint8_t)bits_needed(all);
    return *width <= 32 ? bits_pack32(out, narrow, MINIBLOCK, *width)
                        : bits_pack64(out, wide, MINIBLOCK, *width);
}

/* `values` starts with the one before the block. */
static uint8_t *write_block(uint8_t *out, const char *values, size_t count, size_t size)
{
    int64_t differences[BLOCK];
    int64_t least = find_differences(values, count, size, differences);
    for (size_t i = count; i < BLOCK; i++)
        differences[i] = least;
    uint8_t *widths = varint_write(out, zigzag_encode(least));
    out = widths + MINIBLOCKS;
    for (size_t i = 0; i < MINIBLOCKS; i++)
        out = write_miniblock(out, differences + i * MINIBLOCK, least, &widths[i]);
    return out;
}

void delta_append(WeirBuffer *out, const void *values, size_t count, size_t size)
{
    varint_append(out, BLOCK);
    varint_append(out, MINIBLOCKS);
    varint_append(out, count);
    varint_append_signed(out, !count      ? 0
                              : size == 4 ? (int32_t)load32(values)
                                          : (int64_t)load64(values));
    for (size_t at = 0; at + 1 < count; at += BLOCK) {
        uint8_t *start =
            (uint8_t *)weir_buffer_reserve(out, VARINT_MAX_SIZE + MINIBLOCKS + BLOCK * size);
        const char *block = (const char *)values + at * size;
        out->size += (size_t)(write_block(start, block, MIN(BLOCK, count - 1 - at), size) - start);
    }
}
