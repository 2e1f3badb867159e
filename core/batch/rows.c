#include "wide.h"

#include <weir/autoptr.h>

/* A WeirRowPart, with its fixed texts where they can be copied wide. */
typedef struct {
    WeirText before;
    WeirText null;
    const int32_t *offsets;
    const char *data;
    const uint8_t *validity; /* NULL unless NULLs need a text of their own */
} Part;

/* `store` must have the room already, so that earlier texts do not move. */
static WeirText padded(WeirBuffer *store, WeirText text)
{
    WeirText copy = {store->data + store->size, text.size};
    weir_buffer_append(store, text.data, text.size);
    return copy;
}

ALWAYS_INLINE char *join(char *restrict out, const Part *restrict parts, size_t count,
                         size_t length, WeirText row_end, bool short_separators)
{
    for (size_t row = 0; row < length; row++) {
        for (const Part *part = parts; part < parts + count; part++) {
            if (short_separators) {
                memcpy(out, part->before.data, 16);
                out += part->before.size;
            } else {
                out = copy_wide(out, part->before.data, part->before.size);
            }
            if (part->validity) {
                /* Written first, for a NULL's empty value to follow without a branch. */
                size_t is_null = ~part->validity[row >> 3] >> (row & 7) & 1;
                out = copy_wide(out, part->null.data, part->null.size & -is_null);
            }
            int32_t start = part->offsets[row];
            out = copy_wide(out, part->data + start, (size_t)(part->offsets[row + 1] - start));
        }
        out = copy_wide(out, row_end.data, row_end.size);
    }
    return out;
}

void weir_rows_join(WeirBuffer *out, const WeirRowPart *parts, size_t count, size_t length,
                    WeirText row_end)
{
    size_t fixed_size = row_end.size, size = length * row_end.size, longest = 0;
    for (size_t i = 0; i < count; i++)
        fixed_size += parts[i].before.size + parts[i].null.size;
    g_auto(WeirBuffer) store = {0};
    weir_buffer_reserve(&store, fixed_size);

    g_autofree Part *prepared = g_new(Part, count + 1);
    for (size_t i = 0; i < count; i++) {
        const WeirColumn *text = parts[i].text;
        size_t nulls = parts[i].null.size ? weir_column_null_count(text) : 0;
        prepared[i] = (Part){padded(&store, parts[i].before), padded(&store, parts[i].null),
                             text->values, text->data.data, nulls ? text->validity : NULL};
        size += length * parts[i].before.size + nulls * parts[i].null.size + column_text_size(text);
        longest = MAX(longest, parts[i].before.size);
    }
    row_end = padded(&store, row_end);

    char *start = weir_buffer_reserve(out, size);
    char *end = longest <= 16 ? join(start, prepared, count, length, row_end, true)
                              : join(start, prepared, count, length, row_end, false);
    out->size += (size_t)(end - start);
}
