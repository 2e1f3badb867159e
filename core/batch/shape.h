/* Works out the one shape that some JSON values have in common. */
#pragma once

#include <weir/schema.h>

typedef struct Shape Shape;

Shape *shape_new(void);
void shape_free(Shape *shape);
/* `value` is an array or object: valid, compact and padded. */
void shape_observe(Shape *shape, WeirText value);
void shape_merge(Shape *shape, const Shape *other);
/* The caller clears it with field_clear(). */
WeirField shape_field(const Shape *shape);
