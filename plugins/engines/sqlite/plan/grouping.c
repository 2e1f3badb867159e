/* GROUP BY, DISTINCT and the compound selects that compare rows, as hash aggregations. */
#include "plan/plan.h"

typedef struct {
    Session *session;
    const Block *block;
    GPtrArray *groups; /* as they were written */
    GPtrArray *inputs; /* their keys, then the aggregates' arguments */
    GPtrArray *aggregates;
    Item *result;
} Grouping;

static Grouping grouping_by(Session *session, GPtrArray *groups)
{
    Source *source = NEW(session, Source);
    Grouping grouping = {session,
                         NULL,
                         groups,
                         list_new(session),
                         list_new(session),
                         item_new(session, NULL, source)};
    FOR_EACH (Expr, group, groups)
        g_ptr_array_add(grouping.inputs, sort_key(session, group, group->collation));
    return grouping;
}

static Expr *result_column(const Grouping *grouping, size_t index, const Expr *model)
{
    Expr *column = expr_column(grouping->session, grouping->result, index, model->type);
    column->collation = model->collation;
    return column;
}

static Expr *aggregate_column(Grouping *grouping, Expr *aggregate)
{
    return result_column(
        grouping, grouping->groups->len + place_in(grouping->aggregates, aggregate), aggregate);
}

static Expr *picked_column(Grouping *grouping, const Aggregate *aggregate, int64_t option,
                           Expr *expr)
{
    Expr model = {.kind = EXPR_AGGREGATE,
                  .type = expr->type,
                  .collation = expr->collation,
                  .aggregate = aggregate,
                  .option = option};
    return aggregate_column(grouping, expr_new(grouping->session, &model, &expr, 1));
}

static Expr *first_column(Grouping *grouping, Expr *expr)
{
    return picked_column(grouping, aggregate_first(expr->type), 0, expr);
}

/* A key that was folded for comparing is shown as its group's first row has it. */
static Expr *group_column(Grouping *grouping, size_t index)
{
    Expr *group = grouping->groups->pdata[index];
    return group == grouping->inputs->pdata[index] ? result_column(grouping, index, group)
                                                   : first_column(grouping, group);
}

/* Once all the aggregates are known, `inputs` is complete and this gives their places in it. */
static const size_t *add_arguments(Grouping *grouping)
{
    size_t *slots = session_allocate(grouping->session, grouping->aggregates->len * sizeof *slots);
    FOR_EACH (Expr, aggregate, grouping->aggregates) {
        if (aggregate->count)
            slots[aggregate_index] = place_in(grouping->inputs, aggregate->arguments[0]);
    }
    return slots;
}

static void set_input(Grouping *grouping, Relation *input, const size_t *slots)
{
    Relation *relation = grouping_new(input, grouping->groups->len, grouping->aggregates, slots);
    *grouping->result->source =
        (Source){.width = relation->types->len, .uses = 1, .relation = relation};
}

static void group_item(Grouping *grouping, Item *item)
{
    const size_t *slots = add_arguments(grouping);
    set_input(grouping, project(item, NULL, grouping->inputs), slots);
}

static ptrdiff_t group_equal_to(const Block *block, const Expr *expr)
{
    FOR_EACH (Expr, group, block->groups) {
        if (expr->varies && expr_equal(group, expr))
            return group_index;
    }
    return -1;
}

typedef struct {
    const Block *block;
    bool unmergeable;
    bool has_extreme;
    bool has_bare_column;
} Survey;

static Expr *survey_expression(Expr *expr, void *data)
{
    Survey *survey = data;
    if (expr->kind == EXPR_AGGREGATE && expr->block == survey->block) {
        survey->unmergeable |= !expr->aggregate;
        survey->has_extreme |= expr->aggregate && expr->aggregate->picks;
        return expr;
    }
    if (group_equal_to(survey->block, expr) >= 0)
        return expr;
    survey->has_bare_column |= expr->item && expr->item->block == survey->block;
    return NULL;
}

/* Puts a column of the groups in place of each part that is computed from their rows. */
static Expr *lift(Expr *expr, void *data)
{
    Grouping *grouping = data;
    ptrdiff_t group = group_equal_to(grouping->block, expr);
    if (group >= 0)
        return group_column(grouping, (size_t)group);
    if (expr->kind == EXPR_AGGREGATE && expr->block == grouping->block)
        return aggregate_column(grouping, expr);
    if (expr->kind == EXPR_WINDOW && expr->block == grouping->block)
        expr->block = grouping->result->block;
    return expr->item && expr->item->block == grouping->block ? first_column(grouping, expr) : NULL;
}

Relation *plan_grouping(Session *session, Block *block, GPtrArray *outputs)
{
    Survey survey = {block};
    list_rewrite(session, outputs, survey_expression, &survey);
    list_rewrite(session, block->having, survey_expression, &survey);
    /* In SQLite, a bare column beside min() or max() comes from the row that has that value. */
    if (survey.unmergeable || (survey.has_extreme && survey.has_bare_column))
        return NULL;
    Grouping grouping = grouping_by(session, block->groups);
    grouping.block = block;
    Block *after = grouping.result->block = block_new(session, NULL);
    g_ptr_array_add(after->items, grouping.result);
    g_ptr_array_extend(after->outputs, outputs, NULL, NULL);
    after->where = block->having;
    after->windowed = block->windowed;
    list_rewrite(session, after->outputs, lift, &grouping);
    list_rewrite(session, after->where, lift, &grouping);

    block->groups = block->having = list_new(session);
    block->aggregated = block->windowed = false;
    const size_t *slots = add_arguments(&grouping);
    set_input(&grouping, plan_rows(session, block, grouping.inputs), slots);
    return plan_rows(session, after, after->outputs);
}

/* Groups by the first `width` columns, and sets `outputs` to all of them. */
static Grouping grouping_of_rows(Item *item, GPtrArray *models, size_t width, GPtrArray **outputs)
{
    Session *session = item->source->relation->session;
    GPtrArray *columns = item_columns(session, item), *groups = list_new(session);
    for (size_t i = 0; i < width; i++) {
        ((Expr *)columns->pdata[i])->collation = ((Expr *)models->pdata[i])->collation;
        g_ptr_array_add(groups, columns->pdata[i]);
    }
    Grouping grouping = grouping_by(session, groups);
    *outputs = list_new(session);
    for (size_t i = 0; i < models->len; i++)
        g_ptr_array_add(*outputs, i < width ? group_column(&grouping, i)
                                            : first_column(&grouping, columns->pdata[i]));
    return grouping;
}

Relation *plan_distinct(Relation *input, GPtrArray *models, size_t width, bool in_order)
{
    Session *session = input->session;
    Item *item = item_over(input);
    GPtrArray *outputs;
    Grouping grouping = grouping_of_rows(item, models, width, &outputs);
    Expr position = {
        .kind = EXPR_AGGREGATE, .type = &type_integer, .aggregate = &aggregate_position};
    if (in_order)
        g_ptr_array_add(outputs,
                        aggregate_column(&grouping, expr_new(session, &position, NULL, 0)));
    group_item(&grouping, item);
    Relation *distinct = project(grouping.result, NULL, outputs);
    Order *order = NEW(session, Order);
    order->output = models->len;
    return in_order ? sort_new(distinct, list_of(session, order), models->len) : distinct;
}

static Relation *tagged(Relation *input, int64_t tag)
{
    Item *item = item_over(input);
    GPtrArray *outputs = item_columns(input->session, item);
    g_ptr_array_add(outputs, integer_constant(input->session, tag));
    return project(item, NULL, outputs);
}

/* With the left rows tagged 0 and the right ones 1, a group's least and greatest tags tell which
 * sides have it. */
Relation *plan_intersect_or_except(Relation *left, Compound compound, Relation *right,
                                   GPtrArray *models)
{
    Session *session = left->session;
    GPtrArray *sides = list_of(session, tagged(left, 0)), *outputs;
    g_ptr_array_add(sides, tagged(right, 1));
    Item *item = item_over(concatenation_new(session, sides));
    Grouping grouping = grouping_of_rows(item, models, models->len, &outputs);
    Expr *tag = expr_column(session, item, models->len, &type_integer);
    Expr *least = picked_column(&grouping, aggregate_extreme(tag->type), -1, tag);
    Expr *greatest = picked_column(&grouping, aggregate_extreme(tag->type), 1, tag);
    group_item(&grouping, item);
    return project(grouping.result,
                   compound == INTERSECT
                       ? comparison(session, least, LESS, greatest)
                       : comparison(session, greatest, EQUAL, integer_constant(session, 0)),
                   outputs);
}
