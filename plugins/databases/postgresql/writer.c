/* Loads with COPY: binary, unless a column's type is one that only the server can parse. */
#include "server.h"

#include "sqldb/tabbed.h"

enum { MESSAGE_BYTES = 64 << 10, MOST_DIMENSIONS = 6 };

typedef struct {
    const SqlTarget *target;
    Server *server;
    SqlValueWriter *text_writers; /* NULL for binary */
    char *statement;
    GRegex *place;
} Writer;

static void write_bytea(WeirBuffer *out, const WeirField *field G_GNUC_UNUSED,
                        const WeirColumn *values, size_t row)
{
    weir_buffer_append_string(out, "\\\\x");
    sql_append_hex(out, weir_column_text(values, row));
}

static void append_array(WeirBuffer *literal, WeirText list, int depth)
{
    g_auto(WeirBuffer) scratch = {0};
    weir_buffer_append_string(literal, "{");
    const char *comma = "";
    for (WeirText item; weir_json_next(&list, NULL, &item); comma = ",") {
        weir_buffer_append_string(literal, comma);
        WeirCellKind kind = weir_json_kind(item);
        if (kind == WEIR_CELL_NULL) {
            weir_buffer_append_string(literal, "NULL");
        } else if (*item.data == '[' && depth < MOST_DIMENSIONS) {
            append_array(literal, item, depth + 1);
        } else {
            WeirText text = kind == WEIR_CELL_STRING ? weir_json_string(item, &scratch) : item;
            weir_buffer_append_string(literal, "\"");
            for (const char *at = text.data; at < text.data + text.size; at++) {
                weir_buffer_append(literal, "\\", *at == '"' || *at == '\\');
                weir_buffer_append(literal, at, 1);
            }
            weir_buffer_append_string(literal, "\"");
        }
    }
    weir_buffer_append_string(literal, "}");
}

static void write_array(WeirBuffer *out, const WeirField *field G_GNUC_UNUSED,
                        const WeirColumn *values, size_t row)
{
    WeirText text = weir_column_text(values, row);
    g_auto(WeirBuffer) list = {0}, literal = {0};
    if (text.size && *text.data == '[' && weir_json_append_compact(&list, text)) {
        append_array(&literal, (WeirText){list.data, list.size}, 1);
        text = (WeirText){literal.data, literal.size};
    }
    sql_append_tabbed(out, text);
}

void *postgresql_open_writer(const SqlTarget *target, GError **error G_GNUC_UNUSED)
{
    g_autofree SqlValueWriter *writers = g_new(SqlValueWriter, target->count);
    bool binary = true;
    for (size_t i = 0; i < target->count; i++) {
        int form = target->columns[i]->code;
        binary &= form == FORM_BINARY || form == FORM_JSONB;
        writers[i] = form == FORM_ARRAY                      ? write_array
                     : target->fields[i].type == WEIR_BINARY ? write_bytea
                                                             : sql_write_tabbed;
    }
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "COPY %s (", target->table);
    sql_append_columns(sql, target);
    g_string_append(sql, binary ? ") FROM STDIN (FORMAT binary)" : ") FROM STDIN");
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){target, (Server *)target->connection,
                       binary ? NULL : g_steal_pointer(&writers), g_string_free(sql, FALSE)};
    writer->place = g_regex_new("^COPY [^,\\n]+, line (\\d+)(?:, column ([^:\\n]+))?",
                                G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    return writer;
}

void postgresql_close_writer(void *self)
{
    Writer *writer = self;
    g_free(writer->text_writers);
    g_free(writer->statement);
    g_regex_unref(writer->place);
    g_free(writer);
}

void postgresql_encode(void *self, WeirColumn *const *columns, size_t length, WeirBuffer *out,
                       size_t *ends)
{
    const Writer *writer = self;
    if (writer->text_writers)
        sql_encode_text(writer->target, &sql_tabbed_style, writer->text_writers, columns, length,
                        out, ends);
    else
        postgresql_encode_binary(writer->target, columns, length, out, ends);
}

static bool send_rows(const Writer *writer, const SqlRows *rows, GError **error)
{
    static const char head[] = COPY_SIGNATURE "\0\0\0\0\0\0\0\0";
    Server *server = writer->server;
    int sent = writer->text_writers ? 1 : PQputCopyData(server->connection, head, sizeof head - 1);
    const char *at = rows->data + rows->bounds[0], *end = rows->data + rows->bounds[rows->count];
    while (at < end && sent > 0) {
        int size = (int)MIN(end - at, MESSAGE_BYTES);
        sent = PQputCopyData(server->connection, at, size);
        at += size;
        if (at < end && sent > 0 && !postgresql_flush(server, sent, error))
            return false;
    }
    return true;
}

/* The context's last line is `COPY table, line 7, column name: "value"` on a server that speaks
 * English. Without it the row is found all the same, by halving. */
static void point_at_row(const Writer *writer, const PGresult *result, const char *message,
                         GArray *refusals)
{
    const char *context = PQresultErrorField(result, PG_DIAG_CONTEXT);
    g_autoptr(GMatchInfo) match = NULL;
    if (!context || !g_regex_match(writer->place, context, 0, &match))
        return;
    g_autofree char *line = g_match_info_fetch(match, 1);
    g_autofree char *column = g_match_info_fetch(match, 2);
    sql_refuse(refusals, g_ascii_strtoull(line, NULL, 10) - 1,
               column && *column ? column : PQresultErrorField(result, PG_DIAG_COLUMN_NAME),
               message);
}

bool postgresql_write(void *self, const SqlRows *rows, GArray *refusals, GError **error)
{
    const Writer *writer = self;
    Server *server = writer->server;
    g_autoptr(PGresult) started =
        postgresql_success(server, PQsendQuery(server->connection, writer->statement), error);
    if (!started || !send_rows(writer, rows, error))
        return false;
    /* Sending fails once the server has refused a row, and then the result says why. */
    PQputCopyEnd(server->connection, NULL);
    g_autoptr(PGresult) result = postgresql_result(server, true, error);
    if (!result || PQresultStatus(result) == PGRES_COMMAND_OK)
        return result != NULL;
    GError *failure = NULL;
    postgresql_fail(server, result, &failure);
    point_at_row(writer, result, failure->message, refusals);
    g_propagate_error(error, failure);
    return false;
}
