#include "records.h"

#include <string.h>

enum { HEADER_SIZE = 4, WIDE = 1 << 0, HAS_PHONETICS = 1 << 2, HAS_RUNS = 1 << 3, RUN_SIZE = 4 };

static const uint8_t *bytes_at(const Records *records, size_t at)
{
    return (const uint8_t *)records->stream.data + at;
}

bool records_next(Records *records)
{
    size_t left = records->end <= records->stream.size ? records->stream.size - records->end : 0;
    const uint8_t *header = left >= HEADER_SIZE ? bytes_at(records, records->end) : NULL;
    size_t size = header ? header[2] | (size_t)header[3] << 8 : 0;
    records->damaged |= !header || size > left - HEADER_SIZE;
    if (!header || records->damaged)
        return false;
    records->type = (uint16_t)(header[0] | header[1] << 8);
    records->at = records->end + HEADER_SIZE;
    records->end = records->at + size;
    return true;
}

/* Makes sure that a byte is left. */
static bool go_on(Records *records)
{
    while (!records->damaged && records->at == records->end)
        records->damaged = !records_next(records) || records->type != RECORD_CONTINUE;
    return !records->damaged;
}

uint64_t records_read(Records *records, size_t size)
{
    uint64_t value = 0;
    if (G_LIKELY(size <= records->end - records->at)) {
        memcpy(&value, bytes_at(records, records->at), sizeof value);
        records->at += size;
        return GUINT64_FROM_LE(value) & UINT64_MAX >> (64 - 8 * size);
    }
    for (size_t i = 0; i < size && go_on(records); i++)
        value |= (uint64_t)*bytes_at(records, records->at++) << 8 * i;
    return value;
}

void records_skip(Records *records, size_t size)
{
    while (size && go_on(records)) {
        size_t step = MIN(size, records->end - records->at);
        records->at += step;
        size -= step;
    }
}

static void read_in_code_page(Records *records, size_t length, WeirBuffer *out)
{
    g_autofree char *bytes = g_malloc(length + 1);
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)records_read(records, 1);
    size_t size;
    g_autofree char *text =
        g_convert(bytes, (gssize)length, "UTF-8", records->encoding, NULL, &size, NULL);
    /* What does not convert stays as it is, and the core refuses its row as invalid UTF-8. */
    weir_buffer_append(out, text ? text : bytes, text ? size : length);
}

/* Where the characters go on in a new record, it says again whether they are wide. */
static void read_characters(Records *records, size_t length, bool wide, WeirBuffer *out)
{
    char *text = weir_buffer_reserve(out, 3 * length + 1), *next = text;
    gunichar high = 0;
    for (size_t i = 0; i < length && !records->damaged; i++) {
        if (records->at == records->end)
            wide = records_read(records, 1) & WIDE;
        gunichar unit = (gunichar)records_read(records, wide ? 2 : 1);
        if (high && (unit & 0xfc00) == 0xdc00) {
            next -= 3;
            unit = 0x10000 + ((high & 0x3ff) << 10) + (unit & 0x3ff);
        }
        high = unit >> 10 == 0xd800 >> 10 ? unit : 0;
        if (unit < 0x80)
            *next++ = (char)unit;
        else
            next += g_unichar_to_utf8(unit, next);
    }
    out->size += (size_t)(next - text);
}

void records_read_string(Records *records, size_t length_size, WeirBuffer *out)
{
    size_t length = records_read(records, length_size);
    if (!records->unicode) {
        read_in_code_page(records, length, out);
        return;
    }
    /* Some writers end an empty string before its flags. */
    if (!length && records->at == records->end)
        return;
    uint64_t flags = records_read(records, 1);
    size_t extra = flags & HAS_RUNS ? records_read(records, 2) * RUN_SIZE : 0;
    extra += flags & HAS_PHONETICS ? records_read(records, 4) : 0;
    read_characters(records, length, flags & WIDE, out);
    records_skip(records, extra);
}

void records_set_code_page(Records *records, unsigned code_page)
{
    if (code_page == 10000 || code_page == 32768)
        g_strlcpy(records->encoding, "MACINTOSH", sizeof records->encoding);
    else if (code_page == 32769 || code_page == 367 || code_page == 1200 || !code_page)
        g_strlcpy(records->encoding, "CP1252", sizeof records->encoding);
    else
        g_snprintf(records->encoding, sizeof records->encoding, "CP%u", code_page);
}
