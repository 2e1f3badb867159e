#include "table/reader.h"

struct Reader {
    const WeirSourceClass *class;
    WeirSourceRequest request;
    void *self;
    const char *name;
    bool split_given;
    int64_t rows;
};

Reader *reader_open(const WeirSourceClass *class, const WeirSourceRequest *request,
                    const char *name, GError **error)
{
    g_autofree Reader *reader = g_new(Reader, 1);
    *reader = (Reader){.class = class, .request = *request, .name = name};
    if (!(reader->self = class->open(&reader->request, error))) {
        error_name_place(error, name);
        return NULL;
    }
    run_watch(request->context->run, class->interrupt, reader->self);
    return g_steal_pointer(&reader);
}

void reader_close(Reader *reader)
{
    if (!reader)
        return;
    run_unwatch(reader->request.context->run, reader->self);
    reader->class->close(reader->self);
    g_free(reader);
}

const WeirSchema *reader_schema(Reader *reader)
{
    return reader->class->schema ? reader->class->schema(reader->self) : NULL;
}

void reader_hint(Reader *reader, const WeirHints *hints)
{
    if (hints && reader->class->hint)
        reader->class->hint(reader->self, hints);
}

WeirStep reader_next_split(Reader *reader, void **split, GError **error)
{
    *split = NULL;
    if (!reader->class->next_split) {
        WeirStep step = reader->split_given ? WEIR_DONE : WEIR_MORE;
        reader->split_given = true;
        return step;
    }
    WeirStep step = reader->class->next_split(reader->self, split, error);
    if (step == WEIR_FAILED)
        error_name_place(error, reader->name);
    return step;
}

WeirStep reader_read(Reader *reader, void *split, WeirBatch **batch, GError **error)
{
    *batch = NULL;
    WeirStep step = reader->class->read(reader->self, split, batch, error);
    if (step == WEIR_FAILED) {
        g_clear_pointer(batch, weir_batch_unref);
        error_name_place(error, reader->name);
    }
    if (!*batch || !reader->name)
        return step;
    if (!(*batch)->source)
        (*batch)->source = reader->name;
    if (!reader->class->next_split && !(*batch)->first_row) {
        size_t faults;
        weir_batch_faults(*batch, &faults);
        (*batch)->first_row = reader->rows + 1;
        reader->rows += (int64_t)((*batch)->length + faults);
    }
    return step;
}

void reader_free_split(Reader *reader, void *split)
{
    if (reader->class->free_split)
        reader->class->free_split(reader->self, split);
}

bool schema_has_cells(const WeirSchema *schema)
{
    for (size_t i = 0; i < schema->count; i++)
        if (schema->fields[i].type == WEIR_CELLS)
            return true;
    return false;
}

ptrdiff_t schema_require(const WeirSchema *schema, const char *name, const char *option,
                         GError **error)
{
    ptrdiff_t index = weir_schema_find(schema, name);
    if (index >= 0)
        return index;
    g_autofree const char **names = g_new(const char *, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++)
        names[i] = schema->fields[i].name;
    weir_fail(error, "%s names '%s', which is not a column", option, name);
    error_suggest(error, name, names, schema->count);
    return -1;
}

void batch_carry_faults(WeirBatch *batch, const WeirBatch *from)
{
    size_t count;
    const WeirFault *faults = weir_batch_faults(from, &count);
    for (size_t i = 0; i < count; i++)
        weir_batch_add_fault(batch, &faults[i]);
    batch->unchecked_text = from->unchecked_text;
}
