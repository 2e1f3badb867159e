/* LZO1X, for reading only. A block is a series of instructions: a run of literal bytes, or a match
 * that repeats earlier output and is followed by up to three literals. */
#include "blocks.h"
#include "varint.h"

#include <glib.h>
#include <string.h>

/* The least first byte of each kind of match. What a smaller one means depends on how many literals
 * came just before it. */
enum { FAR_MATCH = 16, MIDDLE_MATCH = 32, NEAR_MATCH = 64 };
/* A block's first byte, if larger than this, opens it with that many more literals. */
enum { OPENING_RUN = 17 };
enum { SHORTEST_RUN = 4, NEAR_WINDOW = 2048, MIDDLE_WINDOW = 16384 };

typedef struct {
    size_t length, distance; /* of the match; zeros if there is none */
    size_t literals;
    bool ends_block;
} Instruction;

/* A field of zeros goes on in the next bytes, where each further zero counts 255. */
static bool read_length(ByteCursor *in, unsigned code, unsigned mask, size_t *length)
{
    *length = code & mask;
    if (*length)
        return true;
    for (*length = mask; in->at < in->end; *length += 255) {
        uint8_t byte = *in->at++;
        if (byte) {
            *length += byte;
            return true;
        }
    }
    return false;
}

static bool read_long_match(ByteCursor *in, unsigned code, Instruction *next)
{
    bool is_far = code < MIDDLE_MATCH;
    const uint8_t *tail =
        read_length(in, code, is_far ? 7 : 31, &next->length) ? cursor_take(in, 2) : NULL;
    if (!tail)
        return false;
    size_t offset = (size_t)(tail[0] >> 2 | tail[1] << 6);
    next->length += 2;
    next->distance = offset + (!is_far ? 1 : code & 8 ? 2 * MIDDLE_WINDOW : MIDDLE_WINDOW);
    next->literals = tail[0] & 3;
    next->ends_block = is_far && next->distance == MIDDLE_WINDOW;
    return true;
}

static bool read_short_match(ByteCursor *in, unsigned code, bool after_run, Instruction *next)
{
    const uint8_t *tail = cursor_take(in, 1);
    if (!tail)
        return false;
    size_t high = *tail;
    if (code >= NEAR_MATCH) {
        next->length = (code >> 5) + 1;
        next->distance = (high << 3 | (code >> 2 & 7)) + 1;
    } else {
        next->length = after_run ? 3 : 2;
        next->distance = (high << 2 | code >> 2) + 1 + (after_run ? NEAR_WINDOW : 0);
    }
    next->literals = code & 3;
    return true;
}

static bool read_instruction(ByteCursor *in, bool is_first, size_t literals_before,
                             Instruction *next)
{
    *next = (Instruction){0};
    if (!cursor_left(in))
        return false;
    unsigned code = *in->at++;
    if (is_first && code > OPENING_RUN) {
        next->literals = code - OPENING_RUN;
        return true;
    }
    if (code >= FAR_MATCH && code < NEAR_MATCH)
        return read_long_match(in, code, next);
    if (code >= NEAR_MATCH || literals_before)
        return read_short_match(in, code, literals_before >= SHORTEST_RUN, next);
    bool found = read_length(in, code, 15, &next->literals);
    next->literals += SHORTEST_RUN - 1;
    return found;
}

/* A match may overlap what it writes. Each copy then doubles the span that the next can take. */
static void repeat(char *to, size_t distance, size_t length)
{
    for (const char *from = to - distance, *end = to + length; to < end;) {
        size_t size = (size_t)MIN(to - from, end - to);
        memcpy(to, from, size);
        to += size;
    }
}

static BlockOutcome decode(WeirText data, char *out, size_t *size)
{
    ByteCursor in = cursor_over(data.data, data.size);
    Instruction next = {0};
    size_t filled = 0;
    while (read_instruction(&in, !filled, next.literals, &next)) {
        if (next.ends_block) {
            *size = filled;
            return cursor_left(&in) ? BLOCK_DAMAGED : BLOCK_DECODED;
        }
        const uint8_t *literals = cursor_take(&in, next.literals);
        if (!literals || next.distance > filled)
            return BLOCK_DAMAGED;
        if (next.length + next.literals > *size - filled)
            return BLOCK_NEEDS_ROOM;
        repeat(out + filled, next.distance, next.length);
        memcpy(out + filled + next.length, literals, next.literals);
        filled += next.length + next.literals;
    }
    return BLOCK_DAMAGED;
}

const BlockCodec block_lzo = {"LZO", NULL, decode};
