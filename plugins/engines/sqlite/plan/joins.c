/* The largest item comes first and is streamed. Each later one is stored, and looked up by a hash
 * of every equality between it and those before it. The equalities are still checked afterwards,
 * so a hash only has to be the same for equal values. Without an equality, it is looked up by
 * ranges: one for its inequalities, or one for each branch of an OR. */
#include "plan/plan.h"

typedef uint64_t ItemSet; /* by place in the FROM clause */

typedef struct {
    Session *session;
    Block *block;
    GPtrArray *written; /* the items as the FROM clause has them */
    ItemSet placed;
    bool keeps_order; /* a right or full join fixes the order, and where conditions apply */
} Joining;

typedef struct {
    const Joining *joining;
    ItemSet items;
    bool outer; /* it may use a column of a query around the block */
} Needs;

static ItemSet set_of(const Joining *joining, const Item *item)
{
    guint index;
    return g_ptr_array_find(joining->written, item, &index) ? (ItemSet)1 << index : 0;
}

static Expr *note_column(Expr *expr, void *data)
{
    Needs *needs = data;
    const Query *query = needs->joining->block->query;
    if (expr->item) {
        ItemSet item = set_of(needs->joining, expr->item);
        needs->items |= item;
        needs->outer |= !item && query && query->correlated;
    }
    return NULL;
}

static Needs needs_of(const Joining *joining, Expr *expr)
{
    Needs needs = {joining};
    expr_rewrite(joining->session, expr, note_column, &needs);
    return needs;
}

static bool uses_only(const Joining *joining, Expr *expr, const Item *item)
{
    Needs needs = needs_of(joining, expr);
    return needs.items == set_of(joining, item) && !needs.outer && !expr->is_volatile;
}

/* For a comparison that can find the item's rows, the side that is of the item; otherwise -1. */
static int own_side(const Joining *joining, const Expr *condition, const Item *item)
{
    for (int side = 0; !condition->is_volatile && side < 2; side++) {
        Needs other = needs_of(joining, condition->arguments[!side]);
        if (uses_only(joining, condition->arguments[side], item) &&
            !(other.items & ~joining->placed) && (other.items || other.outer))
            return side;
    }
    return -1;
}

Expr *hash_of(Session *session, GPtrArray *exprs, int64_t nullable)
{
    return EXPR_OF_LIST(
        session, (.type = &type_integer, .function = &function_hash, .option = nullable), exprs);
}

/* The hashes of the two sides of all the equalities, if there are any. */
static RangeEnd key_of(const Joining *joining, GPtrArray *conditions, const Item *item)
{
    enum { MOST_KEYS = 32 };
    Session *session = joining->session;
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_autoptr(GPtrArray) sought = g_ptr_array_new();
    int64_t nullable = 0;
    FOR_EACH (Expr, condition, conditions) {
        bool is_equality = condition->function == &function_is ||
                           (condition->function == &function_compare && condition->option == EQUAL);
        int side = is_equality ? own_side(joining, condition, item) : -1;
        if (side < 0 || own->len == MOST_KEYS)
            continue;
        nullable |= (int64_t)(condition->function == &function_is) << own->len;
        g_ptr_array_add(own, condition->arguments[side]);
        g_ptr_array_add(sought, condition->arguments[!side]);
    }
    if (!own->len)
        return (RangeEnd){NULL};
    return (RangeEnd){hash_of(session, own, nullable), hash_of(session, sought, nullable), EQUAL};
}

/* NaN is text to SQLite and a number to weir, so they order it differently among dynamic values. */
static bool has_one_order(const Expr *comparison)
{
    const Type *a = comparison->arguments[0]->type, *b = comparison->arguments[1]->type;
    return type_is_integer(a) || type_is_integer(b) || !(type_is_dynamic(a) || type_is_dynamic(b));
}

/* The inequalities by which a value of the item has to be LESS, or GREATER, than another. */
static GArray *bounds_of(const Joining *joining, GPtrArray *conditions, const Item *item,
                         int direction)
{
    GArray *bounds = g_array_new(false, false, sizeof(RangeEnd));
    FOR_EACH (Expr, condition, conditions) {
        int side =
            condition->function == &function_compare ? own_side(joining, condition, item) : -1;
        int written = side == 0 ? direction : direction ^ (LESS | GREATER);
        if (side < 0 || (condition->option & ~EQUAL) != written || !has_one_order(condition))
            continue;
        RangeEnd bound = {condition->arguments[side], condition->arguments[!side],
                          direction | (condition->option & EQUAL)};
        g_array_append_val(bounds, bound);
    }
    return bounds;
}

/* Prefers two bounds that share a value, as those of BETWEEN do, since they enclose it. */
static Range range_of(const Joining *joining, GPtrArray *conditions, const Item *item)
{
    RangeEnd key = key_of(joining, conditions, item);
    if (key.own)
        return (Range){
            {{key.own, key.sought, LESS | EQUAL}, {key.own, key.sought, GREATER | EQUAL}}};
    g_autoptr(GArray) lows = bounds_of(joining, conditions, item, LESS);
    g_autoptr(GArray) highs = bounds_of(joining, conditions, item, GREATER);
    for (guint i = 0; i < lows->len; i++) {
        for (guint j = 0; j < highs->len; j++) {
            RangeEnd low = g_array_index(lows, RangeEnd, i),
                     high = g_array_index(highs, RangeEnd, j);
            if (expr_equal(low.own, high.own) || expr_equal(low.sought, high.sought))
                return (Range){{low, high}};
        }
    }
    return (Range){{lows->len ? g_array_index(lows, RangeEnd, 0) : (RangeEnd){NULL},
                    highs->len ? g_array_index(highs, RangeEnd, 0) : (RangeEnd){NULL}}};
}

static GPtrArray *ranges_of(const Joining *joining, GPtrArray *conditions, const Item *item);

/* NULL unless every branch of the OR has ranges. */
static GPtrArray *ranges_of_branches(const Joining *joining, const Expr *either, const Item *item)
{
    GPtrArray *all = list_new(joining->session);
    for (size_t i = 0; i < either->count; i++) {
        g_autoptr(GPtrArray) conjuncts = g_ptr_array_new();
        add_conditions(conjuncts, either->arguments[i]);
        GPtrArray *ranges = ranges_of(joining, conjuncts, item);
        if (!ranges)
            return NULL;
        g_ptr_array_extend(all, ranges, NULL, NULL);
    }
    return all;
}

/* Ranges that between them have every row for which the conditions hold, or NULL. A range that is
 * open at one end is the last resort. */
static GPtrArray *ranges_of(const Joining *joining, GPtrArray *conditions, const Item *item)
{
    Range range = range_of(joining, conditions, item);
    int ends = !!range.ends[RANGE_LOW].own + !!range.ends[RANGE_HIGH].own;
    FOR_EACH (Expr, condition, conditions) {
        GPtrArray *ranges = ends < RANGE_ENDS && condition->function == &function_or
                                ? ranges_of_branches(joining, condition, item)
                                : NULL;
        if (ranges)
            return ranges;
    }
    if (!ends)
        return NULL;
    Range *kept = NEW(joining->session, Range);
    *kept = range;
    return list_of(joining->session, kept);
}

static bool needs_are_placed(const Joining *joining, GPtrArray *exprs, const Item *item)
{
    FOR_EACH (Expr, expr, exprs) {
        if (needs_of(joining, expr).items & ~(joining->placed | set_of(joining, item)))
            return false;
    }
    return true;
}

/* How much it deserves to come next; negative if it cannot. */
static int64_t merit(const Joining *joining, const Item *item)
{
    Source *source = item->source;
    if ((item->join == JOIN_LEFT &&
         (!joining->placed || !needs_are_placed(joining, item->on, item))) ||
        (source->arguments && !needs_are_placed(joining, source->arguments, item)))
        return -1;
    if (source->recursion)
        return INT64_MAX;
    if (!stands_alone(item))
        return 0;
    GPtrArray *conditions = item->join == JOIN_INNER ? joining->block->where : item->on;
    if (key_of(joining, conditions, item).own)
        return INT64_MAX - 1;
    return joining->placed ? ranges_of(joining, conditions, item) != NULL : source_size(source);
}

static Item *choose_next(const Joining *joining)
{
    Item *best = NULL;
    int64_t most = -1;
    FOR_EACH (Item, item, joining->written) {
        if (joining->placed & set_of(joining, item))
            continue;
        if (joining->keeps_order)
            return item;
        int64_t own = merit(joining, item);
        best = own > most ? item : best;
        most = MAX(most, own);
    }
    return best;
}

static void choose_keys(const Joining *joining, Item *item)
{
    if (!stands_alone(item) || !session_uses(joining->session, HASH_JOIN))
        return;
    RangeEnd key = key_of(joining, item->on, item);
    item->own_key = key.own;
    item->sought_key = key.sought;
    item->ranges = key.own || joining->keeps_order ? NULL : ranges_of(joining, item->on, item);
}

/* Takes from WHERE each condition that can be tested once the item is joined. */
static void take_conditions(const Joining *joining, Item *item, bool is_last)
{
    GPtrArray *where = joining->block->where, *later = list_new(joining->session);
    ItemSet known = joining->placed | set_of(joining, item);
    FOR_EACH (Expr, condition, where) {
        bool ready = is_last || (!joining->keeps_order && !condition->is_volatile &&
                                 !(needs_of(joining, condition).items & ~known));
        g_ptr_array_add(!ready                                              ? later
                        : item->join == JOIN_INNER && !joining->keeps_order ? item->on
                                                                            : item->after,
                        condition);
    }
    joining->block->where = later;
}

static void take_filters(const Joining *joining, Item *item)
{
    GPtrArray *rest = list_new(joining->session);
    bool movable = stands_alone(item) && !(item->join & JOIN_RIGHT) &&
                   session_uses(joining->session, PUSHDOWN);
    FOR_EACH (Expr, condition, item->on)
        g_ptr_array_add(movable && uses_only(joining, condition, item) ? item->filters : rest,
                        condition);
    item->on = rest;
}

/* `a RIGHT JOIN b` is `b LEFT JOIN a`, which needs no record of the rows that found a match. */
static void turn_right_join(GPtrArray *items)
{
    Item **pair = (Item **)items->pdata;
    if (items->len < 2 || pair[1]->join != JOIN_RIGHT || !stands_alone(pair[1]))
        return;
    Item *left = pair[0], *right = pair[1];
    GPtrArray *none = left->on;
    left->on = right->on;
    left->join = JOIN_LEFT;
    right->on = none;
    right->join = JOIN_INNER;
    pair[0] = right;
    pair[1] = left;
}

void plan_joins(Session *session, Block *block)
{
    if (block->joins_planned)
        return;
    block->joins_planned = true;
    turn_right_join(block->items);
    Joining joining = {session, block, block->items};
    FOR_EACH (Item, item, block->items)
        joining.keeps_order |= item->join & JOIN_RIGHT;
    GPtrArray *conditions = list_new(session);
    FOR_EACH (Item, item, block->items) {
        if (item->join == JOIN_INNER && !joining.keeps_order) {
            g_ptr_array_extend(conditions, item->on, NULL, NULL);
            item->on = list_new(session);
        }
    }
    g_ptr_array_extend(conditions, block->where, NULL, NULL);
    block->where = conditions;

    GPtrArray *ordered = list_new(session);
    for (Item *item; (item = choose_next(&joining));) {
        g_ptr_array_add(ordered, item);
        take_conditions(&joining, item, ordered->len == block->items->len);
        take_filters(&joining, item);
        choose_keys(&joining, item);
        joining.placed |= set_of(&joining, item);
    }
    block->items = ordered;
}
