#include "run/search.h"

#include <stdlib.h>

enum { FEW = 64, GROWTH = 4, SCAN_ADVANTAGE = 16 };

/* An interval tree. Its entries are sorted by their low ends, and the middle one of a span is the
 * root of that span. An end that the range lacks has no column. */
typedef struct {
    const Range *range;
    uint32_t count;
    uint32_t *rows; /* in the store */
    WeirColumn *ends[RANGE_ENDS];
    uint32_t *highest; /* for each root, the entry in its span with the greatest high end */
} Tree;

struct RangeIndex {
    size_t count;
    Tree trees[];
};

typedef struct {
    WeirColumn *columns[RANGE_ENDS];
    Value values[RANGE_ENDS];
} Sought;

/* Candidates have to be gathered and sorted before the first is known. When there are more than
 * `most`, that many rows are proposed as they come, and then it gathers again with more room. */
struct Search {
    const RangeIndex *index;
    uint32_t rows;
    size_t first_most;
    size_t most;
    uint32_t given;    /* the last row proposed */
    uint32_t scan_end; /* 0 once the candidates are in `found` */
    GArray *found;
    size_t next;
    Sought sought[]; /* for each tree */
};

static inline Value end_of(const Tree *tree, int end, uint32_t entry)
{
    return value_read(tree->range->ends[end].own->type, tree->ends[end], entry);
}

static int compare_ends(const Tree *tree, int end, uint32_t first, uint32_t second)
{
    Value a = end_of(tree, end, first), b = end_of(tree, end, second);
    return value_compare(&a, &b);
}

static int compare_low_ends(const void *a, const void *b, void *tree)
{
    return compare_ends(tree, RANGE_LOW, *(const uint32_t *)a, *(const uint32_t *)b);
}

static uint32_t higher(const Tree *tree, uint32_t a, uint32_t b)
{
    return compare_ends(tree, RANGE_HIGH, a, b) < 0 ? b : a;
}

static uint32_t note_highest(Tree *tree, uint32_t first, uint32_t end)
{
    uint32_t root = first + (end - first) / 2, highest = root;
    if (first < root)
        highest = higher(tree, highest, note_highest(tree, first, root));
    if (root + 1 < end)
        highest = higher(tree, highest, note_highest(tree, root + 1, end));
    return tree->highest[root] = highest;
}

static bool has_null(WeirColumn *const *ends, size_t row)
{
    return (ends[RANGE_LOW] && weir_column_is_null(ends[RANGE_LOW], row)) ||
           (ends[RANGE_HIGH] && weir_column_is_null(ends[RANGE_HIGH], row));
}

/* Computes the own or the sought side of each end. */
static bool evaluate_ends(Worker *worker, const Range *range, bool own, Frame *frame,
                          WeirColumn **columns)
{
    for (int end = 0; end < RANGE_ENDS; end++) {
        const Expr *expr = own ? range->ends[end].own : range->ends[end].sought;
        g_autoptr(GError) ignored = NULL;
        if (expr && !(columns[end] = evaluate(worker, expr, frame, &ignored)))
            return false;
    }
    return true;
}

static bool build_tree(Tree *tree, Worker *worker, Frame *stored)
{
    if (!evaluate_ends(worker, tree->range, true, stored, tree->ends))
        return false;
    tree->rows = g_new(uint32_t, stored->length);
    tree->highest = g_new(uint32_t, stored->length);
    for (uint32_t row = 1; row < stored->length; row++) {
        if (!has_null(tree->ends, row))
            tree->rows[tree->count++] = row;
    }
    if (tree->ends[RANGE_LOW])
        qsort_r(tree->rows, tree->count, sizeof *tree->rows, compare_low_ends, tree);
    for (int end = 0; end < RANGE_ENDS; end++) {
        g_autoptr(WeirColumn) unsorted = tree->ends[end];
        tree->ends[end] = unsorted ? weir_column_take(unsorted, tree->rows, tree->count) : NULL;
    }
    if (tree->ends[RANGE_HIGH] && tree->count)
        note_highest(tree, 0, tree->count);
    return true;
}

static void clear_ends(WeirColumn **ends)
{
    for (int end = 0; end < RANGE_ENDS; end++)
        g_clear_pointer(&ends[end], weir_column_unref);
}

void range_index_free(RangeIndex *index)
{
    for (Tree *tree = index->trees; tree < index->trees + index->count; tree++) {
        clear_ends(tree->ends);
        g_free(tree->rows);
        g_free(tree->highest);
    }
    g_free(index);
}

static RangeIndex *build_index(Session *session, const Item *item)
{
    enum { ENTRY_BYTES = 2 * sizeof(uint32_t) + RANGE_ENDS * sizeof(WeirInt128) };
    const WeirBatch *batch = item->store->batch;
    size_t bytes = batch ? item->ranges->len * batch->length * ENTRY_BYTES : 0;
    if (!batch || !session_reserve(session, bytes))
        return NULL;
    g_autoptr(Worker) worker = worker_take(session);
    g_autoptr(Frame) stored = frame_new(item, batch);
    RangeIndex *index = g_malloc0(sizeof *index + item->ranges->len * sizeof(Tree));
    FOR_EACH (Range, range, item->ranges) {
        Tree *tree = &index->trees[index->count++];
        tree->range = range;
        if (!build_tree(tree, worker, stored)) {
            range_index_free(index);
            session_release(session, bytes);
            return NULL;
        }
    }
    return index;
}

bool search_open(Item *item, GError **error)
{
    Session *session = item->store->input->session;
    if (!item->ranges)
        return true;
    FOR_EACH (Range, range, item->ranges) {
        for (const RangeEnd *bound = range->ends; bound < range->ends + RANGE_ENDS; bound++) {
            if (bound->own &&
                !(expression_open(bound->own, error) && expression_open(bound->sought, error)))
                return false;
        }
    }
    if (item->store->index_tried)
        return true;
    item->store->index_tried = true;
    item->store->index = build_index(session, item);
    if (!item->store->index)
        weir_log(session->context, "a join could not be indexed, and compares every pair of rows");
    return true;
}

/* With more candidates than this, trying every row costs less than sorting them. */
static size_t most_worth_gathering(const Search *search)
{
    return FEW + search->rows / SCAN_ADVANTAGE;
}

Search *search_new(const Store *store, bool hasty)
{
    Search *search = g_malloc0(sizeof *search + store->index->count * sizeof(Sought));
    search->index = store->index;
    search->rows = (uint32_t)store->batch->length - 1;
    search->first_most = hasty ? FEW : most_worth_gathering(search);
    search->found = g_array_new(false, false, sizeof(uint32_t));
    return search;
}

void search_free(Search *search)
{
    for (size_t i = 0; i < search->index->count; i++)
        clear_ends(search->sought[i].columns);
    g_array_unref(search->found);
    g_free(search);
}

bool search_prepare(Search *search, Worker *worker, Frame *frame)
{
    for (size_t i = 0; i < search->index->count; i++) {
        const Range *range = search->index->trees[i].range;
        if (!evaluate_ends(worker, range, false, frame, search->sought[i].columns))
            return false;
    }
    return true;
}

static inline bool holds(const Tree *tree, int end, uint32_t entry, const Value *sought)
{
    if (!tree->ends[end])
        return true;
    Value own = end_of(tree, end, entry);
    return tree->range->ends[end].outcomes >> (value_compare(&own, &sought[end]) + 1) & 1;
}

/* False once there are too many. */
static bool gather(Search *search, const Tree *tree, const Value *sought, uint32_t first,
                   uint32_t end)
{
    while (first < end) {
        uint32_t root = first + (end - first) / 2;
        if (tree->ends[RANGE_HIGH] && !holds(tree, RANGE_HIGH, tree->highest[root], sought))
            break;
        if (!holds(tree, RANGE_LOW, root, sought)) {
            end = root;
            continue;
        }
        if (!gather(search, tree, sought, first, root) || search->found->len == search->most)
            return false;
        if (holds(tree, RANGE_HIGH, root, sought))
            g_array_append_val(search->found, tree->rows[root]);
        first = root + 1;
    }
    return true;
}

static int compare_rows(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

static void gather_all(Search *search)
{
    g_array_set_size(search->found, 0);
    search->next = 0;
    search->scan_end = search->rows;
    if (search->most > most_worth_gathering(search))
        return;
    for (size_t i = 0; i < search->index->count; i++) {
        const Tree *tree = &search->index->trees[i];
        const Value *sought = search->sought[i].values;
        bool seeks_null = false;
        for (int end = 0; end < RANGE_ENDS; end++)
            seeks_null |= tree->ends[end] && sought[end].kind == VALUE_NULL;
        if (!seeks_null && !gather(search, tree, sought, 0, tree->count)) {
            search->scan_end = (uint32_t)MIN(search->rows, search->given + search->most);
            return;
        }
    }
    g_array_sort(search->found, compare_rows);
    search->scan_end = 0;
}

static void start(Search *search)
{
    search->given = 0;
    search->most = search->first_most;
    gather_all(search);
}

void search_seek_row(Search *search, size_t row)
{
    for (size_t i = 0; i < search->index->count; i++) {
        const RangeEnd *ends = search->index->trees[i].range->ends;
        Sought *sought = &search->sought[i];
        for (int end = 0; end < RANGE_ENDS; end++) {
            if (ends[end].sought)
                sought->values[end] = value_read(ends[end].sought->type, sought->columns[end], row);
        }
    }
    start(search);
}

/* Each value as it is in memory, followed by its text. */
static bool pack(Call *call, const Value *arguments, Value *result)
{
    call->scratch.size = 0;
    for (const Value *value = arguments; value < arguments + call->expr->count; value++) {
        weir_buffer_append(&call->scratch, value, sizeof *value);
        if (value->kind >= VALUE_TEXT)
            weir_buffer_append(&call->scratch, value->text.data, value->text.size);
    }
    *result = blob_value(call->scratch.data, call->scratch.size);
    return true;
}

const Function function_pack = {pack, FUNCTION_SAFE | FUNCTION_SEES_NULL};

static const char *unpack(const char *packed, Value *value)
{
    memcpy(value, packed, sizeof *value);
    packed += sizeof *value;
    if (value->kind < VALUE_TEXT)
        return packed;
    value->text.data = packed;
    return packed + value->text.size;
}

void search_seek_packed(Search *search, WeirText packed)
{
    const char *at = packed.data;
    for (size_t i = 0; i < search->index->count; i++) {
        for (int end = 0; end < RANGE_ENDS; end++) {
            if (search->index->trees[i].ends[end])
                at = unpack(at, &search->sought[i].values[end]);
        }
    }
    start(search);
}

uint32_t search_next(Search *search)
{
    if (search->given == search->rows)
        return 0;
    if (search->scan_end && search->given == search->scan_end) {
        search->most *= GROWTH;
        gather_all(search);
    }
    if (search->scan_end)
        return ++search->given;
    while (search->next < search->found->len) {
        uint32_t row = g_array_index(search->found, uint32_t, search->next++);
        if (row > search->given)
            return search->given = row;
    }
    return 0;
}
