#include "run/relation.h"

void *relation_new(Session *session, size_t size, RelationOpen open, GPtrArray *types)
{
    g_autofree WeirField *fields = g_new0(WeirField, types->len + 1);
    FOR_EACH (Type, type, types)
        fields[type_index] = (WeirField){"", type_stored(type)->type, .precision = type->precision,
                                         .scale = type->scale, .unit = type->unit};
    Relation *relation = session_allocate(session, size);
    *relation = (Relation){open, session, types,
                           session_keep(session, weir_schema_new(fields, types->len),
                                        (GDestroyNotify)weir_schema_unref)};
    return relation;
}

void stream_close(Stream *stream)
{
    stream->class->close(stream);
}

WeirStep read_batch_split(G_GNUC_UNUSED Stream *stream, void *split, WeirBatch **batch,
                          G_GNUC_UNUSED GError **error)
{
    *batch = weir_batch_ref(split);
    return WEIR_DONE;
}

void free_batch_split(G_GNUC_UNUSED Stream *stream, void *split)
{
    weir_batch_unref(split);
}

static void leave_split(Reader *reader)
{
    if (reader->in_split)
        reader->stream->class->free_split(reader->stream, reader->split);
    reader->in_split = false;
}

WeirStep reader_next(Reader *reader, WeirBatch **batch, GError **error)
{
    const StreamClass *class = reader->stream->class;
    for (;;) {
        WeirStep step =
            reader->in_split ? WEIR_MORE : class->next_split(reader->stream, &reader->split, error);
        if (step != WEIR_MORE)
            return step;
        reader->in_split = true;
        g_autoptr(WeirBatch) read = NULL;
        step = class->read(reader->stream, reader->split, &read, error);
        if (step != WEIR_MORE)
            leave_split(reader);
        if (step == WEIR_FAILED)
            return step;
        if (read && read->length) {
            *batch = g_steal_pointer(&read);
            return WEIR_MORE;
        }
    }
}

void reader_close(Reader *reader)
{
    leave_split(reader);
    g_clear_pointer(&reader->stream, stream_close);
}

typedef struct {
    Session *session;
    Stream *stream;
    Consume consume;
    void *data;
    GMutex lock;
    int64_t splits;
    bool ended;
    /* The earliest split's error is reported, so that it does not depend on the threads. */
    int64_t failed_split;
    GError *error;
} Drain;

enum { ROW_BITS = 34 }; /* of a sequence number; the split's number is above them */

static bool drain_split(Drain *drain, size_t lane, void *split, int64_t number, GError **error)
{
    int64_t sequence = number << ROW_BITS;
    for (WeirStep step = WEIR_MORE; step == WEIR_MORE;) {
        g_autoptr(WeirBatch) batch = NULL;
        if (!session_keep_going(drain->session, error))
            return false;
        step = drain->stream->class->read(drain->stream, split, &batch, error);
        if (step == WEIR_FAILED ||
            (batch && batch->length && !drain->consume(drain->data, lane, batch, sequence, error)))
            return false;
        sequence += batch ? (int64_t)batch->length : 0;
    }
    return true;
}

static bool drain_lane(void *data, size_t lane, G_GNUC_UNUSED GError **unused)
{
    Drain *drain = data;
    const StreamClass *class = drain->stream->class;
    g_mutex_lock(&drain->lock);
    while (!drain->ended) {
        g_autoptr(GError) error = NULL;
        void *split = NULL;
        int64_t number = drain->splits++;
        drain->ended = class->next_split(drain->stream, &split, &error) != WEIR_MORE;
        if (!drain->ended) {
            g_mutex_unlock(&drain->lock);
            drain_split(drain, lane, split, number, &error);
            class->free_split(drain->stream, split);
            g_mutex_lock(&drain->lock);
        }
        if (error && (!drain->error || number < drain->failed_split)) {
            g_clear_error(&drain->error);
            drain->error = g_steal_pointer(&error);
            drain->failed_split = number;
            drain->ended = true;
        }
    }
    g_mutex_unlock(&drain->lock);
    return true;
}

bool stream_drain(Session *session, Stream *stream, Consume consume, void *data, GError **error)
{
    if (!stream)
        return false;
    Drain drain = {session, stream, consume, data};
    g_mutex_init(&drain.lock);
    weir_parallel(session->context, (size_t)weir_thread_count(session->context), drain_lane, &drain,
                  NULL);
    g_mutex_clear(&drain.lock);
    stream_close(stream);
    if (drain.error)
        g_propagate_error(error, drain.error);
    return !drain.error;
}
