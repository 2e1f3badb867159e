/* The rows of a statement that SQLite runs from start to end. */
#include "run/worker.h"

typedef struct {
    Relation relation;
    Statement *statement;
} StatementRows;

typedef struct {
    Stream stream;
    const Relation *relation;
    Worker *worker;
    sqlite3_stmt *prepared;
    size_t left;
    GError *error; /* held back until the rows before it are read, which may be enough */
} StatementStream;

static WeirStep next_split(Stream *stream, void **split, GError **error)
{
    enum { BATCH_BYTES = 1 << 20 };
    StatementStream *self = (StatementStream *)stream;
    GPtrArray *types = self->relation->types;
    g_autoptr(WeirBatch) batch =
        weir_batch_new_empty(self->relation->schema, MIN(self->left, BATCH_ROWS));
    for (size_t bytes = 0; self->left && batch->length < BATCH_ROWS && bytes < BATCH_BYTES;
         batch->length++) {
        if (worker_step(self->worker, self->prepared, &self->error) != WEIR_MORE) {
            self->left = 0;
            break;
        }
        self->left--;
        bytes = 0;
        FOR_EACH (Type, type, types) {
            append_result(batch->columns[type_index], type, self->prepared, (int)type_index);
            bytes += batch->columns[type_index]->data.size;
        }
    }
    if (!batch->length && self->error) {
        g_propagate_error(error, g_steal_pointer(&self->error));
        return WEIR_FAILED;
    }
    for (size_t i = 0; i < types->len; i++) {
        if (!check_results(batch->columns[i], error))
            return WEIR_FAILED;
    }
    if (!batch->length)
        return WEIR_DONE;
    *split = g_steal_pointer(&batch);
    return WEIR_MORE;
}

static void close_stream(Stream *stream)
{
    StatementStream *self = (StatementStream *)stream;
    sqlite3_reset(self->prepared);
    g_hash_table_remove_all(self->worker->streams);
    worker_give_back(self->worker);
    g_clear_error(&self->error);
    g_free(self);
}

static Stream *open_stream(Relation *relation, int64_t limit, GError **error)
{
    static const StreamClass class = {next_split, read_batch_split, free_batch_split, close_stream};
    const Statement *statement = ((StatementRows *)relation)->statement;
    if (!statement_open(statement, error))
        return NULL;
    StatementStream *self = g_new(StatementStream, 1);
    *self = (StatementStream){
        {&class}, relation, worker_take(relation->session), .left = (size_t)limit};
    g_autoptr(Stream) stream = &self->stream;
    FOR_EACH (Feed, feed, statement->feeds) {
        Stream *input = feed->streamed ? feed->streamed->open(feed->streamed, -1, error) : NULL;
        if (feed->streamed && !input)
            return NULL;
        if (input)
            g_hash_table_insert(self->worker->streams, feed, input);
    }
    self->prepared = worker_prepare(self->worker, statement, error);
    return self->prepared ? g_steal_pointer(&stream) : NULL;
}

Relation *statement_rows_new(Session *session, Statement *statement, GPtrArray *types)
{
    StatementRows *rows = relation_new(session, sizeof(StatementRows), open_stream, types);
    rows->statement = statement;
    return &rows->relation;
}
