#include "hybrid.h"

/* A shorter repeat saves less than the headers of its run and the next one cost. */
#define SHORTEST_REPEAT_BITS 48
#define BITS_AT_ONCE 56

static bool start_run(HybridDecoder *decoder)
{
    uint64_t header;
    if (!varint_read(&decoder->bytes, &header) || header > UINT32_MAX)
        return false;
    unsigned width = decoder->width;
    size_t count = header >> 1;
    if (header & 1) {
        /* Some writers leave out the filling of the last group. */
        size_t size = MIN(count * width, cursor_left(&decoder->bytes));
        decoder->packed = cursor_take(&decoder->bytes, size);
        decoder->position = 0;
        decoder->left = size == count * width ? count * 8 : size * 8 / width;
        return true;
    }
    const uint8_t *value = cursor_take(&decoder->bytes, (width + 7) / 8);
    if (!value)
        return false;
    decoder->packed = NULL;
    decoder->repeated = (uint32_t)(load32(value) & bits_mask(width));
    decoder->left = count;
    return true;
}

bool hybrid_read(HybridDecoder *decoder, uint32_t *out, size_t count)
{
    while (count) {
        if (!decoder->left && !start_run(decoder))
            return false;
        size_t step = MIN(count, decoder->left);
        uint32_t repeated = decoder->repeated;
        if (decoder->packed)
            bits_unpack32(decoder->packed, decoder->width, decoder->position, step, out);
        else
            for (size_t i = 0; i < step; i++)
                out[i] = repeated;
        decoder->position += step;
        decoder->left -= step;
        out += step;
        count -= step;
    }
    return true;
}

bool hybrid_read_bitmap(HybridDecoder *decoder, uint8_t *bitmap, size_t first, size_t count,
                        size_t *ones)
{
    *ones = 0;
    for (size_t at = first, end = first + count; at < end;) {
        if (!decoder->left && !start_run(decoder))
            return false;
        size_t step = MIN(MIN(end - at, decoder->left), BITS_AT_ONCE);
        uint64_t bits = bits_mask((unsigned)step);
        if (decoder->packed) {
            bits &= bits_at(decoder->packed, decoder->position);
            *ones += (size_t)__builtin_popcountll(bits);
        } else {
            bits *= decoder->repeated;
            *ones += step * decoder->repeated;
        }
        store64(bitmap + at / 8, bitmap[at / 8] | bits << at % 8);
        decoder->position += step;
        decoder->left -= step;
        at += step;
    }
    return true;
}

void hybrid_append_repeated(WeirBuffer *out, uint32_t value, size_t count, unsigned width)
{
    varint_append(out, count << 1);
    weir_buffer_append(out, &value, (width + 7) / 8);
}

static void append_packed(WeirBuffer *out, const uint32_t *values, size_t count, unsigned width)
{
    if (!count)
        return;
    size_t groups = (count + 7) / 8;
    varint_append(out, groups << 1 | 1);
    bits_pack32((uint8_t *)weir_buffer_reserve(out, groups * width), values, count, width);
    out->size += groups * width;
}

static bool eight_equal(const uint32_t *values, uint32_t value)
{
    uint64_t pair = (uint64_t)value << 32 | value;
    return !((load64(values) ^ pair) | (load64(values + 2) ^ pair) | (load64(values + 4) ^ pair) |
             (load64(values + 6) ^ pair));
}

/* A packed run holds whole groups of eight, so a repeat can start only where a group would. */
void hybrid_append(WeirBuffer *out, const uint32_t *values, size_t count, unsigned width)
{
    size_t written = 0;
    for (size_t at = 0; at + 8 <= count;) {
        size_t end = at;
        while (end + 8 <= count && eight_equal(values + end, values[at]))
            end += 8;
        if ((end - at) * width < SHORTEST_REPEAT_BITS) {
            at = MAX(end, at + 8);
            continue;
        }
        while (end < count && values[end] == values[at])
            end++;
        append_packed(out, values + written, at - written, width);
        hybrid_append_repeated(out, values[at], end - at, width);
        written = at = end;
    }
    append_packed(out, values + written, count - written, width);
}
