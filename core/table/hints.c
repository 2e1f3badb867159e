#include <glib.h>
#include <string.h>
#include <weir/source.h>

bool weir_hints_want(const WeirHints *hints, const char *column)
{
    if (!hints || !hints->columns)
        return true;
    for (size_t i = 0; i < hints->column_count; i++)
        if (strcmp(hints->columns[i], column) == 0)
            return true;
    return false;
}

WeirSchema *weir_hints_select(const WeirHints *hints, const WeirSchema *schema)
{
    g_autofree WeirField *fields = g_new(WeirField, schema->count + 1);
    size_t count = 0;
    for (size_t i = 0; i < schema->count; i++)
        if (weir_hints_want(hints, schema->fields[i].name))
            fields[count++] = schema->fields[i];
    return count == schema->count ? weir_schema_ref(schema) : weir_schema_new(fields, count);
}

static bool value_may_pass(WeirComparison comparison, int low, int high)
{
    switch (comparison) {
    case WEIR_IN:
        return low <= 0 && high >= 0;
    case WEIR_NOT_EQUAL:
        return low != 0 || high != 0;
    case WEIR_LESS:
        return low < 0;
    case WEIR_LESS_OR_EQUAL:
        return low <= 0;
    case WEIR_GREATER:
        return high > 0;
    default:
        return high >= 0;
    }
}

bool weir_predicate_may_pass(const WeirPredicate *predicate, const WeirColumn *bounds, size_t low,
                             size_t high)
{
    if (predicate->comparison == WEIR_IS_NULL || predicate->comparison == WEIR_IS_NOT_NULL)
        return predicate->comparison == WEIR_IS_NOT_NULL;
    for (size_t i = 0; i < predicate->values->length; i++)
        if (value_may_pass(predicate->comparison,
                           weir_column_compare(bounds, low, predicate->values, i),
                           weir_column_compare(bounds, high, predicate->values, i)))
            return true;
    return false;
}
