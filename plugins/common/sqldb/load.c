#include "sqldb/load.h"

#include "sqldb/fit.h"
#include "sqldb/isolate.h"
#include "sqldb/merge.h"

/* Where a row of a piece came from. */
typedef struct {
    uint32_t batch, index;
} Origin;

/* A row that `encode` left out. Its column and message follow the records, each with a NUL. */
typedef struct {
    Origin origin;
    size_t before; /* the encoded row that it precedes */
    size_t text;
} Omission;

/* A piece's notes: this, then count + 1 bounds, count origins, the omissions and their texts. */
typedef struct {
    size_t count, omitted;
} Notes;

struct SqlLoad {
    SqlMember *member;
    const SqlDriver *driver;
    GArray *pairs;
    SqlMerge *merge;
    SqlColumn ordinal;
    char *table;
    const SqlColumn **columns;
    WeirField *fields;
    SqlTarget target;
    void *writer;
    SqlIsolation writing, merging;
    SqlTally tally;
    int64_t batch_size; /* 0 in a single transaction */
    int64_t batch_rows, committed;

    /* Of the piece being written. */
    const WeirPiece *piece;
    const size_t *bounds;
    const Origin *origins;
    const Omission *omissions, *omissions_end;
};

static bool attempt_write(void *data, size_t first, size_t count, GArray *refusals, GError **error)
{
    SqlLoad *load = data;
    SqlRows rows = {load->piece->bytes.data, load->bounds + first, count};
    return load->driver->write(load->writer, &rows, refusals, error);
}

static bool attempt_merge(void *data, size_t first, size_t count, GArray *refusals G_GNUC_UNUSED,
                          GError **error)
{
    SqlLoad *load = data;
    return sql_merge_apply(load->merge, first, count, &load->tally.unmatched, error);
}

static bool reject(SqlLoad *load, Origin origin, const char *column, const char *message,
                   GError **error)
{
    load->tally.rejected++;
    return weir_reject_row(load->member->address.context, load->piece->batches[origin.batch],
                           origin.index, column, message, error);
}

static bool reject_omissions(SqlLoad *load, size_t up_to, GError **error)
{
    for (; load->omissions < load->omissions_end && load->omissions->before <= up_to;
         load->omissions++) {
        const char *column = (const char *)load->omissions_end + load->omissions->text;
        if (!reject(load, load->omissions->origin, column, column + strlen(column) + 1, error))
            return false;
    }
    return true;
}

/* Servers often name the column only in their message, and MySQL just the key. */
static const char *column_named_in(const SqlLoad *load, const char *message)
{
    const char *found = NULL;
    for (guint i = 0; i < load->pairs->len; i++) {
        const char *name = load->columns[i]->name;
        g_autofree char *escaped = g_regex_escape_string(name, -1);
        g_autofree char *pattern = g_strdup_printf("(?:[.(`]|column ['\"]|: )%s(?!\\w)", escaped);
        bool named =
            strstr(message, name) && g_regex_match_simple(pattern, message, G_REGEX_RAW, 0);
        if (!named && !(load->columns[i]->key_position && g_str_has_suffix(message, "PRIMARY'")))
            continue;
        if (found)
            return NULL;
        found = name;
    }
    return found;
}

static bool reject_refused(void *data, size_t row, const char *column, const char *message,
                           GError **error)
{
    SqlLoad *load = data;
    load->tally.written--;
    return reject_omissions(load, row, error) &&
           reject(load, load->origins[row], column ? column : column_named_in(load, message),
                  message, error);
}

static void describe_target(SqlLoad *load, const SqlLayout *layout, const WeirSchema *schema)
{
    size_t count = load->pairs->len;
    load->columns = g_new(const SqlColumn *, count + 1);
    load->fields = g_new(WeirField, count + 1);
    for (size_t i = 0; i < count; i++) {
        const SqlPair *pair = &g_array_index(load->pairs, SqlPair, i);
        const WeirField *wanted = &pair->column->field;
        load->columns[i] = pair->column;
        load->fields[i] = wanted->type == WEIR_CELLS ? schema->fields[pair->input] : *wanted;
    }
    load->ordinal = (SqlColumn){.name = SQL_ORDINAL,
                                .type = "bigint",
                                .max_decimals = -1,
                                .field = {.name = SQL_ORDINAL, .type = WEIR_INT64}};
    load->columns[count] = &load->ordinal;
    load->fields[count] = load->ordinal.field;
    load->table = load->merge ? g_strdup(sql_merge_stage(load->merge))
                              : sql_table_quoted(load->driver, layout->table);
    load->target = (SqlTarget){layout->connection, load->table, load->columns, load->fields,
                               count + (load->merge != NULL)};
}

static bool open_target(SqlLoad *load, const SqlLayout *layout, const WeirSchema *schema,
                        GError **error)
{
    load->pairs = sql_layout_pair(layout, schema, error);
    if (!load->pairs)
        return false;
    if (sql_mode_is_keyed(layout->config->mode)) {
        load->merge = sql_merge_new(layout, load->pairs, sql_session_number(load->member), error);
        if (!load->merge)
            return false;
    }
    describe_target(load, layout, schema);
    load->writer = load->driver->open_writer(&load->target, error);
    return load->writer != NULL;
}

SqlLoad *sql_load_new(SqlMember *member, const SqlLayout *layout, const WeirSchema *schema,
                      int64_t batch_size, GError **error)
{
    SqlLoad *load = g_new0(SqlLoad, 1);
    load->member = member;
    load->driver = member->connection->driver;
    load->writing = (SqlIsolation){member->connection, attempt_write, reject_refused, load};
    load->merging = (SqlIsolation){member->connection, attempt_merge, reject_refused, load};
    load->batch_size = batch_size;
    if (!open_target(load, layout, schema, error))
        g_clear_pointer(&load, sql_load_free);
    return load;
}

void sql_load_free(SqlLoad *load)
{
    g_clear_pointer(&load->writer, load->driver->close_writer);
    g_clear_pointer(&load->merge, sql_merge_free);
    g_clear_pointer(&load->pairs, g_array_unref);
    g_free(load->table);
    g_free(load->columns);
    g_free(load->fields);
    g_free(load);
}

/* The parts of the notes, while they grow. */
typedef struct {
    GArray *bounds, *origins, *omissions;
    GString *texts;
} Draft;

static void note_rows(Draft *draft, uint32_t batch, const SqlFitted *fitted)
{
    for (uint32_t index = 0; index < fitted->batch_length; index++) {
        Origin origin = {batch, index};
        const SqlMisfit *misfit = fitted->misfits ? &fitted->misfits[index] : NULL;
        if (!misfit || !misfit->message) {
            g_array_append_val(draft->origins, origin);
            continue;
        }
        Omission omission = {origin, draft->origins->len, draft->texts->len};
        g_array_append_val(draft->omissions, omission);
        g_string_append_len(draft->texts, misfit->column, (gssize)strlen(misfit->column) + 1);
        g_string_append_len(draft->texts, misfit->message, (gssize)strlen(misfit->message) + 1);
    }
}

static void encode_batch(const SqlLoad *load, WeirPiece *piece, uint32_t batch, Draft *draft)
{
    g_auto(SqlFitted) fitted = sql_fit(piece->batches[batch], load->pairs, load->fields);
    size_t first = draft->origins->len;
    note_rows(draft, batch, &fitted);
    if (!fitted.length)
        return;

    g_autoptr(WeirColumn) ordinals = weir_column_new(WEIR_INT64, 0);
    for (size_t row = 0; load->merge && row < fitted.length; row++)
        weir_column_append_integer(ordinals, (int64_t)(first + row));
    g_autofree WeirColumn **columns = g_new(WeirColumn *, fitted.column_count + 1);
    memcpy(columns, fitted.columns, fitted.column_count * sizeof(WeirColumn *));
    columns[fitted.column_count] = ordinals;
    g_array_set_size(draft->bounds, draft->origins->len + 1);
    load->driver->encode(load->writer, columns, fitted.length, &piece->bytes,
                         &g_array_index(draft->bounds, size_t, first + 1));
}

static void append_array(WeirBuffer *notes, GArray *array)
{
    weir_buffer_append(notes, array->data, (size_t)array->len * g_array_get_element_size(array));
    g_array_unref(array);
}

void sql_load_encode(const SqlLoad *load, WeirPiece *piece)
{
    g_autoptr(GString) texts = g_string_new(NULL);
    Draft draft = {g_array_new(FALSE, FALSE, sizeof(size_t)),
                   g_array_new(FALSE, FALSE, sizeof(Origin)),
                   g_array_new(FALSE, FALSE, sizeof(Omission)), texts};
    g_array_append_val(draft.bounds, piece->bytes.size);
    /* Room for the usual piece at once, since growing the buffer copies it. */
    size_t expected = 0;
    for (size_t i = 0; i < piece->batch_count; i++)
        expected += weir_batch_bytes(piece->batches[i]);
    weir_buffer_reserve(&piece->bytes, expected * 2);
    for (uint32_t batch = 0; batch < piece->batch_count; batch++)
        encode_batch(load, piece, batch, &draft);

    Notes notes = {draft.origins->len, draft.omissions->len};
    weir_buffer_append(&piece->notes, &notes, sizeof notes);
    append_array(&piece->notes, draft.bounds);
    append_array(&piece->notes, draft.origins);
    append_array(&piece->notes, draft.omissions);
    weir_buffer_append(&piece->notes, texts->str, texts->len);
}

static bool write_rows(SqlLoad *load, size_t first, size_t count, GError **error)
{
    load->tally.written += (int64_t)count;
    if (!sql_session_write(load->member, error))
        return false;
    if (!load->merge)
        return sql_isolate(&load->writing, first, count, error);
    return sql_merge_empty_stage(load->merge, error) &&
           sql_isolate(&load->writing, first, count, error) &&
           sql_merge_inspect(load->merge, error) &&
           sql_isolate(&load->merging, first, count, error);
}

void sql_load_committed(SqlLoad *load)
{
    if (load->batch_size)
        weir_count(load->member->address.context, "rows_committed",
                   load->tally.written - load->committed);
    load->committed = load->tally.written;
    load->batch_rows = 0;
}

/* Writes as many rows from `first` on as the transaction takes, and commits it if it is full. */
static bool write_some(SqlLoad *load, size_t *first, size_t end, GError **error)
{
    size_t count = end - *first;
    if (load->batch_size)
        count = MIN(count, (size_t)(load->batch_size - load->batch_rows));
    if (!write_rows(load, *first, count, error) ||
        !reject_omissions(load, *first + count - 1, error))
        return false;
    *first += count;
    load->batch_rows += (int64_t)count;
    if (!load->batch_size || load->batch_rows < load->batch_size)
        return true;
    if (!sql_session_commit(load->member, error))
        return false;
    sql_load_committed(load);
    return true;
}

bool sql_load_write(SqlLoad *load, const WeirPiece *piece, GError **error)
{
    const Notes *notes = (const Notes *)(const void *)piece->notes.data;
    load->piece = piece;
    load->bounds = (const size_t *)(notes + 1);
    load->origins = (const Origin *)(load->bounds + notes->count + 1);
    load->omissions = (const Omission *)(load->origins + notes->count);
    load->omissions_end = load->omissions + notes->omitted;
    for (size_t first = 0; first < notes->count;) {
        if (!write_some(load, &first, notes->count, error))
            return false;
    }
    return reject_omissions(load, notes->count, error);
}

bool sql_load_finish(SqlLoad *load, GError **error)
{
    g_clear_pointer(&load->writer, load->driver->close_writer);
    return !load->merge || sql_merge_drop_stage(load->merge, error);
}

const SqlTally *sql_load_tally(const SqlLoad *load)
{
    return &load->tally;
}
