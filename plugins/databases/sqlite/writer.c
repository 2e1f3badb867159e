/* Workers turn each value into one of SQLite's five kinds, so that the one thread that may write
 * only binds them, many rows to a statement. */
#include "database.h"

#include <math.h>

enum { VALUES_IN_A_STATEMENT = 1000, LONGEST_FIXED = 1 + sizeof(uint32_t) + WEIR_FORMAT_SIZE };

typedef struct {
    const SqlTarget *target;
    Database *database;
    sqlite3_stmt *one, *many;
    size_t many_rows;
} Writer;

static bool prepare_insert(Writer *writer, size_t rows, sqlite3_stmt **statement, GError **error)
{
    const SqlTarget *target = writer->target;
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT INTO %s (", target->table);
    sql_append_columns(sql, target);
    g_string_append(sql, ") VALUES (?");
    for (size_t i = 1; i < rows * target->count; i++)
        g_string_append(sql, i % target->count ? ",?" : "),(?");
    g_string_append_c(sql, ')');
    return sqlite3_prepare_v3(writer->database->database, sql->str, -1, SQLITE_PREPARE_PERSISTENT,
                              statement, NULL) == SQLITE_OK ||
           sqlite_fail(writer->database, error);
}

void *sqlite_open_writer(const SqlTarget *target, GError **error)
{
    Writer *writer = g_new0(Writer, 1);
    writer->target = target;
    writer->database = (Database *)target->connection;
    writer->many_rows = CLAMP(VALUES_IN_A_STATEMENT / target->count, 1, 100);
    if (prepare_insert(writer, 1, &writer->one, error) &&
        prepare_insert(writer, writer->many_rows, &writer->many, error))
        return writer;
    sqlite_close_writer(writer);
    return NULL;
}

void sqlite_close_writer(void *self)
{
    Writer *writer = self;
    sqlite3_finalize(writer->one);
    sqlite3_finalize(writer->many);
    g_free(writer);
}

/* A value is its kind in a byte, then eight bytes for a number, or a size and that many bytes. */

static char *put_number(char *at, int kind, const void *number)
{
    *at = (char)kind;
    memcpy(at + 1, number, sizeof(int64_t));
    return at + 1 + sizeof(int64_t);
}

static char *text_place(char *at)
{
    return at + 1 + sizeof(uint32_t);
}

/* Ends a value whose bytes are at text_place(). */
static char *put_size(char *at, int kind, size_t size)
{
    *at = (char)kind;
    memcpy(at + 1, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    return text_place(at) + size;
}

static char *put_bytes(char *at, int kind, WeirText bytes)
{
    if (bytes.size)
        memcpy(text_place(at), bytes.data, bytes.size);
    return put_size(at, kind, bytes.size);
}

/* SQLite would store NaN as NULL. */
static char *put_real(char *at, double real)
{
    return isnan(real) ? put_bytes(at, SQLITE_TEXT, (WeirText){"NaN", strlen("NaN")})
                       : put_number(at, SQLITE_FLOAT, &real);
}

static char *put_exact(char *at, const SqlColumn *column, const WeirField *field,
                       const WeirColumn *values, size_t row)
{
    Number number =
        column->code == AFFINITY_TEXT ? (Number){SQLITE_TEXT} : sqlite_number(field, values, row);
    if (number.kind == SQLITE_INTEGER)
        return put_number(at, SQLITE_INTEGER, &number.integer);
    if (number.kind == SQLITE_FLOAT)
        return put_number(at, SQLITE_FLOAT, &number.real);
    size_t size =
        field->type == WEIR_UINT64
            ? weir_format_uint64(text_place(at), ((const uint64_t *)values->values)[row])
            : weir_format_decimal(text_place(at), ((const WeirInt128 *)values->values)[row],
                                  field->scale);
    return put_size(at, SQLITE_TEXT, size);
}

static char *put_value(char *at, const SqlColumn *column, const WeirField *field,
                       const WeirColumn *values, size_t row)
{
    const int64_t *wide = values->values;
    char *text = text_place(at);
    switch (field->type) {
    case WEIR_INT64:
        return put_number(at, SQLITE_INTEGER, &wide[row]);
    case WEIR_FLOAT32:
        return put_real(at, ((const float *)values->values)[row]);
    case WEIR_FLOAT64:
        return put_real(at, ((const double *)values->values)[row]);
    case WEIR_UINT64:
    case WEIR_DECIMAL:
        return put_exact(at, column, field, values, row);
    case WEIR_DATE:
        return put_size(at, SQLITE_TEXT,
                        weir_format_date(text, ((const int32_t *)values->values)[row]));
    case WEIR_TIME:
        return put_size(at, SQLITE_TEXT, weir_format_time(text, wide[row], field->unit));
    case WEIR_TIMESTAMP:
    case WEIR_TIMESTAMPTZ:
        return put_size(
            at, SQLITE_TEXT,
            weir_format_timestamp(text, wide[row], field->unit, field->type == WEIR_TIMESTAMPTZ));
    case WEIR_UUID:
        return put_size(at, SQLITE_TEXT, weir_format_uuid(text, (const uint8_t *)&wide[2 * row]));
    case WEIR_TEXT:
    case WEIR_JSON:
        return put_bytes(at, SQLITE_TEXT, weir_column_text(values, row));
    case WEIR_BINARY:
        return put_bytes(at, SQLITE_BLOB, weir_column_text(values, row));
    default:
        return put_number(at, SQLITE_INTEGER, &(int64_t){weir_column_integer(values, row)});
    }
}

void sqlite_encode(void *self, WeirColumn *const *columns, size_t length, WeirBuffer *out,
                   size_t *ends)
{
    const SqlTarget *target = ((Writer *)self)->target;
    for (size_t row = 0; row < length; row++) {
        size_t room = target->count * LONGEST_FIXED;
        for (size_t i = 0; i < target->count; i++)
            room += columns[i]->data.size ? weir_column_text(columns[i], row).size : 0;
        char *at = weir_buffer_reserve(out, room);
        for (size_t i = 0; i < target->count; i++) {
            if (weir_column_is_null(columns[i], row))
                *at++ = SQLITE_NULL;
            else
                at = put_value(at, target->columns[i], &target->fields[i], columns[i], row);
        }
        ends[row] = out->size = (size_t)(at - out->data);
    }
}

static int bind_and_run(sqlite3_stmt *statement, const char *at, const char *end)
{
    int result = SQLITE_OK;
    for (int place = 1; at < end && result == SQLITE_OK; place++) {
        int kind = (uint8_t)*at++;
        union {
            int64_t integer;
            double real;
            uint32_t size;
        } value;
        memcpy(&value, at, sizeof value);
        if (kind == SQLITE_NULL) {
            result = sqlite3_bind_null(statement, place);
        } else if (kind == SQLITE_INTEGER || kind == SQLITE_FLOAT) {
            result = kind == SQLITE_INTEGER ? sqlite3_bind_int64(statement, place, value.integer)
                                            : sqlite3_bind_double(statement, place, value.real);
            at += sizeof value;
        } else {
            at += sizeof value.size;
            result = kind == SQLITE_TEXT
                         ? sqlite3_bind_text(statement, place, at, (int)value.size, SQLITE_STATIC)
                         : sqlite3_bind_blob(statement, place, at, (int)value.size, SQLITE_STATIC);
            at += value.size;
        }
    }
    return result == SQLITE_OK ? sqlite3_step(statement) : result;
}

static bool insert(Writer *writer, const SqlRows *rows, size_t first, size_t count, GError **error)
{
    sqlite3_stmt *statement = count == 1 ? writer->one : writer->many;
    bool done = bind_and_run(statement, rows->data + rows->bounds[first],
                             rows->data + rows->bounds[first + count]) == SQLITE_DONE ||
                sqlite_fail(writer->database, error);
    sqlite3_reset(statement);
    return done;
}

bool sqlite_write(void *self, const SqlRows *rows, GArray *refusals, GError **error)
{
    Writer *writer = self;
    size_t singly_until = 0;
    for (size_t row = 0; row < rows->count;) {
        bool many = row >= singly_until && rows->count - row >= writer->many_rows;
        size_t count = many ? writer->many_rows : 1;
        g_autoptr(GError) failure = NULL;
        if (insert(writer, rows, row, count, &failure)) {
            row += count;
            continue;
        }
        /* A statement that fails is undone, unless the table says ON CONFLICT FAIL. */
        if (weir_error_kind(failure) != WEIR_ERROR_BAD_ROW ||
            sqlite3_changes64(writer->database->database)) {
            g_array_set_size(refusals, 0);
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        singly_until = row + writer->many_rows;
        if (count == 1)
            sql_refuse(refusals, row++, NULL, failure->message);
    }
    return true;
}
