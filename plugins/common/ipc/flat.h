/* As much of FlatBuffers as Arrow's metadata needs. */
#ifndef WEIR_IPC_FLAT_H
#define WEIR_IPC_FLAT_H

#include <weir/base.h>

/* A read outside the bytes gives a default and sets `damaged`, to be checked once at the end. */
typedef struct {
    WeirText bytes;
    bool damaged;
} Flat;

/* An absent table has position 0, and every default. */
typedef struct {
    Flat *flat;
    size_t position;
} FlatTable;

typedef struct {
    Flat *flat;
    size_t position;
    size_t count;
} FlatVector;

FlatTable flat_root(Flat *flat);
int64_t flat_integer(FlatTable table, int slot, size_t width, int64_t fallback);
FlatTable flat_table(FlatTable table, int slot);
FlatVector flat_vector(FlatTable table, int slot, size_t width);
WeirText flat_string(FlatTable table, int slot);
FlatTable flat_table_at(FlatVector vector, size_t index);
/* Copies a scalar or a struct; zeros if there is no such item. */
void flat_item(FlatVector vector, size_t index, void *out, size_t width);

/* Writing goes from the root down: a reference is left open, and pointed at what is written later.
 * Positions are in `out`, where the flatbuffer starts at a multiple of 8. */
#define FLAT_REFERENCE 4

/* A slot of width 0 is absent. `position` is set to where the slot went. */
typedef struct {
    size_t width;
    int64_t value;
    size_t position;
} FlatSlot;

/* Returns the position of the reference to the root. */
size_t flat_begin(WeirBuffer *out);
void flat_put_table(WeirBuffer *out, size_t reference, FlatSlot *slots, size_t count);
/* Without `items` they are open references. Returns the position of the first. */
size_t flat_put_vector(WeirBuffer *out, size_t reference, const void *items, size_t count,
                       size_t width);
void flat_put_string(WeirBuffer *out, size_t reference, WeirText text);
/* Appends zeros up to a multiple of `alignment`. */
void flat_align(WeirBuffer *out, size_t alignment);

#endif
