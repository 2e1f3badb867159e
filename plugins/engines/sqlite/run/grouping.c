/* Hash aggregation. Each thread has a table, which it empties into a sorter when it is full and at
 * the end; the partial states of a key then come out side by side, and are merged. */
#include "run/group_table.h"
#include "run/row_code.h"
#include "run/sorter.h"
#include "values/aggregate.h"

typedef struct {
    Relation relation;
    Relation *input;
    size_t key_count;
    GPtrArray *aggregates;
    const size_t *slots;
    size_t *offsets; /* of each aggregate's state in a group's */
    size_t state_size;
    /* For each aggregate with DISTINCT, a grouping by the keys and its argument, whose groups are
     * then its rows; otherwise NULL. */
    Relation **distinct;
    size_t distinct_count;
} Grouping;

typedef struct Grouper Grouper;

struct Grouper {
    const Grouping *grouping;
    size_t budget;
    GroupTable *tables;
    Sorter *sorter;
    Grouper **distinct;
    size_t counting; /* the aggregate whose distinct rows are being added */
};

static State *state_of(const Grouping *grouping, char *states, size_t aggregate)
{
    return (State *)(states + grouping->offsets[aggregate]);
}

static void free_states(const Grouping *grouping, char *states)
{
    FOR_EACH (Expr, expr, grouping->aggregates) {
        if (expr->aggregate->has_bytes)
            g_clear_pointer(&state_of(grouping, states, expr_index)->bytes, g_free);
    }
}

static size_t lane_count(const Grouping *grouping)
{
    return (size_t)weir_thread_count(grouping->relation.session->context);
}

static Grouper *grouper_new(const Grouping *grouping, size_t budget)
{
    Grouper *grouper = g_new(Grouper, 1);
    *grouper =
        (Grouper){grouping, budget,
                  g_aligned_alloc0(lane_count(grouping), sizeof(GroupTable), _Alignof(GroupTable)),
                  sorter_new(grouping->relation.session, budget, -1),
                  g_new0(Grouper *, grouping->aggregates->len)};
    for (size_t i = 0; i < lane_count(grouping); i++)
        grouper->tables[i].state_size = grouping->state_size;
    for (size_t i = 0; i < grouping->aggregates->len; i++) {
        if (grouping->distinct[i])
            grouper->distinct[i] = grouper_new((Grouping *)grouping->distinct[i], budget);
    }
    return grouper;
}

static void grouper_free(Grouper *grouper)
{
    for (GroupTable *table = grouper->tables;
         table < grouper->tables + lane_count(grouper->grouping); table++) {
        for (Group *group = NULL; (group = group_after(table, group));)
            free_states(grouper->grouping, group_states(group));
        group_table_clear(table);
    }
    for (size_t i = 0; i < grouper->grouping->aggregates->len; i++)
        g_clear_pointer(&grouper->distinct[i], grouper_free);
    g_clear_pointer(&grouper->sorter, sorter_free);
    g_aligned_free(grouper->tables);
    g_free(grouper->distinct);
    g_free(grouper);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grouper, grouper_free)

/* A record's payload is the states, then the bytes that they hold. */
static bool empty_table(void *data, size_t lane, GError **error)
{
    Grouper *grouper = data;
    const Grouping *grouping = grouper->grouping;
    GroupTable *table = &grouper->tables[lane];
    for (Group *group = NULL; (group = group_after(table, group));) {
        WeirBuffer *out = sorter_begin(grouper->sorter, lane);
        weir_buffer_append(out, group_key(table, group), group->key_size);
        sorter_end_key(grouper->sorter, lane);
        weir_buffer_append(out, group_states(group), grouping->state_size);
        FOR_EACH (Expr, expr, grouping->aggregates) {
            const State *state = state_of(grouping, group_states(group), expr_index);
            if (expr->aggregate->has_bytes)
                weir_buffer_append(out, state->bytes, state->size);
        }
        free_states(grouping, group_states(group));
        if (!sorter_end(grouper->sorter, lane, error))
            return false;
    }
    group_table_clear(table);
    return true;
}

static void update_states(const StateUpdate *update)
{
    const Expr *expr = update->expr;
    if (expr->aggregate->add_rows) {
        expr->aggregate->add_rows(update);
        return;
    }
    for (size_t i = 0; i < update->length; i++) {
        Value value = value_read(expr->arguments[0]->type, update->column, i);
        if (value.kind != VALUE_NULL)
            expr->aggregate->add(expr, state_of_row(update, i), &value);
    }
}

/* An estimate of what the update has made the states allocate. */
static size_t bytes_held(const StateUpdate *update, size_t new_groups)
{
    enum { OVERHEAD = 48 };
    const Aggregate *aggregate = update->expr->aggregate;
    if (!aggregate->has_bytes)
        return 0;
    return new_groups * (OVERHEAD + update->column->data.size / update->length) +
           (aggregate->picks ? 0 : 2 * sizeof(double) * update->length);
}

/* Updates the aggregates without DISTINCT from their slots, or else only the one being counted,
 * from the column after the keys. */
static bool add_rows(Grouper *grouper, size_t lane, WeirColumn *const *columns, size_t length,
                     int64_t sequence, bool counting, GError **error)
{
    const Grouping *grouping = grouper->grouping;
    GroupTable *table = &grouper->tables[lane];
    g_autofree uint32_t *groups = g_new(uint32_t, length);
    size_t count_before = table->count;
    group_table_find(table, columns, grouping->key_count, length, groups);
    FOR_EACH (Expr, expr, grouping->aggregates) {
        if (counting ? expr_index != grouper->counting : expr->distinct)
            continue;
        size_t slot = counting ? grouping->key_count : grouping->slots[expr_index];
        StateUpdate update = {expr,   table->groups.data + grouping->offsets[expr_index],
                              groups, expr->count ? columns[slot] : NULL,
                              length, sequence};
        update_states(&update);
        table->other_bytes += bytes_held(&update, table->count - count_before);
    }
    return group_table_bytes(table) < grouper->budget || empty_table(grouper, lane, error);
}

static bool add_batch(void *data, size_t lane, const WeirBatch *batch, int64_t sequence,
                      GError **error)
{
    Grouper *grouper = data;
    const Grouping *grouping = grouper->grouping;
    for (size_t i = 0; i < grouping->aggregates->len; i++) {
        if (!grouper->distinct[i])
            continue;
        g_autofree WeirColumn **keys = g_new(WeirColumn *, grouping->key_count + 1);
        memcpy(keys, batch->columns, grouping->key_count * sizeof *keys);
        keys[grouping->key_count] = batch->columns[grouping->slots[i]];
        if (!add_rows(grouper->distinct[i], lane, keys, batch->length, sequence, false, error))
            return false;
    }
    return add_rows(grouper, lane, batch->columns, batch->length, sequence, false, error);
}

static bool add_distinct_batch(void *data, size_t lane, const WeirBatch *batch, int64_t sequence,
                               GError **error)
{
    return add_rows(data, lane, batch->columns, batch->length, sequence, true, error);
}

static void merge_record(const Grouping *grouping, char *states, const Record *record)
{
    const char *bytes = record_payload(record) + grouping->state_size;
    FOR_EACH (Expr, expr, grouping->aggregates) {
        State other;
        memcpy(&other, record_payload(record) + grouping->offsets[expr_index],
               expr->aggregate->size);
        if (expr->aggregate->has_bytes) {
            other.bytes = (char *)bytes;
            bytes += other.size;
        }
        expr->aggregate->merge(expr, state_of(grouping, states, expr_index), &other);
    }
}

static bool append_results(const Grouping *grouping, char *states, WeirBatch *batch, GError **error)
{
    FOR_EACH (Expr, expr, grouping->aggregates) {
        Value value = {VALUE_NULL};
        Call call = {expr, grouping->relation.session, error};
        if (!expr->aggregate->finish(&call, state_of(grouping, states, expr_index), &value))
            return false;
        value_append(expr->aggregate->picks ? type_stored(expr->type) : expr->type,
                     batch->columns[grouping->key_count + expr_index], &value);
    }
    return true;
}

static WeirBatch *decode_groups(const Relation *relation, WeirText records, GError **error)
{
    const Grouping *grouping = (const Grouping *)relation;
    const char *at = records.data, *end = at + records.size;
    g_autoptr(WeirBatch) batch =
        weir_batch_new_empty(relation->schema, records.size / record_size((const Record *)at));
    g_autofree char *states = g_malloc(grouping->state_size + sizeof(State));
    for (; at < end; batch->length++) {
        const Record *first = (const Record *)at;
        memset(states, 0, grouping->state_size);
        for (; at < end && record_keys_equal(first, (const Record *)at);
             at += record_size((const Record *)at))
            merge_record(grouping, states, (const Record *)at);
        decode_row(first->key, batch->columns, grouping->key_count);
        bool appended = append_results(grouping, states, batch, error);
        free_states(grouping, states);
        if (!appended)
            return NULL;
    }
    return g_steal_pointer(&batch);
}

static Stream *grouper_finish(Grouper *grouper, GError **error)
{
    const Grouping *grouping = grouper->grouping;
    Session *session = grouping->relation.session;
    for (size_t i = 0; i < grouping->aggregates->len; i++) {
        grouper->counting = i;
        if (grouper->distinct[i] &&
            !stream_drain(session, grouper_finish(grouper->distinct[i], error), add_distinct_batch,
                          grouper, error))
            return NULL;
    }
    if (!grouping->key_count) /* there is a group even for no rows */
        group_table_find(grouper->tables, NULL, 0, 1, &(uint32_t){0});
    if (!weir_parallel(session->context, lane_count(grouping), empty_table, grouper, error))
        return NULL;
    return sorted_stream_new(g_steal_pointer(&grouper->sorter), &grouping->relation, decode_groups,
                             error);
}

static Stream *open_grouping(Relation *relation, G_GNUC_UNUSED int64_t limit, GError **error)
{
    const Grouping *grouping = (Grouping *)relation;
    size_t budget = session_lane_budget(relation->session) / 2 / (1 + grouping->distinct_count);
    g_autoptr(Grouper) grouper = grouper_new(grouping, budget);
    if (!stream_drain(relation->session, grouping->input->open(grouping->input, -1, error),
                      add_batch, grouper, error))
        return NULL;
    return grouper_finish(grouper, error);
}

static GPtrArray *key_types(const Relation *input, size_t key_count)
{
    GPtrArray *types = list_new(input->session);
    g_ptr_array_extend(types, input->types, NULL, NULL);
    g_ptr_array_set_size(types, (int)key_count);
    return types;
}

static Relation *distinct_arguments(Relation *input, size_t key_count, const Expr *aggregate)
{
    GPtrArray *types = key_types(input, key_count);
    g_ptr_array_add(types, (Type *)aggregate->arguments[0]->type);
    Grouping *grouping = relation_new(input->session, sizeof(Grouping), NULL, types);
    grouping->key_count = types->len;
    grouping->aggregates = list_new(input->session);
    return &grouping->relation;
}

Relation *grouping_new(Relation *input, size_t key_count, GPtrArray *aggregates,
                       const size_t *slots)
{
    Session *session = input->session;
    GPtrArray *types = key_types(input, key_count);
    g_ptr_array_extend(types, types_of(session, aggregates), NULL, NULL);
    Grouping *grouping = relation_new(session, sizeof(Grouping), open_grouping, types);
    *grouping =
        (Grouping){grouping->relation,
                   input,
                   key_count,
                   aggregates,
                   slots,
                   session_allocate(session, aggregates->len * sizeof(size_t)),
                   .distinct = session_allocate(session, aggregates->len * sizeof(Relation *))};
    FOR_EACH (Expr, expr, aggregates) {
        grouping->offsets[expr_index] = grouping->state_size;
        grouping->state_size += expr->aggregate->size;
        grouping->distinct[expr_index] =
            expr->distinct ? distinct_arguments(input, key_count, expr) : NULL;
        grouping->distinct_count += expr->distinct;
    }
    return &grouping->relation;
}
