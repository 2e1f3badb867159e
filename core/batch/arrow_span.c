/* Every read of an Arrow buffer goes through here, to be checked against its size and the budget.
 */
#include "arrow_import.h"

#include <string.h>

bool span_refuse(const Span *span, const char *fault)
{
    return weir_fail(span->import->error, "the Arrow data is damaged: %s", fault);
}

bool span_refuse_size(const Span *span)
{
    span->import->over_budget = true;
    return weir_fail(span->import->error, "the values take more than 2 GiB");
}

bool span_charge(const Span *span, size_t count, size_t width)
{
    Import *import = span->import;
    size_t size;
    if (__builtin_mul_overflow(count, width, &size) || size > MIN(import->budget, INT32_MAX))
        return span_refuse_size(span);
    import->budget -= size;
    return true;
}

static bool check_range(const Span *span, int64_t buffer, size_t first, size_t count, size_t width)
{
    const WeirArrowAccess *access = span->import->access;
    if (buffer < 0 || buffer >= span->array->n_buffers || !span->array->buffers[buffer])
        return span_refuse(span, "a buffer is missing");
    int64_t size =
        access ? access->size(span->array->buffers[buffer], span->import->error) : INT64_MAX;
    if (size < 0)
        return false;
    size_t items = (size_t)size / width;
    return (first <= items && count <= items - first) ||
           span_refuse(span, "values lie outside their buffer");
}

static bool copy_range(const Span *span, int64_t buffer, size_t offset, void *out, size_t size)
{
    const WeirArrowAccess *access = span->import->access;
    const char *source = span->array->buffers[buffer];
    if (access)
        return access->read(source, (int64_t)offset, out, size, span->import->error);
    memcpy(out, source + offset, size);
    return true;
}

void arrow_reverse_bytes(void *items, size_t count, size_t width)
{
    for (char *item = items; count--; item += width) {
        for (size_t low = 0, high = width - 1; low < high; low++, high--) {
            char byte = item[low];
            item[low] = item[high];
            item[high] = byte;
        }
    }
}

static void fix_byte_order(const Span *span, void *items, size_t count, size_t width)
{
    if (span->import->access && span->import->access->swap_bytes)
        arrow_reverse_bytes(items, count, width);
}

bool span_load_bytes(const Span *span, int64_t buffer, size_t first, size_t count, size_t width,
                     WeirBuffer *out)
{
    if (!count || !width)
        return weir_buffer_reserve(out, 0);
    size_t size = count * width;
    if (!check_range(span, buffer, first, count, width) || !span_charge(span, count, width) ||
        !copy_range(span, buffer, first * width, weir_buffer_reserve(out, size), size))
        return false;
    out->size += size;
    return true;
}

bool span_load_numbers(const Span *span, int64_t buffer, size_t count, size_t width,
                       WeirBuffer *out)
{
    if (!span_load_bytes(span, buffer, span->first, count, width, out))
        return false;
    fix_byte_order(span, out->data + out->size - count * width, count, width);
    return true;
}

bool span_load_integers(const Span *span, int64_t buffer, size_t count, size_t width,
                        WeirBuffer *out)
{
    if (width == sizeof(int64_t))
        return span_load_numbers(span, buffer, count, width, out);
    g_auto(WeirBuffer) narrow = {0};
    if (!span_load_numbers(span, buffer, count, width, &narrow))
        return false;
    int64_t *wide = (int64_t *)weir_buffer_reserve(out, count * sizeof *wide);
    for (size_t i = 0; i < count; i++)
        wide[i] = width == 4   ? ((const int32_t *)narrow.data)[i]
                  : width == 2 ? ((const int16_t *)narrow.data)[i]
                               : ((const int8_t *)narrow.data)[i];
    return true;
}

static bool read_items(const Span *span, void *out, size_t count, bool numbers)
{
    size_t width = span->type->width;
    if (!check_range(span, 1, span->first, count, width) ||
        !copy_range(span, 1, span->first * width, out, count * width))
        return false;
    if (numbers)
        fix_byte_order(span, out, count, width);
    return true;
}

bool span_read_values(const Span *span, void *out, bool numbers)
{
    return read_items(span, out, span->count, numbers);
}

bool span_load_bits(const Span *span, int64_t buffer, WeirBuffer *out)
{
    unsigned shift = span->first % 8;
    size_t size = (shift + span->count + 7) / 8;
    if (!span_load_bytes(span, buffer, span->first / 8, size, 1, out))
        return false;
    uint8_t *bits = (uint8_t *)out->data;
    bits[size] = 0;
    for (size_t i = 0; shift && i < size; i++)
        bits[i] = (uint8_t)(bits[i] >> shift | bits[i + 1] << (8 - shift));
    return true;
}

static bool read_wide_offsets(const Span *span, int32_t *offsets, size_t *base)
{
    g_auto(WeirBuffer) stored = {0};
    if (!span_load_numbers(span, 1, span->count + 1, sizeof(int64_t), &stored))
        return false;
    const int64_t *wide = (const int64_t *)stored.data;
    bool disordered = wide[0] < 0;
    for (size_t i = 0; i < span->count; i++)
        disordered |= wide[i + 1] < wide[i];
    if (disordered)
        return span_refuse(span, "offsets go backwards");
    if (wide[span->count] - wide[0] > INT32_MAX)
        return span_refuse_size(span);
    for (size_t i = 0; i <= span->count; i++)
        offsets[i] = (int32_t)(wide[i] - wide[0]);
    *base = (size_t)wide[0];
    return true;
}

bool span_read_offsets(const Span *span, int32_t *offsets, size_t *base)
{
    size_t count = span->count;
    if (span->type->width == sizeof(int64_t))
        return read_wide_offsets(span, offsets, base);
    if (!read_items(span, offsets, count + 1, true))
        return false;
    int32_t start = offsets[0];
    int disordered = start < 0;
    for (size_t i = 0; i < count; i++)
        disordered |= offsets[i + 1] < offsets[i];
    if (disordered)
        return span_refuse(span, "offsets go backwards");
    for (size_t i = 0; i <= count; i++)
        offsets[i] -= start;
    *base = (size_t)start;
    return true;
}
