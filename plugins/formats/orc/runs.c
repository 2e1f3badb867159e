/* ORC's run-length codes. Integers are summed as unsigned, for the writers let them wrap. */
#include "stream.h"

#include <string.h>

/* More than the longest run takes: a header, 512 values of 64 bits, and 31 patches. */
#define RUN_BYTES 4608
#define SHORTEST_REPEAT 3
#define MOST_PATCHES 31
#define WIDE_BYTES 19

enum { SHORT_REPEAT, DIRECT, PATCHED_BASE, DELTA };

static const uint8_t widths[32] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                   17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64};

/* Packed from the high bit down. The bytes are padded, and no width past 56 starts inside a byte.
 */
static bool unpack(ByteCursor *bytes, unsigned width, uint64_t *out, size_t count)
{
    const uint8_t *packed = cursor_take(bytes, (count * width + 7) / 8);
    if (!packed)
        return false;
    for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
        uint64_t word;
        memcpy(&word, packed + bit / 8, sizeof word);
        out[i] = GUINT64_FROM_BE(word) << bit % 8 >> (64 - width);
    }
    return true;
}

static void unzigzag(const OrcRuns *runs, uint64_t *values, size_t count)
{
    if (!runs->is_signed)
        return;
    for (size_t i = 0; i < count; i++)
        values[i] = (uint64_t)zigzag_decode(values[i]);
}

static void fill_steps(uint64_t *out, size_t count, uint64_t step)
{
    uint64_t value = out[0];
    for (size_t i = 0; i < count; i++, value += step)
        out[i] = value;
}

/* The decoders return the length of the run, or 0 if it is malformed. */
static size_t decode_version1(OrcRuns *runs, uint64_t *out)
{
    ByteCursor *bytes = &runs->stream.bytes;
    int8_t head = (int8_t)*bytes->at++;
    const uint8_t *step = head >= 0 ? cursor_take(bytes, 1) : NULL;
    size_t stored = head >= 0 ? 1 : (size_t)-head;
    for (size_t i = 0; i < stored; i++) {
        if (!varint_read(bytes, &out[i]))
            return 0;
    }
    unzigzag(runs, out, stored);
    if (!step)
        return stored;
    fill_steps(out, (size_t)head + SHORTEST_REPEAT, (uint64_t)(int8_t)*step);
    return (size_t)head + SHORTEST_REPEAT;
}

static bool decode_patched(ByteCursor *bytes, unsigned width, uint64_t *out, size_t count)
{
    const uint8_t *head = cursor_take(bytes, 2);
    if (!head)
        return false;
    unsigned base_width = 8 * ((head[0] >> 5) + 1u);
    unsigned patch_width = widths[head[0] & 31];
    unsigned entry_width = patch_width + (head[1] >> 5) + 1;
    size_t patch_count = head[1] & 31;
    if (entry_width > 64 || width == 64)
        return false;
    const uint8_t *rounded = widths;
    while (*rounded < entry_width)
        rounded++;
    uint64_t base;
    uint64_t patches[MOST_PATCHES];
    if (!unpack(bytes, base_width, &base, 1) || !unpack(bytes, width, out, count) ||
        !unpack(bytes, *rounded, patches, patch_count))
        return false;
    for (size_t i = 0, place = 0; i < patch_count; i++) {
        place += patches[i] >> patch_width;
        if (place >= count)
            return false;
        out[place] |= (patches[i] & ((UINT64_C(1) << patch_width) - 1)) << width;
    }
    uint64_t sign = UINT64_C(1) << (base_width - 1);
    base = base & sign ? -(base ^ sign) : base;
    for (size_t i = 0; i < count; i++)
        out[i] += base;
    return true;
}

static bool decode_delta(OrcRuns *runs, unsigned width, uint64_t *out, size_t count)
{
    ByteCursor *bytes = &runs->stream.bytes;
    int64_t step;
    if (!varint_read(bytes, out) || !varint_read_signed(bytes, &step))
        return false;
    unzigzag(runs, out, 1);
    /* The code for one bit means none here: every step is the same. */
    fill_steps(out, width == 1 ? count : MIN(count, 2), (uint64_t)step);
    if (width == 1 || count <= 2)
        return true;
    if (!unpack(bytes, width, out + 2, count - 2))
        return false;
    uint64_t value = out[1];
    for (size_t i = 2; i < count; i++)
        out[i] = value += step < 0 ? -out[i] : out[i];
    return true;
}

static size_t decode_version2(OrcRuns *runs, uint64_t *out)
{
    ByteCursor *bytes = &runs->stream.bytes;
    unsigned head = *bytes->at++;
    if (head >> 6 == SHORT_REPEAT) {
        if (!unpack(bytes, 8 * ((head >> 3) + 1), out, 1))
            return 0;
        unzigzag(runs, out, 1);
        fill_steps(out, (head & 7) + SHORTEST_REPEAT, 0);
        return (head & 7) + SHORTEST_REPEAT;
    }
    if (!cursor_left(bytes))
        return 0;
    size_t count = ((head & 1) << 8 | *bytes->at++) + 1;
    unsigned width = widths[head >> 1 & 31];
    if (head >> 6 == PATCHED_BASE)
        return decode_patched(bytes, width, out, count) ? count : 0;
    if (head >> 6 == DELTA)
        return decode_delta(runs, width, out, count) ? count : 0;
    if (!unpack(bytes, width, out, count))
        return 0;
    unzigzag(runs, out, count);
    return count;
}

static inline bool ensure(OrcStream *stream, size_t size, WeirError **error)
{
    return cursor_left(&stream->bytes) >= size || stream_fill(stream, size, error);
}

bool runs_decode(OrcRuns *runs, int64_t *out, size_t *count, WeirError **error)
{
    *count = 0;
    if (!ensure(&runs->stream, RUN_BYTES, error))
        return false;
    if (!cursor_left(&runs->stream.bytes))
        return true;
    *count = (runs->version2 ? decode_version2 : decode_version1)(runs, (uint64_t *)out);
    return *count || orc_fail(error, "a run of integers is malformed");
}

bool runs_read_integers(OrcRuns *runs, int64_t *out, size_t count, WeirError **error)
{
    for (size_t given; count; out += given, count -= given) {
        if (runs->next == runs->count && count >= LONGEST_RUN) {
            if (!runs_decode(runs, out, &given, error))
                return false;
        } else {
            if (!runs->run)
                runs->run = g_new(int64_t, LONGEST_RUN);
            if (runs->next == runs->count) {
                runs->next = 0;
                if (!runs_decode(runs, runs->run, &runs->count, error))
                    return false;
            }
            given = MIN(count, runs->count - runs->next);
            memcpy(out, runs->run + runs->next, given * sizeof *out);
            runs->next += given;
        }
        if (!given)
            return stream_fail_short(error);
    }
    return true;
}

bool runs_read_bytes(OrcRuns *runs, uint8_t *out, size_t count, WeirError **error)
{
    for (size_t given; count; out += given, count -= given) {
        if (!runs->count) {
            int8_t head;
            if (!stream_read(&runs->stream, &head, 1, error) ||
                (head >= 0 && !stream_read(&runs->stream, &runs->repeated, 1, error)))
                return false;
            runs->repeating = head >= 0;
            runs->count = (size_t)(head >= 0 ? head + SHORTEST_REPEAT : -head);
        }
        given = MIN(count, runs->count);
        runs->count -= given;
        if (runs->repeating)
            memset(out, runs->repeated, given);
        else if (!stream_read(&runs->stream, out, given, error))
            return false;
    }
    return true;
}

static size_t take_held_bits(OrcRuns *runs, uint8_t *out, size_t count)
{
    size_t given = MIN(count, runs->bits_left);
    for (size_t i = 0; i < given; i++)
        out[i] = runs->bits >> --runs->bits_left & 1;
    return given;
}

bool runs_read_booleans(OrcRuns *runs, uint8_t *out, size_t count, WeirError **error)
{
    size_t held = take_held_bits(runs, out, count);
    out += held;
    count -= held;
    if (!runs_read_bytes(runs, out, count / 8, error))
        return false;
    /* Backwards, to widen in place. The product puts each bit at the top of a byte of its own. */
    for (size_t i = count / 8; i-- > 0;) {
        uint64_t spread =
            (out[i] * UINT64_C(0x8040201008040201) >> 7) & UINT64_C(0x0101010101010101);
        memcpy(out + 8 * i, &spread, sizeof spread);
    }
    if (count % 8 == 0)
        return true;
    if (!runs_read_bytes(runs, &runs->bits, 1, error))
        return false;
    runs->bits_left = 8;
    take_held_bits(runs, out + count / 8 * 8, count % 8);
    return true;
}

static bool read_wide(ByteCursor *bytes, WeirInt128 *value)
{
    __extension__ unsigned __int128 bits = 0;
    for (unsigned shift = 0; shift < 128 && cursor_left(bytes); shift += 7) {
        uint8_t byte = *bytes->at++;
        bits |= (__typeof__(bits))(byte & 0x7F) << shift;
        if (byte < 0x80) {
            *value = (WeirInt128)(bits >> 1) ^ -(WeirInt128)(bits & 1);
            return shift < 126 || byte < 4;
        }
    }
    return false;
}

bool stream_read_wide(OrcStream *stream, WeirInt128 *out, size_t count, WeirError **error)
{
    for (size_t i = 0; i < count; i++) {
        if (!ensure(stream, WIDE_BYTES, error))
            return false;
        ByteCursor ahead = stream->bytes;
        int64_t narrow;
        if (varint_read_signed(&ahead, &narrow)) {
            out[i] = narrow;
            stream->bytes = ahead;
        } else if (!read_wide(&stream->bytes, &out[i])) {
            return orc_fail(error, "a decimal is cut short or has more than 128 bits");
        }
    }
    return true;
}

void runs_clear(OrcRuns *runs)
{
    stream_clear(&runs->stream);
    g_free(runs->run);
}
