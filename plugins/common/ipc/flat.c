#include "flat.h"

#include <string.h>

#define VTABLE_HEAD 4

static bool holds(Flat *flat, size_t position, size_t size)
{
    bool inside = position <= flat->bytes.size && size <= flat->bytes.size - position;
    flat->damaged |= !inside;
    return inside;
}

static uint64_t load(Flat *flat, size_t position, size_t width)
{
    uint64_t bits = 0;
    if (holds(flat, position, width))
        memcpy(&bits, flat->bytes.data + position, width);
    return bits;
}

static size_t follow(Flat *flat, size_t reference)
{
    return reference + load(flat, reference, FLAT_REFERENCE);
}

static size_t find_slot(FlatTable table, int slot)
{
    if (!table.position)
        return 0;
    size_t vtable = table.position - (size_t)(int32_t)load(table.flat, table.position, 4);
    size_t entry = VTABLE_HEAD + 2 * (size_t)slot;
    size_t offset = entry < load(table.flat, vtable, 2) ? load(table.flat, vtable + entry, 2) : 0;
    return offset ? table.position + offset : 0;
}

FlatTable flat_root(Flat *flat)
{
    return (FlatTable){flat, follow(flat, 0)};
}

int64_t flat_integer(FlatTable table, int slot, size_t width, int64_t fallback)
{
    size_t position = find_slot(table, slot);
    size_t spare = 64 - 8 * width;
    return position ? (int64_t)(load(table.flat, position, width) << spare) >> spare : fallback;
}

FlatTable flat_table(FlatTable table, int slot)
{
    size_t position = find_slot(table, slot);
    return (FlatTable){table.flat, position ? follow(table.flat, position) : 0};
}

FlatVector flat_vector(FlatTable table, int slot, size_t width)
{
    size_t position = flat_table(table, slot).position;
    size_t count = position ? load(table.flat, position, 4) : 0;
    if (!count || !holds(table.flat, position + 4, count * width))
        return (FlatVector){table.flat};
    return (FlatVector){table.flat, position + 4, count};
}

WeirText flat_string(FlatTable table, int slot)
{
    FlatVector vector = flat_vector(table, slot, 1);
    return (WeirText){vector.count ? table.flat->bytes.data + vector.position : "", vector.count};
}

FlatTable flat_table_at(FlatVector vector, size_t index)
{
    return (FlatTable){vector.flat, follow(vector.flat, vector.position + index * FLAT_REFERENCE)};
}

void flat_item(FlatVector vector, size_t index, void *out, size_t width)
{
    if (index < vector.count) {
        memcpy(out, vector.flat->bytes.data + vector.position + index * width, width);
        return;
    }
    memset(out, 0, width);
    vector.flat->damaged = true;
}

static size_t put_zeros(WeirBuffer *out, size_t size)
{
    memset(weir_buffer_reserve(out, size), 0, size);
    out->size += size;
    return out->size - size;
}

static void store(WeirBuffer *out, size_t position, int64_t value, size_t width)
{
    memcpy(out->data + position, &value, width);
}

static void point_here(WeirBuffer *out, size_t reference)
{
    store(out, reference, (int64_t)(out->size - reference), FLAT_REFERENCE);
}

void flat_align(WeirBuffer *out, size_t alignment)
{
    put_zeros(out, (alignment - out->size % alignment) % alignment);
}

size_t flat_begin(WeirBuffer *out)
{
    return put_zeros(out, FLAT_REFERENCE);
}

void flat_put_table(WeirBuffer *out, size_t reference, FlatSlot *slots, size_t count)
{
    flat_align(out, 2);
    size_t vtable = put_zeros(out, VTABLE_HEAD + 2 * count);
    flat_align(out, 4);
    point_here(out, reference);
    size_t table = put_zeros(out, 4);
    store(out, table, (int64_t)(table - vtable), 4);
    for (size_t i = 0; i < count; i++) {
        if (!slots[i].width)
            continue;
        flat_align(out, slots[i].width);
        slots[i].position = put_zeros(out, slots[i].width);
        store(out, slots[i].position, slots[i].value, slots[i].width);
        store(out, vtable + VTABLE_HEAD + 2 * i, (int64_t)(slots[i].position - table), 2);
    }
    store(out, vtable, (int64_t)(VTABLE_HEAD + 2 * count), 2);
    store(out, vtable + 2, (int64_t)(out->size - table), 2);
}

size_t flat_put_vector(WeirBuffer *out, size_t reference, const void *items, size_t count,
                       size_t width)
{
    /* Structs of 64-bit numbers must start at a multiple of 8, just after the count. */
    flat_align(out, 4);
    if (width >= 8 && out->size % 8 == 0)
        put_zeros(out, 4);
    point_here(out, reference);
    size_t head = put_zeros(out, 4 + count * width);
    store(out, head, (int64_t)count, 4);
    if (items)
        memcpy(out->data + head + 4, items, count * width);
    return head + 4;
}

void flat_put_string(WeirBuffer *out, size_t reference, WeirText text)
{
    flat_put_vector(out, reference, text.data, text.size, 1);
    put_zeros(out, 1);
}
