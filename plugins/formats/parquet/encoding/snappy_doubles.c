#include "snappy_doubles.h"

#define WORD 8
#define HASH_BITS 13
#define HASHED_BYTES 5
#define SHORTEST_COPY 4
#define NEAR_OFFSETS 2048
#define TRIAL_SIZE 4096

enum { TAG_LITERAL, TAG_NEAR_COPY, TAG_FAR_COPY };

static uint8_t *put_short_literal(uint8_t *out, uint64_t bytes, size_t size)
{
    *out = (uint8_t)(TAG_LITERAL | (size - 1) << 2);
    store64(out + 1, bytes);
    return out + size + (size != 0);
}

/* A word is the top byte of one double, which rarely changes, and the low seven of the next. Each
 * becomes a copy of its start and a literal of the rest, with no branch and no wait for the word
 * before. The table has the low 16 bits of positions, so a stale entry is just a poor candidate. */
static size_t encode_words(WeirText data, uint8_t *start)
{
    const char *in = data.data;
    uint16_t table[1 << HASH_BITS] = {0};
    size_t at = (data.size - 2) % WORD + 1;
    uint8_t *out = put_short_literal(varint_write(start, data.size), load64(in), at);
    for (; at + WORD < data.size; at += WORD) {
        uint64_t word = load64(in + at);
        uint16_t *slot =
            &table[(word << 8 * (WORD - HASHED_BYTES)) * 0x9E3779B185EBCA87U >> (64 - HASH_BITS)];
        uint32_t offset = (uint16_t)(at - *slot);
        *slot = (uint16_t)at;
        uint64_t difference = word ^ load64(in + at - offset);
        uint32_t copied = (uint32_t)__builtin_ctzll(difference | (uint64_t)1 << 63) / 8;
        copied += difference == 0;
        uint32_t matches = 0 - (uint32_t)((copied >= SHORTEST_COPY) & (offset != 0));
        copied &= matches;
        uint32_t is_near = 0 - (uint32_t)(offset < NEAR_OFFSETS);
        uint32_t near = TAG_NEAR_COPY | (copied - SHORTEST_COPY) << 2 | offset >> 8 << 5;
        uint32_t far = TAG_FAR_COPY | (copied - 1) << 2;
        store32(out, (near & is_near) | (far & ~is_near) | offset << 8);
        out += (3 + is_near) & matches;
        out = put_short_literal(out, word >> (copied * 8 & 63), WORD - copied);
    }
    return (size_t)(put_short_literal(out, (uint8_t)in[at], 1) - start);
}

static size_t encode(WeirText data, char *out, size_t room)
{
    if (data.size >= (size_t)2 * TRIAL_SIZE) {
        WeirText trial = {data.data + data.size - TRIAL_SIZE, TRIAL_SIZE};
        size_t general = block_snappy.encode(trial, out, room);
        if (encode_words(trial, (uint8_t *)out) <= general + general / 16) {
            size_t size = encode_words(data, (uint8_t *)out);
            /* The end of the page may have been unlike the rest. */
            if (size * TRIAL_SIZE <= (general + general / 12) * data.size && size < data.size)
                return size;
        }
    }
    return block_snappy.encode(data, out, room);
}

const BlockCodec snappy_doubles = {"snappy", encode};
