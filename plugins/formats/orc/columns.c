/* Whole columns. ORC stores nothing for a NULL, not even in the children of its column, so the
 * values that are there are read first and then spread over the rows. */
#include "stripe.h"

#include <string.h>
#include <weir/nested.h>

/* A few bytes of lengths can claim any number of items. */
#define MOST_ITEMS ((size_t)1 << 25)

typedef struct {
    uint8_t *flags; /* 1 for each row with a value; NULL if all have one */
    size_t rows;
    size_t values;
} Presence;

static void presence_clear(Presence *presence)
{
    g_free(presence->flags);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Presence, presence_clear)

static bool read_presence(OrcColumn *from, size_t rows, Presence *presence, WeirError **error)
{
    *presence = (Presence){NULL, rows, rows};
    if (!from->has_nulls || !rows)
        return true;
    uint8_t *flags = presence->flags = g_malloc(rows + 8);
    memset(flags + rows, 1, 8);
    if (!runs_read_booleans(&from->streams[STREAM_PRESENT], flags, rows, error))
        return false;
    size_t values = 0;
    for (size_t row = 0; row < rows; row++)
        values += flags[row];
    presence->values = values;
    return true;
}

/* Backwards, so that it can be done in place. The width is a constant wherever this is inlined. */
static inline void spread_values(char *values, size_t width, const Presence *presence)
{
    for (size_t row = presence->rows, left = presence->values; row > left; row--) {
        if (presence->flags[row - 1])
            memcpy(values + (row - 1) * width, values + --left * width, width);
        else
            memset(values + (row - 1) * width, 0, width);
    }
}

static void spread_validity(WeirColumn *column, const Presence *presence)
{
    bool had_nulls = column->validity;
    uint8_t *validity = weir_column_validity(column);
    if (had_nulls) {
        for (size_t row = presence->rows, left = presence->values; row-- > 0;) {
            bool valid = presence->flags[row] && !weir_column_is_null(column, --left);
            validity[row >> 3] =
                (uint8_t)((validity[row >> 3] & ~(1u << (row & 7))) | (unsigned)valid << (row & 7));
        }
        return;
    }
    /* The product gathers the low bit of each of eight bytes in the top byte. */
    for (size_t row = 0; row < presence->rows; row += 8) {
        uint64_t flags;
        memcpy(&flags, presence->flags + row, sizeof flags);
        validity[row / 8] = (uint8_t)(flags * UINT64_C(0x0102040810204080) >> 56);
    }
}

static WeirColumn *spread(WeirColumn *column, const Presence *presence)
{
    if (!column || presence->values == presence->rows)
        return column;
    weir_column_reserve(column, presence->rows - presence->values);
    spread_validity(column, presence);
    size_t width = weir_type_width(column->type);
    if (weir_type_has_offsets(column->type)) {
        int32_t *offsets = column->values;
        for (size_t row = presence->rows, left = presence->values; row > left; row--) {
            offsets[row] = offsets[left];
            left -= presence->flags[row - 1];
        }
    } else if (width == sizeof(int64_t)) {
        spread_values(column->values, sizeof(int64_t), presence);
    } else if (width == sizeof(int32_t)) {
        spread_values(column->values, sizeof(int32_t), presence);
    } else {
        spread_values(column->values, width, presence);
    }
    column->length = presence->rows;
    return column;
}

static WeirColumn *read_column(StripeReader *stripe, size_t position, size_t count,
                               WeirError **error);

/* Child i has counts[i] rows, or counts[0] if `same`. */
static GPtrArray *read_children(StripeReader *stripe, const OrcType *type, const size_t *counts,
                                bool same, WeirError **error)
{
    g_autoptr(GPtrArray) children =
        g_ptr_array_new_with_free_func((GDestroyNotify)weir_column_unref);
    for (size_t i = 0; i < type->children->len; i++) {
        WeirColumn *child = read_column(stripe, orc_child(type, i), counts[same ? 0 : i], error);
        if (!child)
            return NULL;
        g_ptr_array_add(children, child);
    }
    return g_steal_pointer(&children);
}

static WeirColumn *read_shaped(StripeReader *stripe, OrcColumn *from, size_t count,
                               WeirError **error)
{
    g_autofree int32_t *offsets = NULL;
    size_t items = count;
    if (from->type->kind != ORC_STRUCT) {
        offsets = g_new0(int32_t, count + 1);
        if (!stripe_read_offsets(stripe, from, offsets, count, error))
            return NULL;
        items = (size_t)offsets[count];
    }
    if (items > MOST_ITEMS) {
        weir_fail(error, "neighbouring lists or maps claim %zu items, and weir holds up to %zu",
                  items, MOST_ITEMS);
        return NULL;
    }
    g_autoptr(GPtrArray) children = read_children(stripe, from->type, &items, true, error);
    return children ? weir_nest(&from->type->field, (WeirColumn **)children->pdata, offsets, NULL,
                                count, error)
                    : NULL;
}

static WeirColumn *read_union(StripeReader *stripe, OrcColumn *from, size_t count,
                              WeirError **error)
{
    g_autofree uint8_t *tags = g_malloc(count);
    g_autofree uint32_t *rows = g_new(uint32_t, count);
    g_autofree size_t *counts = g_new0(size_t, from->type->children->len);
    if (!runs_read_bytes(&from->streams[STREAM_DATA], tags, count, error))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (tags[i] >= from->type->children->len) {
            orc_fail(error, "a union has no such branch");
            return NULL;
        }
        rows[i] = (uint32_t)counts[tags[i]]++;
    }
    g_autoptr(GPtrArray) branches = read_children(stripe, from->type, counts, false, error);
    return branches ? weir_nest_union(from->type->child_fields, (WeirColumn **)branches->pdata,
                                      tags, rows, count, error)
                    : NULL;
}

static WeirColumn *read_column(StripeReader *stripe, size_t position, size_t count,
                               WeirError **error)
{
    OrcColumn *from = &stripe->columns[position];
    g_auto(Presence) presence = {0};
    if (!read_presence(from, count, &presence, error))
        return NULL;
    if (from->type->kind == ORC_UNION)
        return spread(read_union(stripe, from, presence.values, error), &presence);
    if (from->type->field.type == WEIR_JSON)
        return spread(read_shaped(stripe, from, presence.values, error), &presence);
    g_autoptr(WeirColumn) column = weir_column_new(from->type->field.type, count);
    if (!stripe_read_values(stripe, from, column, presence.values, error))
        return NULL;
    column->length = presence.values;
    return spread(g_steal_pointer(&column), &presence);
}

bool stripe_read_batch(StripeReader *stripe, WeirBatch *batch, WeirError **error)
{
    const OrcType *root = stripe->columns[0].type;
    g_auto(Presence) presence = {NULL, batch->length, batch->length};
    if (root->kind == ORC_STRUCT &&
        !read_presence(&stripe->columns[0], batch->length, &presence, error))
        return false;
    for (size_t i = 0; i < batch->schema->count; i++) {
        const char *name = batch->schema->fields[i].name;
        size_t position =
            root->kind == ORC_STRUCT
                ? orc_child(root, (size_t)weir_schema_find(stripe->file->schema, name))
                : 0;
        batch->columns[i] =
            spread(read_column(stripe, position, presence.values, error), &presence);
        if (!batch->columns[i]) {
            g_prefix_error(error, "column \"%s\": ", name);
            return false;
        }
    }
    return true;
}
