#include "classes.h"

#include <glib.h>

enum { PROBED_BYTES = 4096 };

static bool is_binary_byte(uint8_t byte)
{
    bool is_delimiter = byte == 0x01 || byte == 0x1f;
    return byte < ' ' && !g_ascii_isspace(byte) && byte != '\033' && !is_delimiter;
}

/* Any text can be read as a table, so this is the format of last resort. */
static int probe(WeirText head)
{
    size_t size = MIN(head.size, PROBED_BYTES), odd[2] = {0};
    const uint8_t *data = (const uint8_t *)head.data;
    if (size >= 2 && data[0] + data[1] == 0xff + 0xfe)
        return 1;
    size_t zeros[2] = {0};
    for (size_t i = 0; i < size; i++) {
        odd[i & 1] += is_binary_byte(data[i]);
        zeros[i & 1] += !data[i];
    }
    /* In UTF-16 without a mark, every other byte is zero and the rest are text. */
    for (size_t half = 0; half < 2; half++)
        if (zeros[half] * 4 > size && odd[!half] * 50 <= size)
            return 1;
    return odd[0] + odd[1] <= 1 + size / 50;
}

static const WeirPlugin csv = {
    .size = sizeof(WeirPlugin),
    .name = "csv",
    .summary = "Text with commas, or any other delimiter, between fields",
    .flags = WEIR_FORMAT_TEXT_TABLE,
    .suffixes = "csv|txt",
    .media_types = "text/csv|application/csv",
    .probe = probe,
    .reader = &csv_reader,
    .writer = &csv_writer,
};

static const WeirPlugin tsv = {
    .size = sizeof(WeirPlugin),
    .name = "tsv",
    .summary = "Text with tabs between fields",
    .flags = WEIR_FORMAT_TEXT_TABLE,
    .suffixes = "tsv|tab",
    .media_types = "text/tab-separated-values",
    .reader = &tsv_reader,
    .writer = &tsv_writer,
};

static const WeirPlugin fixed_width = {
    .size = sizeof(WeirPlugin),
    .name = "fixed",
    .aliases = "fwf|fixed-width|fixed_width",
    .summary = "Text with each field at a fixed place in its line",
    .flags = WEIR_FORMAT_TEXT_TABLE,
    .suffixes = "fwf|prn",
    .reader = &fixed_width_reader,
};

WEIR_MODULE(&csv, &tsv, &fixed_width)
