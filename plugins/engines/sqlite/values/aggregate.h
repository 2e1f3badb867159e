/* Aggregates whose partial results can be merged. The hash table and SQLite both use them. */
#pragma once

#include "values/function.h"

typedef WeirInt128 PackedWide __attribute__((aligned(8)));

typedef struct {
    double sum;
    double error; /* what rounding has taken from `sum` */
} RealSum;

/* Starts as zeros. An aggregate touches only its first `size` bytes. */
typedef struct {
    int64_t count;
    union {
        PackedWide total;
        RealSum real;
        struct {
            double mean;
            double squares;
        };
        struct {
            char *bytes; /* from g_malloc() */
            uint32_t size;
            uint32_t capacity;
        };
    };
    RealSum fraction; /* the reals among dynamic numbers */
    int64_t real_count;
} State;

/* A batch for a hash table: row i belongs to the state at `base + 8 * groups[i]`. */
typedef struct {
    const Expr *expr;
    char *base;
    const uint32_t *groups;
    const WeirColumn *column; /* NULL for count(*) */
    size_t length;
    int64_t sequence; /* of the first row in the input */
} StateUpdate;

static inline State *state_of_row(const StateUpdate *update, size_t row)
{
    return (State *)(update->base + (size_t)update->groups[row] * 8);
}

/* Values are of the argument's type, and never NULL. */
struct Aggregate {
    size_t size;
    bool has_bytes;
    bool picks; /* it gives back one of its values, so takes them as they are stored */
    void (*add)(const Expr *expr, State *state, const Value *value);
    void (*add_rows)(const StateUpdate *update);      /* at least one of the two */
    void (*remove)(State *state, const Value *value); /* for windows; floats are finite */
    void (*merge)(const Expr *expr, State *state, const State *other);
    bool (*finish)(Call *call, State *state, Value *result);
};

/* A sum's option asks for the average. */
extern const Aggregate aggregate_count, aggregate_sum_exact, aggregate_sum_real,
    aggregate_sum_dynamic, aggregate_median;
enum { SPREAD_POPULATION = 1, SPREAD_ROOT = 2 };
extern const Aggregate aggregate_spread;
/* The first row's place in the input. */
extern const Aggregate aggregate_position;
/* The option is -1 for min and 1 for max. */
const Aggregate *aggregate_extreme(const Type *type);
/* The value of the first row, even if it is NULL. */
const Aggregate *aggregate_first(const Type *type);

/* Makes room for `size` bytes in all, keeping those that are there. */
void state_reserve(State *state, size_t size);
