/* Imports Arrow's strings and binaries: with offsets, of fixed size, and as views. */
#include "arrow_import.h"

#include <string.h>
#include <weir/foreign.h>

#define INLINE_SIZE 12
#define FIRST_VIEWED_BUFFER 2
/* Reading past this many unwanted bytes is cheaper than another read. */
#define WORTH_SKIPPING 256

typedef struct {
    int32_t size;
    char prefix[4]; /* a short value starts here, and runs on over the rest */
    int32_t buffer;
    int32_t offset;
} View;

/* Arrow lets a NULL have bytes, and a column does not. */
static void empty_nulls(const Span *span, WeirColumn *column)
{
    int32_t *offsets = column->values;
    int32_t dropped = 0;
    for (size_t row = 0; span->validity && row < span->count; row++) {
        int32_t size = offsets[row + 1] - dropped - offsets[row];
        char *place = column->data.data + offsets[row];
        if (span_is_null(span, row))
            dropped += size;
        else if (dropped)
            memmove(place, place + dropped, (size_t)size);
        offsets[row + 1] -= dropped;
    }
    column->data.size -= (size_t)dropped;
}

static bool import_ranges(const Span *span, WeirColumn *column)
{
    int32_t *offsets = column->values;
    size_t width = span->type->width;
    size_t base = 0;
    if (span->type->layout == ARROW_FIXED_BYTES) {
        if (!span_load_bytes(span, 1, span->first, span->count, width, &column->data))
            return false;
        for (size_t row = 0; row <= span->count; row++)
            offsets[row] = (int32_t)(row * width);
    } else if (!span_read_offsets(span, offsets, &base) ||
               !span_load_bytes(span, 2, base, (size_t)offsets[span->count], 1, &column->data)) {
        return false;
    }
    empty_nulls(span, column);
    return true;
}

static bool measure_views(const Span *span, View *views, int32_t *offsets, size_t *total)
{
    bool swap = span->import->access && span->import->access->swap_bytes;
    size_t size = 0;
    for (size_t row = 0; row < span->count; row++) {
        View *view = &views[row];
        if (swap) {
            arrow_reverse_bytes(&view->size, 1, sizeof view->size);
            arrow_reverse_bytes(&view->buffer, view->size > INLINE_SIZE ? 2 : 0, sizeof(int32_t));
        }
        if (span_is_null(span, row))
            view->size = 0;
        if (view->size < 0 || (view->size > INLINE_SIZE && (view->buffer | view->offset) < 0))
            return span_refuse(span, "a view has a negative size or offset");
        size += (size_t)view->size;
        offsets[row + 1] = (int32_t)size;
    }
    *total = size;
    return span_charge(span, size, 1);
}

/* A part of one buffer that holds the long values of neighbouring rows. */
typedef struct {
    size_t start;
    size_t end;
    size_t next_row;
} Stretch;

static Stretch find_stretch(const View *views, size_t row, size_t count)
{
    int32_t buffer = views[row].buffer;
    size_t start = SIZE_MAX;
    size_t end = 0;
    size_t worth = 0;
    for (; row < count; row++) {
        const View *view = &views[row];
        if (view->size <= INLINE_SIZE)
            continue;
        size_t low = MIN(start, (size_t)view->offset);
        size_t high = MAX(end, (size_t)view->offset + (size_t)view->size);
        worth += (size_t)view->size + WORTH_SKIPPING;
        if (view->buffer != buffer || high - low > worth)
            break;
        start = low;
        end = high;
    }
    return (Stretch){start, end, row};
}

static bool import_views(const Span *span, WeirColumn *column)
{
    g_auto(WeirBuffer) stored = {0};
    g_auto(WeirBuffer) bytes = {0};
    int32_t *offsets = column->values;
    size_t total = 0;
    if (!span_load_bytes(span, 1, span->first, span->count, sizeof(View), &stored) ||
        !measure_views(span, (View *)stored.data, offsets, &total))
        return false;
    const View *views = (const View *)stored.data;
    char *data = weir_buffer_reserve(&column->data, total);
    column->data.size = total;
    Stretch stretch = {0};
    for (size_t row = 0; row < span->count; row++) {
        const View *view = &views[row];
        if (view->size <= INLINE_SIZE) {
            memcpy(data + offsets[row], (const char *)view + offsetof(View, prefix), INLINE_SIZE);
            continue;
        }
        if (row >= stretch.next_row) {
            stretch = find_stretch(views, row, span->count);
            span->import->budget += bytes.size;
            bytes.size = 0;
            if (!span_load_bytes(span, FIRST_VIEWED_BUFFER + (int64_t)view->buffer, stretch.start,
                                 stretch.end - stretch.start, 1, &bytes))
                return false;
        }
        memcpy(data + offsets[row], bytes.data + ((size_t)view->offset - stretch.start),
               (size_t)view->size);
    }
    return true;
}

static bool compact_json(const Span *span, WeirColumn *column)
{
    g_auto(WeirBuffer) spaced = column->data;
    column->data = (WeirBuffer){0};
    weir_buffer_reserve(&column->data, spaced.size);
    int32_t *offsets = column->values;
    int32_t start = 0;
    for (size_t row = 0; row < span->count; row++) {
        WeirText text = {spaced.data + start, (size_t)(offsets[row + 1] - start)};
        if (!span_is_null(span, row) && !weir_json_append_compact(&column->data, text))
            return span_refuse(span, "a value of type arrow.json is not JSON");
        start = offsets[row + 1];
        offsets[row + 1] = (int32_t)column->data.size;
    }
    return true;
}

bool arrow_import_bytes(const Span *span, WeirColumn *column)
{
    if (!(span->type->layout == ARROW_VIEWS ? import_views : import_ranges)(span, column))
        return false;
    if (column->type != WEIR_BINARY && !weir_column_is_utf8(column))
        return span_refuse(span, "a string is not valid UTF-8");
    return column->type != WEIR_JSON || compact_json(span, column);
}
