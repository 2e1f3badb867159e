/* The relations that have no input. */
#include "run/relation.h"
#include "values/function.h"

#include <math.h>

typedef struct {
    Relation relation;
    WeirTable *table;
    WeirHints hints;
    uint32_t flags;
} Scan;

typedef struct {
    Stream stream;
    WeirScan *scan;
    WeirHints hints;
} ScanStream;

static WeirStep next_split(Stream *stream, void **split, GError **error)
{
    return weir_scan_next_split(((ScanStream *)stream)->scan, split, NULL, error);
}

static WeirStep read_split(Stream *stream, void *split, WeirBatch **batch, GError **error)
{
    return weir_scan_read(((ScanStream *)stream)->scan, split, batch, error);
}

static void free_split(Stream *stream, void *split)
{
    weir_scan_free_split(((ScanStream *)stream)->scan, split);
}

static void close_scan(Stream *stream)
{
    weir_scan_close(((ScanStream *)stream)->scan);
    g_free(stream);
}

static Stream *open_scan(Relation *relation, int64_t limit, GError **error)
{
    static const StreamClass class = {next_split, read_split, free_split, close_scan};
    const Scan *scan = (Scan *)relation;
    g_autofree ScanStream *stream = g_new(ScanStream, 1);
    *stream = (ScanStream){{&class}, .hints = scan->hints};
    stream->hints.limit = limit;
    stream->scan = weir_scan_open(scan->table, &stream->hints, scan->flags, error);
    return stream->scan ? (Stream *)g_steal_pointer(&stream) : NULL;
}

static bool is_usable_constant(const Expr *expr, const Type *type)
{
    return expr->kind == EXPR_CONSTANT && expr->value.kind != VALUE_NULL &&
           weir_field_same_type(expr->type, type) &&
           !(expr->value.kind == VALUE_REAL && isnan(expr->value.real));
}

static const Expr *null_test_in(const Expr *condition)
{
    condition = condition->function == &function_not ? condition->arguments[0] : condition;
    return condition->function == &function_is_null ? condition : NULL;
}

bool is_predicate(const Expr *condition)
{
    const Expr *test = null_test_in(condition);
    if (test || condition->kind == EXPR_COLUMN)
        return !test || test->arguments[0]->kind == EXPR_COLUMN;
    if ((condition->function != &function_compare && condition->function != &function_in_list) ||
        condition->count < 2 || condition->arguments[0]->kind != EXPR_COLUMN)
        return false;
    for (size_t i = 1; i < condition->count; i++) {
        if (!is_usable_constant(condition->arguments[i], condition->arguments[0]->type))
            return false;
    }
    return true;
}

static WeirPredicate predicate_of(Session *session, const Source *source, const Expr *condition)
{
    static const WeirComparison comparisons[] = {[LESS] = WEIR_LESS,
                                                 [LESS | EQUAL] = WEIR_LESS_OR_EQUAL,
                                                 [EQUAL] = WEIR_IN,
                                                 [GREATER] = WEIR_GREATER,
                                                 [GREATER | EQUAL] = WEIR_GREATER_OR_EQUAL,
                                                 [LESS | GREATER] = WEIR_NOT_EQUAL};
    const Expr *test = null_test_in(condition);
    const Expr *column = condition->count ? (test ? test : condition)->arguments[0] : condition;
    const WeirField *field = &source->schema->fields[column->column];
    if (test)
        return (WeirPredicate){field, test == condition ? WEIR_IS_NULL : WEIR_IS_NOT_NULL};
    WeirColumn *values = session_keep(session, weir_column_new(field->type, condition->count),
                                      (GDestroyNotify)weir_column_unref);
    if (column == condition)
        weir_column_append_integer(values, true);
    for (size_t i = 1; i < condition->count; i++)
        value_append(field, values, &condition->arguments[i]->value);
    return (WeirPredicate){
        field, condition->function == &function_compare ? comparisons[condition->option] : WEIR_IN,
        values};
}

Relation *scan_new(Session *session, const Source *source, GPtrArray *conditions)
{
    GPtrArray *types = list_new(session);
    const char **names = session_allocate(session, source->width * sizeof *names);
    for (size_t i = 0; i < source->width; i++) {
        if (!source->used[i])
            continue;
        names[types->len] = source->schema->fields[i].name;
        g_ptr_array_add(types, (Type *)&source->schema->fields[i]);
    }
    Scan *scan = relation_new(session, sizeof(Scan), open_scan, types);
    WeirPredicate *predicates = session_allocate(session, conditions->len * sizeof *predicates);
    scan->table = source->table;
    scan->flags = source->starred ? WEIR_SCAN_ALL_COLUMNS : 0;
    scan->hints = (WeirHints){names, types->len, predicates};
    FOR_EACH (Expr, condition, conditions) {
        if (session_uses(session, PUSHDOWN) && is_predicate(condition))
            predicates[scan->hints.predicate_count++] = predicate_of(session, source, condition);
    }
    return &scan->relation;
}

typedef struct {
    Stream stream;
    WeirBatch *row; /* until it is taken */
} RowStream;

static WeirStep next_row(Stream *stream, void **split, G_GNUC_UNUSED GError **error)
{
    *split = g_steal_pointer(&((RowStream *)stream)->row);
    return *split ? WEIR_MORE : WEIR_DONE;
}

static void close_row(Stream *stream)
{
    weir_batch_unref(((RowStream *)stream)->row);
    g_free(stream);
}

static Stream *open_row(Relation *relation, G_GNUC_UNUSED int64_t limit,
                        G_GNUC_UNUSED GError **error)
{
    static const StreamClass class = {next_row, read_batch_split, free_batch_split, close_row};
    RowStream *stream = g_new(RowStream, 1);
    *stream = (RowStream){{&class}, weir_batch_new(relation->schema, 1)};
    return &stream->stream;
}

Relation *single_row_new(Session *session)
{
    return relation_new(session, sizeof(Relation), open_row, list_new(session));
}
