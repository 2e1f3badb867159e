/* Snappy: a block is its size and then elements, each a literal or a copy. libsnappy compresses.
 * Its decoder would be most of the time that reading Parquet takes, so that half is here, and is
 * tested against the library's. */
#include "blocks.h"

#include <glib.h>
#include <snappy-c.h>
#include <string.h>

#include "varint.h"

enum { LITERAL, COPY_1, COPY_2, COPY_4 }; /* a tag's low bits; the number is the offset's bytes */

#define LONGEST_SHORT_LITERAL 60
/* The longest copy takes 3 bytes to write. */
#define MOST_EXPANSION 22
/* The quick loop stops this far from an end, so that it may move more bytes than it needs. */
#define MARGIN 80

static size_t encode(WeirText data, char *out, size_t room)
{
    return snappy_compress(data.data, data.size, out, &room) == SNAPPY_OK ? room : 0;
}

typedef struct {
    ByteCursor in;
    uint8_t *start;
    uint8_t *out;
    uint8_t *end;
} Decoder;

static bool read_number(ByteCursor *in, size_t size, size_t *number)
{
    const uint8_t *bytes = cursor_take(in, size);
    for (*number = 0; bytes && size;)
        *number = *number << 8 | bytes[--size];
    return bytes != NULL;
}

/* Any one element, touching nothing beyond it. */
static bool decode_carefully(Decoder *decoder)
{
    unsigned tag = *decoder->in.at++;
    unsigned kind = tag & 3;
    size_t size = tag >> 2;
    size_t room = (size_t)(decoder->end - decoder->out);
    if (kind == LITERAL) {
        if (size >= LONGEST_SHORT_LITERAL &&
            !read_number(&decoder->in, size - LONGEST_SHORT_LITERAL + 1, &size))
            return false;
        const uint8_t *literal = cursor_take(&decoder->in, ++size);
        if (!literal || size > room)
            return false;
        memcpy(decoder->out, literal, size);
        decoder->out += size;
        return true;
    }
    size_t offset;
    if (!read_number(&decoder->in, kind == COPY_4 ? 4 : kind, &offset))
        return false;
    offset |= kind == COPY_1 ? (size_t)(tag >> 5) << 8 : 0;
    size = kind == COPY_1 ? (size & 7) + 4 : size + 1;
    if (size > room || offset - 1 >= (size_t)(decoder->out - decoder->start))
        return false;
    /* A copy may overlap its own result, which doubles what the next step can take. */
    for (const uint8_t *from = decoder->out - offset; size; offset *= 2) {
        size_t step = MIN(size, offset);
        memcpy(decoder->out, from, step);
        decoder->out += step;
        size -= step;
    }
    return true;
}

/* What a tag says, arranged so that literals and copies take the same instructions. */
typedef struct {
    _Alignas(8) uint16_t offset_mask; /* for the two bytes after the tag */
    uint16_t offset_high; /* for a literal, its size, so that it passes for a harmless copy */
    uint16_t size;        /* more than any offset, if the element is no short and simple one */
} Tag;

#define TAG_SIZE(tag) ((tag) % 4 == COPY_1 ? (tag) / 4 % 8 + 4 : (tag) / 4 + 1)
#define TAG_IS_RARE(tag) ((tag) % 4 == COPY_4 || ((tag) % 4 == LITERAL && (tag) / 4 >= 60))
#define TAG(tag)                                                                                   \
    {                                                                                              \
        (tag) % 4 == COPY_1   ? 0xFF                                                               \
        : (tag) % 4 == COPY_2 ? 0xFFFF                                                             \
                              : 0,                                                                 \
            (tag) % 4 == COPY_1    ? (tag) / 32 * 256                                              \
            : (tag) % 4 == LITERAL ? TAG_SIZE(tag)                                                 \
                                   : 0,                                                            \
            TAG_IS_RARE(tag) ? 0xFFFF : TAG_SIZE(tag)                                              \
    }
#define TAGS_4(tag) TAG(tag), TAG((tag) + 1), TAG((tag) + 2), TAG((tag) + 3)
#define TAGS_16(tag) TAGS_4(tag), TAGS_4((tag) + 4), TAGS_4((tag) + 8), TAGS_4((tag) + 12)
#define TAGS_64(tag) TAGS_16(tag), TAGS_16((tag) + 16), TAGS_16((tag) + 32), TAGS_16((tag) + 48)

static const Tag tags[256] = {TAGS_64(0), TAGS_64(64), TAGS_64(128), TAGS_64(192)};

static inline void move16(uint8_t *to, const uint8_t *from)
{
    uint8_t bytes[16];
    memcpy(bytes, from, sizeof bytes);
    memcpy(to, bytes, sizeof bytes);
}

/* The compiler would make a branch of this. */
static inline uintptr_t by_kind(size_t kind, uintptr_t for_literal, uintptr_t for_copy)
{
#ifdef __x86_64__
    __asm__("test %1, %1; cmovz %2, %0" : "+r"(for_copy) : "r"(kind), "r"(for_literal) : "cc");
    return for_copy;
#else
    return kind == LITERAL ? for_literal : for_copy;
#endif
}

/* Goes on until an end is near or an element needs care. No branch depends on an element's kind,
 * which cannot be predicted. */
static void decode_quickly(Decoder *decoder)
{
    if (cursor_left(&decoder->in) <= MARGIN || decoder->end - decoder->out <= MARGIN)
        return;
    const uint8_t *in = decoder->in.at;
    const uint8_t *in_limit = decoder->in.end - MARGIN;
    uint8_t *start = decoder->start;
    size_t at = (size_t)(decoder->out - start);
    size_t limit = (size_t)(decoder->end - start) - MARGIN;
    size_t byte = *in;
    while (in < in_limit && at < limit) {
        const Tag *tag = &tags[byte];
        size_t size = tag->size;
        size_t offset = ((in[1] | in[2] << 8) & tag->offset_mask) + tag->offset_high;
        if (G_UNLIKELY(offset < size || offset > at))
            break;
        size_t kind = byte & 3;
        size_t literal_size = (byte >> 2) + 1;
        const uint8_t *from = in + 1;
        byte = by_kind(kind, from[literal_size], from[kind]);
        in = from + by_kind(kind, literal_size, kind);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        from = (const uint8_t *)by_kind(kind, (uintptr_t)from, (uintptr_t)(start + at - offset));
        move16(start + at, from);
        if (G_UNLIKELY(size > 16)) {
            move16(start + at + 16, from + 16);
            move16(start + at + 32, from + 32);
            move16(start + at + 48, from + 48);
        }
        at += size;
    }
    decoder->in.at = in;
    decoder->out = start + at;
}

/* Returns the first element that it could not decode, or the end of them all. */
static const uint8_t *decode_elements(Decoder *decoder)
{
    while (cursor_left(&decoder->in)) {
        decode_quickly(decoder);
        const uint8_t *element = decoder->in.at;
        if (!decode_carefully(decoder))
            return element;
    }
    return decoder->in.end;
}

size_t block_snappy_decode_part(WeirText elements, WeirBuffer *out, size_t room)
{
    uint8_t *next = (uint8_t *)weir_buffer_reserve(out, room);
    ByteCursor in = cursor_over(elements.data, elements.size);
    Decoder decoder = {in, (uint8_t *)out->data, next, next + room};
    const uint8_t *stop = decode_elements(&decoder);
    out->size += (size_t)(decoder.out - next);
    return (size_t)(stop - in.at);
}

static BlockOutcome decode(WeirText data, char *out, size_t *size)
{
    ByteCursor in = cursor_over(data.data, data.size);
    uint64_t declared;
    if (!varint_read(&in, &declared) || declared / MOST_EXPANSION > data.size)
        return BLOCK_DAMAGED;
    if (declared > *size)
        return BLOCK_NEEDS_ROOM;
    *size = declared;
    Decoder decoder = {in, (uint8_t *)out, (uint8_t *)out, (uint8_t *)out + declared};
    bool whole = decode_elements(&decoder) == in.end && decoder.out == decoder.end;
    return whole ? BLOCK_DECODED : BLOCK_DAMAGED;
}

const BlockCodec block_snappy = {"snappy", encode, decode};
