#include "alp.h"

#define PAGE_HEADER_SIZE 7
#define FEWEST_SIZE_BITS 3
#define MOST_SIZE_BITS 15

/* Every reader must multiply by exactly these constants, and in this order. */
static const double double_up[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                   1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
static const double double_down[] = {1e0,   1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,
                                     1e-7,  1e-8,  1e-9,  1e-10, 1e-11, 1e-12, 1e-13,
                                     1e-14, 1e-15, 1e-16, 1e-17, 1e-18};
static const float float_up[] = {1e0F, 1e1F, 1e2F, 1e3F, 1e4F, 1e5F, 1e6F, 1e7F, 1e8F, 1e9F, 1e10F};
static const float float_down[] = {1e0F,  1e-1F, 1e-2F, 1e-3F, 1e-4F, 1e-5F,
                                   1e-6F, 1e-7F, 1e-8F, 1e-9F, 1e-10F};

/* The vectors follow one another, so their offsets are not needed. */
bool alp_start(AlpDecoder *decoder, ByteCursor bytes)
{
    const uint8_t *header = cursor_take(&bytes, PAGE_HEADER_SIZE);
    if (!header || header[0] || header[1] || header[2] < FEWEST_SIZE_BITS ||
        header[2] > MOST_SIZE_BITS)
        return false;
    *decoder = (AlpDecoder){bytes, (size_t)1 << header[2], load32(header + 3)};
    size_t vectors = (decoder->left + decoder->vector_size - 1) / decoder->vector_size;
    return cursor_take(&decoder->bytes, vectors * 4) != NULL;
}

static bool patch_exceptions(ByteCursor *bytes, size_t exceptions, size_t width, WeirBuffer *out)
{
    const uint8_t *places = cursor_take(bytes, exceptions * (2 + width));
    for (size_t i = 0; places && i < exceptions; i++) {
        size_t offset = (uint16_t)load32(places + i * 2) * width;
        if (offset >= out->size)
            return false;
        memcpy(out->data + offset, places + exceptions * 2 + i * width, width);
    }
    return places != NULL;
}

bool alp_read_vector(AlpDecoder *decoder, size_t width, WeirBuffer *out)
{
    size_t count = MIN(decoder->left, decoder->vector_size);
    const uint8_t *header = cursor_take(&decoder->bytes, 5 + width);
    if (!count || !header)
        return false;
    size_t exponent = header[0];
    size_t factor = header[1];
    uint64_t least = load64(header + 4);
    unsigned bits = header[4 + width];
    const uint8_t *packed = cursor_take(&decoder->bytes, (count * bits + 7) / 8);
    if (!packed || bits > width * 8 || factor > exponent ||
        exponent >= (width == 4 ? G_N_ELEMENTS(float_down) : G_N_ELEMENTS(double_down)))
        return false;
    out->size = 0;
    char *values = weir_buffer_reserve(out, count * sizeof(uint64_t));
    bits_unpack64(packed, bits, 0, count, (uint64_t *)values);
    for (size_t i = 0; i < count; i++) {
        uint64_t number = load64(values + i * 8) + least;
        if (width == 4)
            ((float *)values)[i] = (float)(int32_t)number * float_up[factor] * float_down[exponent];
        else
            ((double *)values)[i] =
                (double)(int64_t)number * double_up[factor] * double_down[exponent];
    }
    out->size = count * width;
    decoder->left -= count;
    return patch_exceptions(&decoder->bytes, (uint16_t)load32(header + 2), width, out);
}
