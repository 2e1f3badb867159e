#include "values/aggregate.h"

#include <math.h>
#include <stdlib.h>

#define SMALL_STATE offsetof(State, fraction)
/* Makes a count negative for good, to say that the total overflowed. */
#define OVERFLOWED (INT64_MIN / 2)

void state_reserve(State *state, size_t size)
{
    if (size <= state->capacity)
        return;
    if (size > UINT32_MAX / 2)
        g_error("one group holds more than 2 GB");
    state->capacity = (uint32_t)MAX(size, (size_t)state->capacity * 2);
    state->bytes = g_realloc(state->bytes, state->capacity);
}

static void count_rows(const StateUpdate *update)
{
    for (size_t i = 0; i < update->length; i++)
        state_of_row(update, i)->count +=
            !update->column || !weir_column_is_null(update->column, i);
}

static void count_merge(G_GNUC_UNUSED const Expr *expr, State *state, const State *other)
{
    state->count += other->count;
}

static bool count_finish(G_GNUC_UNUSED Call *call, State *state, Value *result)
{
    *result = integer_value(state->count);
    return true;
}

static void add_total(State *state, WeirInt128 amount, int64_t count)
{
    WeirInt128 total;
    bool overflow = __builtin_add_overflow(state->total, amount, &total);
    state->count = overflow || count < -1 ? OVERFLOWED : state->count + count;
    state->total = total;
}

static void exact_add(G_GNUC_UNUSED const Expr *expr, State *state, const Value *value)
{
    add_total(state, value->kind == VALUE_WIDE ? value->wide : value->integer, 1);
}

static void exact_remove(State *state, const Value *value)
{
    add_total(state, -(value->kind == VALUE_WIDE ? value->wide : value->integer), -1);
}

static void exact_rows(const StateUpdate *update)
{
    const WeirColumn column = *update->column;
    for (size_t i = 0; i < update->length; i++) {
        State *state = state_of_row(update, i);
        if (column.type == WEIR_INT64) {
            state->count += !weir_column_is_null(&column, i);
            state->total += ((const int64_t *)column.values)[i];
        } else if (!weir_column_is_null(&column, i)) {
            Value value = value_read(update->expr->arguments[0]->type, &column, i);
            exact_add(NULL, state, &value);
        }
    }
}

static void exact_merge(G_GNUC_UNUSED const Expr *expr, State *state, const State *other)
{
    add_total(state, other->total, other->count);
}

static bool exact_finish(Call *call, State *state, Value *result)
{
    const Expr *expr = call->expr;
    bool fits = state->count >= 0;
    if (state->count <= 0) {
        *result = (Value){VALUE_NULL};
    } else if (expr->option) {
        long double unit = (long double)weir_power_of_ten(type_scale(expr->arguments[0]->type));
        *result = real_value((double)((long double)state->total / (unit * state->count)));
    } else if (type_is_wide(expr->type)) {
        *result = wide_value(state->total);
        fits = decimal_fits(state->total, WEIR_MAX_PRECISION);
    } else {
        *result = integer_value((int64_t)state->total);
        fits = result->integer == state->total;
    }
    return fits || weir_fail(call->error, "%s",
                             type_is_wide(expr->arguments[0]->type)
                                 ? "decimal overflow: a sum has more than 38 digits"
                                 : "integer overflow: a sum does not fit int64; CAST its "
                                   "argument to DECIMAL(38,0)");
}

/* Knuth's two-sum: the rounding error of each addition is kept, exactly. */
static inline void add_real(RealSum *total, double real)
{
    double sum = total->sum + real, part = sum - total->sum;
    total->error += (total->sum - (sum - part)) + (real - part);
    total->sum = sum;
}

static void merge_reals(RealSum *total, const RealSum *other)
{
    add_real(total, other->sum);
    total->error += other->error;
}

static Value real_result(const Call *call, RealSum total, int64_t count)
{
    double sum = isfinite(total.sum) ? total.sum + total.error : total.sum;
    return !count ? (Value){VALUE_NULL}
                  : real_value(call->expr->option ? sum / (double)count : sum);
}

static void real_add(G_GNUC_UNUSED const Expr *expr, State *state, const Value *value)
{
    state->count++;
    add_real(&state->real, value->real);
}

static void real_remove(State *state, const Value *value)
{
    add_real(&state->real, -value->real);
    if (--state->count == 0)
        state->real = (RealSum){0};
}

static void real_rows(const StateUpdate *update)
{
    const WeirColumn column = *update->column;
    for (size_t i = 0; i < update->length; i++) {
        State *state = state_of_row(update, i);
        state->count += !weir_column_is_null(&column, i);
        add_real(&state->real, ((const double *)column.values)[i]);
    }
}

static void real_merge(G_GNUC_UNUSED const Expr *expr, State *state, const State *other)
{
    state->count += other->count;
    merge_reals(&state->real, &other->real);
}

static bool real_finish(Call *call, State *state, Value *result)
{
    *result = real_result(call, state->real, state->count);
    return true;
}

static void dynamic_change(State *state, const Value *value, int sign)
{
    add_total(state, value->kind == VALUE_INTEGER ? (WeirInt128)value->integer * sign : 0, sign);
    if (value->kind == VALUE_REAL) {
        add_real(&state->fraction, value->real * sign);
        state->real_count += sign;
    }
}

static void dynamic_add(G_GNUC_UNUSED const Expr *expr, State *state, const Value *value)
{
    dynamic_change(state, value, 1);
}

static void dynamic_remove(State *state, const Value *value)
{
    dynamic_change(state, value, -1);
}

static void dynamic_merge(const Expr *expr, State *state, const State *other)
{
    exact_merge(expr, state, other);
    merge_reals(&state->fraction, &other->fraction);
    state->real_count += other->real_count;
}

static bool dynamic_finish(Call *call, State *state, Value *result)
{
    if (!state->real_count)
        return exact_finish(call, state, result);
    RealSum total = state->fraction;
    add_real(&total, (double)state->total);
    *result = real_result(call, total, state->count);
    return true;
}

/* Welford's update, and Chan's for two parts. A count of -1 takes a value out again. */
static void spread_merge(G_GNUC_UNUSED const Expr *expr, State *state, const State *other)
{
    int64_t count = state->count + other->count;
    double step = other->mean - state->mean;
    double share = count ? (double)other->count / (double)count : 0;
    state->squares =
        count > 1 ? state->squares + other->squares + step * step * share * (double)state->count
                  : 0;
    state->mean = count ? state->mean + step * share : 0;
    state->count = count;
}

static void spread_add(const Expr *expr, State *state, const Value *value)
{
    spread_merge(expr, state, &(State){1, .mean = value->real});
}

static void spread_remove(State *state, const Value *value)
{
    spread_merge(NULL, state, &(State){-1, .mean = value->real});
}

static bool spread_finish(Call *call, State *state, Value *result)
{
    int64_t freedom = state->count - !(call->expr->option & SPREAD_POPULATION);
    double variance = state->squares < 0 ? 0 : state->squares / (double)MAX(freedom, 1);
    if (freedom > 0)
        *result = real_value(call->expr->option & SPREAD_ROOT ? sqrt(variance) : variance);
    return true;
}

/* The median's bytes are its values, as real_to_ordered() has them. */
static void median_merge(G_GNUC_UNUSED const Expr *expr, State *state, const State *other)
{
    state_reserve(state, (size_t)state->size + other->size);
    if (other->size)
        memcpy(state->bytes + state->size, other->bytes, other->size);
    state->size += other->size;
}

static void median_add(const Expr *expr, State *state, const Value *value)
{
    uint64_t ordered = real_to_ordered(value->real);
    median_merge(expr, state, &(State){.bytes = (char *)&ordered, .size = sizeof ordered});
}

static void median_remove(State *state, const Value *value)
{
    uint64_t *values = (uint64_t *)state->bytes, ordered = real_to_ordered(value->real);
    while (*values != ordered)
        values++;
    state->size -= sizeof ordered;
    *values = *(uint64_t *)(state->bytes + state->size);
}

/* Quickselect. Afterwards none before `rank` is greater than the value there. */
static uint64_t select_rank(uint64_t *values, ptrdiff_t count, ptrdiff_t rank)
{
    for (ptrdiff_t first = 0, last = count - 1; first < last;) {
        uint64_t pivot = values[first + g_random_int_range(0, (int32_t)(last - first + 1))];
        ptrdiff_t low = first, high = last;
        while (low <= high) {
            while (values[low] < pivot)
                low++;
            while (values[high] > pivot)
                high--;
            if (low <= high) {
                uint64_t moved = values[low];
                values[low++] = values[high];
                values[high--] = moved;
            }
        }
        first = rank > high ? low : first;
        last = rank < low ? high : last;
    }
    return values[rank];
}

static bool median_finish(G_GNUC_UNUSED Call *call, State *state, Value *result)
{
    uint64_t *values = (uint64_t *)state->bytes;
    ptrdiff_t count = state->size / sizeof *values;
    if (!count)
        return true;
    uint64_t upper = select_rank(values, count, count / 2), lower = count % 2 ? upper : 0;
    for (ptrdiff_t i = 0; i < count / 2; i++)
        lower = MAX(lower, values[i]);
    *result = real_value(real_from_ordered(lower) / 2 + real_from_ordered(upper) / 2);
    return true;
}

const Aggregate aggregate_count = {sizeof(int64_t), .add_rows = count_rows, .merge = count_merge,
                                   .finish = count_finish};
const Aggregate aggregate_sum_exact = {SMALL_STATE,  .add = exact_add, exact_rows,
                                       exact_remove, exact_merge,      exact_finish};
const Aggregate aggregate_sum_real = {SMALL_STATE, .add = real_add, real_rows,
                                      real_remove, real_merge,      real_finish};
const Aggregate aggregate_sum_dynamic = {sizeof(State),  .add = dynamic_add, NULL,
                                         dynamic_remove, dynamic_merge,      dynamic_finish};
const Aggregate aggregate_spread = {SMALL_STATE,   .add = spread_add, NULL,
                                    spread_remove, spread_merge,      spread_finish};
const Aggregate aggregate_median = {SMALL_STATE,   true,         .add = median_add, NULL,
                                    median_remove, median_merge, median_finish};
