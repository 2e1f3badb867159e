#include "blocks.h"

#include <glib.h>

/* Snappy's worst case, with room for any codec's headers. */
static size_t block_bound(size_t size)
{
    return size + size / 6 + 1024;
}

bool block_compress(const BlockCodec *codec, WeirText data, WeirBuffer *out, WeirError **error)
{
    if (data.size > BLOCK_MAX_SIZE)
        return weir_fail(error, "%zu bytes are too many for one %s block", data.size, codec->name);
    if (!data.data)
        data.data = "";
    size_t room = block_bound(data.size);
    size_t size = codec->encode(data, weir_buffer_reserve(out, room), room);
    if (!size)
        return weir_fail(error, "%s could not compress %zu bytes", codec->name, data.size);
    out->size += size;
    return true;
}

static BlockOutcome decode(const BlockCodec *codec, WeirText data, char *out, size_t *size)
{
    if (!data.size || data.size > BLOCK_MAX_SIZE || *size > BLOCK_MAX_SIZE)
        return BLOCK_DAMAGED;
    char nowhere;
    return codec->decode(data, out ? out : &nowhere, size);
}

bool block_decompress(const BlockCodec *codec, WeirText data, void *out, size_t size,
                      WeirError **error)
{
    size_t found = size;
    if (decode(codec, data, out, &found) == BLOCK_DECODED && found == size)
        return true;
    return weir_fail(error, "a %s block is damaged, or does not hold the %zu bytes declared",
                     codec->name, size);
}

bool block_decompress_up_to(const BlockCodec *codec, WeirText data, size_t cap, WeirBuffer *out,
                            WeirError **error)
{
    cap = MIN(cap, BLOCK_MAX_SIZE);
    size_t room = MAX(out->capacity - out->size, data.size * 4 + 4096);
    for (;; room *= 4) {
        size_t size = MIN(room, cap);
        BlockOutcome outcome = decode(codec, data, weir_buffer_reserve(out, size), &size);
        if (outcome == BLOCK_DECODED) {
            out->size += size;
            return true;
        }
        if (outcome == BLOCK_DAMAGED)
            return weir_fail(error, "a %s block is damaged", codec->name);
        if (room >= cap)
            return weir_fail(error, "a %s block is damaged, or holds more than %zu bytes",
                             codec->name, cap);
    }
}
