/* Loads with LOAD DATA LOCAL from memory or, where the server forbids it, with long INSERTs.
 *
 * LOAD DATA LOCAL turns every error into a warning, and most warnings do not say which row they are
 * about. So once there has been one, each row is sent with a field too many: the warning for that
 * field comes after the row's own, and so parts them from those of the next. */
#include "server.h"

#include <mysqld_error.h>

enum { MARKED_ROWS = 300, CALM_ROWS = 10000, INSERT_BYTES = 1 << 20, WARNING_CELLS = 3 };

typedef struct {
    const SqlTarget *target;
    Server *server;
    bool uploads;
    bool marking;
    SqlValueWriter *writers;
    GString *statement;
} Writer;

static void write_hex(WeirBuffer *out, const WeirField *field G_GNUC_UNUSED,
                      const WeirColumn *values, size_t row)
{
    sql_append_hex(out, weir_column_text(values, row));
}

/* The server reads a double, and the shortest text of the largest float is beyond its range. */
static void write_float(WeirBuffer *out, const WeirField *field G_GNUC_UNUSED,
                        const WeirColumn *values, size_t row)
{
    char *at = weir_buffer_reserve(out, WEIR_FORMAT_SIZE);
    out->size += weir_format_float64(at, ((const float *)values->values)[row]);
}

static void write_literal(WeirBuffer *out, const WeirField *field, const WeirColumn *values,
                          size_t row)
{
    if (weir_type_is_integer(field->type)) {
        weir_text_append_value(out, field, values, row);
        return;
    }
    weir_buffer_append_string(out, field->type == WEIR_BINARY ? "X'" : "'");
    size_t start = out->size;
    (field->type == WEIR_BINARY    ? write_hex
     : field->type == WEIR_FLOAT32 ? write_float
                                   : sql_write_tabbed)(out, field, values, row);
    if (memchr(out->data + start, '\'', out->size - start)) {
        g_autoptr(GString) quoted = g_string_new(NULL);
        sql_append_quoted(quoted, (WeirText){out->data + start, out->size - start}, '\'', '\'');
        out->size = start;
        weir_buffer_append(out, quoted->str + 1, quoted->len - 2);
    }
    weir_buffer_append_string(out, "'");
}

static void describe_upload(Writer *writer)
{
    const SqlTarget *target = writer->target;
    g_autoptr(GString) conversions = g_string_new(NULL);
    g_string_printf(writer->statement,
                    "LOAD DATA LOCAL INFILE 'weir' INTO TABLE %s CHARACTER SET utf8mb4 (",
                    target->table);
    for (size_t i = 0; i < target->count; i++) {
        WeirType type = target->fields[i].type;
        writer->writers[i] = type == WEIR_BINARY    ? write_hex
                             : type == WEIR_FLOAT32 ? write_float
                                                    : sql_write_tabbed;
        g_autofree char *name = sql_quote_name(&maria_driver, target->columns[i]->name);
        g_string_append(writer->statement, i ? ", " : "");
        if (type != WEIR_BINARY && target->columns[i]->code != FORM_BITS) {
            g_string_append(writer->statement, name);
            continue;
        }
        g_string_append_printf(writer->statement, "@v%zu", i);
        g_string_append_printf(conversions,
                               type == WEIR_BINARY ? "%s %s = UNHEX(@v%zu)"
                                                   : "%s %s = CAST(@v%zu AS UNSIGNED)",
                               conversions->len ? "," : " SET", name, i);
    }
    g_string_append_printf(writer->statement, ")%s", conversions->str);
}

void *maria_open_writer(const SqlTarget *target, GError **error)
{
    int64_t uploads = sql_count(target->connection, "SELECT @@local_infile", error);
    if (uploads < 0)
        return NULL;
    Writer *writer = g_new(Writer, 1);
    *writer =
        (Writer){target, (Server *)target->connection, uploads,
                 .writers = g_new(SqlValueWriter, target->count), .statement = g_string_new(NULL)};
    weir_log(target->connection->context, "loading with %s",
             uploads ? "LOAD DATA LOCAL" : "INSERT, since local_infile is off");
    if (uploads) {
        describe_upload(writer);
        return writer;
    }
    for (size_t i = 0; i < target->count; i++)
        writer->writers[i] = write_literal;
    g_string_printf(writer->statement, "INSERT INTO %s (", target->table);
    sql_append_columns(writer->statement, target);
    g_string_append(writer->statement, ") VALUES ");
    return writer;
}

void maria_close_writer(void *self)
{
    Writer *writer = self;
    g_string_free(writer->statement, TRUE);
    g_free(writer->writers);
    g_free(writer);
}

void maria_encode(void *self, WeirColumn *const *columns, size_t length, WeirBuffer *out,
                  size_t *ends)
{
    static const SqlRowStyle listed = {"NULL", ',', ')'};
    const Writer *writer = self;
    sql_encode_text(writer->target, writer->uploads ? &sql_tabbed_style : &listed, writer->writers,
                    columns, length, out, ends);
}

static WeirText span(const SqlRows *rows, size_t first, size_t count)
{
    return (WeirText){rows->data + rows->bounds[first],
                      rows->bounds[first + count] - rows->bounds[first]};
}

/* Adds the first warning about each row of the last statement, counting rows by their marks from
 * `first` on. Returns the row after the last mark, or -1. */
static int64_t read_warnings(Writer *writer, size_t first, GArray *refusals, GError **error)
{
    if (!mysql_warning_count(writer->server->mysql))
        return (int64_t)first;
    g_autoptr(GPtrArray) cells = sql_query(&writer->server->base, "SHOW WARNINGS", error);
    if (!cells)
        return -1;
    size_t row = first;
    for (guint i = 0; i + WARNING_CELLS <= cells->len; i += WARNING_CELLS) {
        int64_t number = g_ascii_strtoll(cells->pdata[i + 1], NULL, 10);
        /* The row in the message is one of this statement, which would mislead. */
        g_autofree char *message = g_utf8_make_valid(cells->pdata[i + 2], -1);
        char *place = g_strrstr(message, " at row ");
        if (place)
            *place = '\0';
        bool known =
            refusals->len && g_array_index(refusals, SqlRefusal, refusals->len - 1).row == row;
        if (number == ER_NO_DEFAULT_FOR_FIELD &&
            !weir_fail(error, "%s, and is not in the input", message))
            return -1;
        if (number == ER_WARN_TOO_MANY_RECORDS && writer->marking)
            row++;
        else if (!known && number != ER_BINLOG_UNSAFE_STATEMENT &&
                 number != ER_WARN_DEPRECATED_SYNTAX)
            sql_refuse(refusals, row, NULL, message);
    }
    return (int64_t)row;
}

/* Fails with the first refusal's words, when it is not known which row they are about. */
static bool fail_somewhere(GArray *refusals, GError **error)
{
    weir_fail_as(error, WEIR_ERROR_BAD_ROW, "%s",
                 refusals->len ? g_array_index(refusals, SqlRefusal, 0).message
                               : "the server left the row out");
    g_array_set_size(refusals, 0);
    return false;
}

static bool run(Writer *writer, WeirText upload, int64_t *taken, GError **error)
{
    writer->server->upload = upload;
    bool done =
        maria_run(writer->server, (WeirText){writer->statement->str, writer->statement->len}, taken,
                  NULL, error);
    writer->server->upload = (WeirText){0};
    return done;
}

static bool upload_plainly(Writer *writer, const SqlRows *rows, GArray *refusals, GError **error)
{
    int64_t taken;
    if (!run(writer, span(rows, 0, rows->count), &taken, error) ||
        read_warnings(writer, 0, refusals, error) < 0)
        return false;
    writer->marking = refusals->len;
    return (!refusals->len && (size_t)taken == rows->count) || fail_somewhere(refusals, error);
}

static bool upload_marked(Writer *writer, const SqlRows *rows, size_t first, size_t count,
                          GArray *refusals, GError **error)
{
    g_auto(WeirBuffer) marked = {0};
    for (size_t row = first; row < first + count; row++) {
        WeirText line = span(rows, row, 1);
        weir_buffer_append(&marked, line.data, line.size - 1);
        weir_buffer_append_string(&marked, "\t-\n");
    }
    int64_t taken, after;
    guint before = refusals->len;
    if (!run(writer, (WeirText){marked.data, marked.size}, &taken, error) ||
        (after = read_warnings(writer, first, refusals, error)) < 0) {
        g_array_set_size(refusals, 0);
        return false;
    }
    if ((size_t)after != first + count ||
        (refusals->len &&
         g_array_index(refusals, SqlRefusal, refusals->len - 1).row >= (size_t)after))
        return fail_somewhere(refusals, error);
    /* Unless the server skipped every row that it warned of, it has stored an altered one. */
    return (size_t)taken + refusals->len - before == count ||
           weir_fail_as(error, WEIR_ERROR_BAD_ROW, "the server altered the row or left it out");
}

static bool insert(Writer *writer, const SqlRows *rows, GArray *refusals, GError **error)
{
    g_auto(WeirBuffer) sql = {0};
    for (size_t row = 0; row < rows->count;) {
        sql.size = 0;
        weir_buffer_append(&sql, writer->statement->str, writer->statement->len);
        for (const char *open = "("; row < rows->count && (*open == '(' || sql.size < INSERT_BYTES);
             open = ",(") {
            WeirText values = span(rows, row++, 1);
            weir_buffer_append_string(&sql, open);
            weir_buffer_append(&sql, values.data, values.size);
        }
        if (!maria_run(writer->server, (WeirText){sql.data, sql.size}, NULL, NULL, error) ||
            read_warnings(writer, 0, refusals, error) < 0)
            return false;
        if (refusals->len)
            return fail_somewhere(refusals, error);
    }
    return true;
}

bool maria_write(void *self, const SqlRows *rows, GArray *refusals, GError **error)
{
    Writer *writer = self;
    if (!writer->uploads)
        return insert(writer, rows, refusals, error);
    if (!writer->marking)
        return upload_plainly(writer, rows, refusals, error);
    for (size_t first = 0; first < rows->count; first += MARKED_ROWS) {
        if (!upload_marked(writer, rows, first, MIN(MARKED_ROWS, rows->count - first), refusals,
                           error))
            return false;
    }
    /* A long run of good rows says that the trouble is over. */
    writer->marking = refusals->len || rows->count < CALM_ROWS;
    return true;
}
