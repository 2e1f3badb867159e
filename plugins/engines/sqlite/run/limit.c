/* LIMIT and OFFSET. The input is read by one thread, so that nothing past the last row is. */
#include "run/evaluate.h"

typedef struct {
    Relation relation;
    Relation *input;
    Expr *limit;
    Expr *offset;
} Limit;

typedef struct {
    Stream stream;
    Session *session;
    Reader reader;
    int64_t to_skip;
    int64_t to_give;
} LimitStream;

static WeirStep next_split(Stream *stream, void **split, GError **error)
{
    LimitStream *self = (LimitStream *)stream;
    while (self->to_give > 0) {
        g_autoptr(WeirBatch) batch = NULL;
        WeirStep step = session_keep_going(self->session, error)
                            ? reader_next(&self->reader, &batch, error)
                            : WEIR_FAILED;
        if (step != WEIR_MORE)
            return step;
        size_t first = MIN(batch->length, (size_t)self->to_skip);
        size_t count = MIN(batch->length - first, (size_t)self->to_give);
        self->to_skip -= (int64_t)first;
        self->to_give -= (int64_t)count;
        if (count) {
            *split = count == batch->length ? weir_batch_ref(batch)
                                            : weir_batch_slice(batch, first, count);
            return WEIR_MORE;
        }
    }
    return WEIR_DONE;
}

static void close_stream(Stream *stream)
{
    reader_close(&((LimitStream *)stream)->reader);
    g_free(stream);
}

/* Leaves `count` as it is for no expression, NULL or a negative number. */
static bool evaluate_count(Session *session, const Expr *expr, int64_t *count, GError **error)
{
    if (!expr)
        return true;
    if (!expression_open(expr, error))
        return false;
    g_autoptr(Worker) worker = worker_take(session);
    g_autoptr(WeirColumn) column = evaluate(worker, expr, &(Frame){.length = 1}, error);
    if (column && !weir_column_is_null(column, 0) && weir_column_integer(column, 0) >= 0)
        *count = weir_column_integer(column, 0);
    return column != NULL;
}

static Stream *open_stream(Relation *relation, int64_t wanted, GError **error)
{
    static const StreamClass class = {next_split, read_batch_split, free_batch_split, close_stream};
    const Limit *limit = (Limit *)relation;
    Session *session = relation->session;
    LimitStream stream = {{&class}, session, .to_give = INT64_MAX};
    if (!evaluate_count(session, limit->limit, &stream.to_give, error) ||
        !evaluate_count(session, limit->offset, &stream.to_skip, error))
        return NULL;
    stream.to_give = wanted < 0 ? stream.to_give : MIN(stream.to_give, wanted);
    bool bounded = stream.to_give < INT64_MAX - stream.to_skip && session_uses(session, PUSHDOWN);
    if (stream.to_give)
        stream.reader.stream =
            limit->input->open(limit->input, bounded ? stream.to_skip + stream.to_give : -1, error);
    return stream.reader.stream || !stream.to_give ? g_memdup2(&stream, sizeof stream) : NULL;
}

Relation *limit_new(Relation *input, Expr *limit, Expr *offset)
{
    Limit *self = relation_new(input->session, sizeof(Limit), open_stream, input->types);
    self->input = input;
    self->limit = limit;
    self->offset = offset;
    return &self->relation;
}
