/* UNION ALL. */
#include "run/relation.h"

typedef struct {
    Relation relation;
    GPtrArray *inputs;
} Concatenation;

typedef struct {
    Stream stream;
    GPtrArray *inputs;
    size_t current;
} ConcatenationStream;

typedef struct {
    Stream *input;
    void *split;
} InputSplit;

static WeirStep next_split(Stream *stream, void **split, GError **error)
{
    ConcatenationStream *self = (ConcatenationStream *)stream;
    for (; self->current < self->inputs->len; self->current++) {
        InputSplit part = {self->inputs->pdata[self->current]};
        WeirStep step = part.input->class->next_split(part.input, &part.split, error);
        if (step == WEIR_MORE)
            *split = g_memdup2(&part, sizeof part);
        if (step != WEIR_DONE)
            return step;
    }
    return WEIR_DONE;
}

static WeirStep read_split(G_GNUC_UNUSED Stream *stream, void *split, WeirBatch **batch,
                           GError **error)
{
    InputSplit *part = split;
    return part->input->class->read(part->input, part->split, batch, error);
}

static void free_split(G_GNUC_UNUSED Stream *stream, void *split)
{
    InputSplit *part = split;
    part->input->class->free_split(part->input, part->split);
    g_free(part);
}

static void close_stream(Stream *stream)
{
    g_ptr_array_unref(((ConcatenationStream *)stream)->inputs);
    g_free(stream);
}

static Stream *open_stream(Relation *relation, int64_t limit, GError **error)
{
    static const StreamClass class = {next_split, read_split, free_split, close_stream};
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)stream_close);
    FOR_EACH (Relation, input, ((Concatenation *)relation)->inputs) {
        Stream *opened = input->open(input, limit, error);
        if (!opened)
            return NULL;
        g_ptr_array_add(inputs, opened);
    }
    ConcatenationStream *stream = g_new(ConcatenationStream, 1);
    *stream = (ConcatenationStream){{&class}, g_steal_pointer(&inputs)};
    return &stream->stream;
}

Relation *concatenation_new(Session *session, GPtrArray *relations)
{
    Relation *first = relations->pdata[0];
    if (relations->len == 1)
        return first;
    Concatenation *concatenation =
        relation_new(session, sizeof(Concatenation), open_stream, first->types);
    concatenation->inputs = relations;
    return &concatenation->relation;
}
