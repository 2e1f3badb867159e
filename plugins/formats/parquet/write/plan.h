/* How a schema is stored. Every part of it is optional, except the keys of maps. */
#ifndef PARQUET_PLAN_H
#define PARQUET_PLAN_H

#include "../encoding/thrift.h"

typedef struct {
    const WeirField *field;
    Physical physical;
    size_t width; /* of a gathered value: 0 for a byte array, 4 for a boolean */
    Annotation annotation;
    size_t *route; /* the column's position, then that of each child on the way to the leaf */
    size_t route_length;
    uint32_t max_definition;
    uint32_t max_repetition;
    WeirBuffer path; /* the names on the way, as the items of a Thrift list */
    size_t path_length;
} StoredLeaf;

typedef struct {
    const WeirField *fields; /* the schema's, without the shapes that Parquet cannot hold */
    size_t field_count;
    GArray *leaves;
    WeirBuffer elements; /* the file's schema, as the items of a Thrift list */
    size_t element_count;
    GPtrArray *allocations;
} Plan;

/* The schema must outlive the plan. */
void plan_init(Plan *plan, const WeirSchema *schema);
void plan_clear(Plan *plan);

static inline const StoredLeaf *plan_leaf(const Plan *plan, size_t index)
{
    return &g_array_index(plan->leaves, StoredLeaf, index);
}

#endif
