/* Aggregates that keep one of their values. `count` is 0 until there is one; then its low bits are
 * the value's kind and the rest are its row's place in the input, plus one. */
#include "values/aggregate.h"

enum { KIND_BITS = 3 };

static Value picked(const State *state)
{
    Value value = {(ValueKind)(state->count & ((1 << KIND_BITS) - 1)), .wide = state->total};
    if (value.kind >= VALUE_TEXT)
        value.text = (WeirText){state->size ? state->bytes : "", state->size};
    return value;
}

static void pick(State *state, const Value *value, int64_t place)
{
    state->count = place << KIND_BITS | value->kind;
    if (value->kind >= VALUE_TEXT) {
        state_reserve(state, value->text.size + 1);
        state->size = (uint32_t)value->text.size;
        memcpy(state->bytes, value->text.data, value->text.size);
    } else if (value->kind == VALUE_WIDE) {
        state->total = value->wide;
    } else if (value->kind != VALUE_NULL) {
        memcpy(&state->total, &value->integer, sizeof value->integer);
    }
}

static bool pick_finish(G_GNUC_UNUSED Call *call, State *state, Value *result)
{
    *result = picked(state);
    return true;
}

static void extreme_add(const Expr *expr, State *state, const Value *value)
{
    Value held = picked(state);
    if (!state->count || value_compare(value, &held) == expr->option)
        pick(state, value, 1);
}

static void extreme_rows(const StateUpdate *update)
{
    const Type *type = type_stored(update->expr->type);
    bool greatest = update->expr->option > 0;
    for (size_t i = 0; i < update->length; i++) {
        State *state = state_of_row(update, i);
        Value value = value_read(type, update->column, i), held = picked(state);
        bool loses = false;
        if (held.kind == VALUE_INTEGER && value.kind == VALUE_INTEGER)
            loses = greatest ? value.integer <= held.integer : value.integer >= held.integer;
        else if (held.kind == VALUE_REAL && value.kind == VALUE_REAL)
            loses = greatest ? value.real <= held.real : value.real >= held.real;
        if (!loses && value.kind != VALUE_NULL)
            extreme_add(update->expr, state, &value);
    }
}

static void extreme_merge(const Expr *expr, State *state, const State *other)
{
    Value value = picked(other);
    if (other->count)
        extreme_add(expr, state, &value);
}

/* Each thread meets its rows in order. */
static void first_rows(const StateUpdate *update)
{
    for (size_t i = 0; i < update->length; i++) {
        State *state = state_of_row(update, i);
        if (state->count)
            continue;
        Value value = {VALUE_NULL};
        if (update->column)
            value = value_read(type_stored(update->expr->type), update->column, i);
        pick(state, &value, update->sequence + (int64_t)i + 1);
    }
}

static void position_merge(G_GNUC_UNUSED const Expr *expr, State *state, const State *other)
{
    if (other->count && (!state->count || other->count < state->count))
        state->count = other->count;
}

static void first_merge(G_GNUC_UNUSED const Expr *expr, State *state, const State *other)
{
    Value value = picked(other);
    if (other->count && (!state->count || other->count < state->count))
        pick(state, &value, other->count >> KIND_BITS);
}

static bool position_finish(G_GNUC_UNUSED Call *call, State *state, Value *result)
{
    *result = integer_value(state->count);
    return true;
}

const Aggregate aggregate_position = {sizeof(int64_t), .add_rows = first_rows,
                                      .merge = position_merge, .finish = position_finish};

static bool has_bytes(const Type *type)
{
    return type->type >= WEIR_UUID;
}

#define PICKING(bytes, rows, merging)                                                              \
    {                                                                                              \
        offsetof(State, fraction), bytes, true, .add_rows = (rows), .merge = (merging),            \
                                                .finish = pick_finish                              \
    }

const Aggregate *aggregate_extreme(const Type *type)
{
    static const Aggregate kinds[] = {PICKING(false, extreme_rows, extreme_merge),
                                      PICKING(true, extreme_rows, extreme_merge)};
    return &kinds[has_bytes(type)];
}

const Aggregate *aggregate_first(const Type *type)
{
    static const Aggregate kinds[] = {PICKING(false, first_rows, first_merge),
                                      PICKING(true, first_rows, first_merge)};
    return &kinds[has_bytes(type)];
}
