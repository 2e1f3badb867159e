/* The default query engine, as a source. */
#include "plan/plan.h"

typedef struct {
    Session *session;
    Relation *relation;
    WeirSchema *schema;
    Stream *stream; /* opened by the first call for a split */
} Engine;

static void close_engine(void *self)
{
    Engine *engine = self;
    g_clear_pointer(&engine->stream, stream_close);
    workers_free(engine->session);
    session_free(engine->session);
    weir_schema_unref(engine->schema);
    g_free(engine);
}

static WeirSchema *result_schema(const Query *query)
{
    g_autofree WeirField *fields = g_new0(WeirField, query->names->len + 1);
    FOR_EACH (char, name, query->names) {
        const Expr *output = query_output(query, name_index);
        fields[name_index] = *output->type;
        fields[name_index].name = name;
        fields[name_index].flags = 0;
        if (output->kind != EXPR_COLUMN || query->blocks->len > 1)
            fields[name_index].native = NULL;
    }
    return weir_schema_new(fields, query->names->len);
}

/* So that whatever SQLite refuses is an error before any row is read. */
static void check_statements(Session *session)
{
    g_autoptr(Worker) worker = worker_take(session);
    for (size_t i = 0; i < session->statements->len && !session->error; i++)
        worker_prepare(worker, session->statements->pdata[i], &session->error);
}

static void *open_engine(const WeirSourceRequest *request, GError **error)
{
    Engine *engine = g_new0(Engine, 1);
    Session *session = engine->session = session_new(request->context, request->query->timezone);
    Query *query = bind_script(session, request->query);
    if (!session->error) {
        engine->schema = result_schema(query);
        engine->relation = plan_result(session, query);
        check_statements(session);
    }
    if (!session->error)
        return engine;
    g_propagate_error(error, g_steal_pointer(&session->error));
    close_engine(engine);
    return NULL;
}

static const WeirSchema *engine_schema(void *self)
{
    return ((Engine *)self)->schema;
}

static WeirStep next_split(void *self, void **split, GError **error)
{
    Engine *engine = self;
    if (!engine->stream)
        engine->stream = engine->relation->open(engine->relation, -1, error);
    return engine->stream ? engine->stream->class->next_split(engine->stream, split, error)
                          : WEIR_FAILED;
}

/* The core types these, from all of them. */
static WeirColumn *dynamic_as_cells(const WeirColumn *values)
{
    WeirColumn *cells = weir_column_new(WEIR_CELLS, values->length);
    g_auto(WeirBuffer) text = {0};
    for (size_t row = 0; row < values->length; row++) {
        Value value = value_read(&type_dynamic, values, row);
        WeirCellKind kind = value.kind == VALUE_NULL   ? WEIR_CELL_NULL
                            : value.kind < VALUE_TEXT  ? WEIR_CELL_NUMBER
                            : value.kind == VALUE_BLOB ? WEIR_CELL_BINARY
                            : value.is_json            ? weir_json_kind(value.text)
                                                       : WEIR_CELL_TEXT;
        text.size = 0;
        if (kind == WEIR_CELL_STRING) {
            WeirText string = weir_json_string(value.text, &text);
            weir_column_append_cell(cells, kind, string.data, string.size);
            continue;
        }
        if (kind != WEIR_CELL_NULL)
            value_format(&type_dynamic, &value, &text);
        weir_column_append_cell(cells, kind, weir_buffer_string(&text), text.size);
    }
    return cells;
}

static WeirStep read_split(void *self, void *split, WeirBatch **batch, GError **error)
{
    const Engine *engine = self;
    g_autoptr(WeirBatch) rows = NULL;
    WeirStep step = engine->stream->class->read(engine->stream, split, &rows, error);
    if (step == WEIR_FAILED || !rows)
        return step;
    *batch = weir_batch_new_like(engine->schema, rows);
    for (size_t i = 0; i < engine->schema->count; i++) {
        bool dynamic = type_is_dynamic(&engine->schema->fields[i]);
        (*batch)->columns[i] = (dynamic ? dynamic_as_cells : weir_column_ref)(rows->columns[i]);
        (*batch)->unchecked_text |= dynamic;
    }
    return step;
}

static void free_split(void *self, void *split)
{
    Stream *stream = ((Engine *)self)->stream;
    stream->class->free_split(stream, split);
}

static void interrupt(void *self)
{
    g_atomic_int_set(&((Engine *)self)->session->interrupted, true);
}

static const WeirSourceClass engine_class = {
    .size = sizeof(WeirSourceClass),
    .open = open_engine,
    .schema = engine_schema,
    .next_split = next_split,
    .read = read_split,
    .free_split = free_split,
    .interrupt = interrupt,
    .close = close_engine,
};

static const WeirPlugin plugin = {
    .size = sizeof(WeirPlugin),
    .name = "sqlite",
    .summary = "Runs queries in SQLite's dialect, with exact decimals and strict casts",
    .engine = &engine_class,
};

WEIR_MODULE(&plugin)
