#include "field.h"

#include <glib.h>
#include <string.h>

static const char *const own_names[] = {
    "bool",      "int8",        "int16",   "int32",   "int64",   "uint8", "uint16",
    "uint32",    "uint64",      "float32", "float64", "decimal", "date",  "time",
    "timestamp", "timestamptz", "uuid",    "text",    "binary",  "json",  "cells",
};
G_STATIC_ASSERT(G_N_ELEMENTS(own_names) == WEIR_CELLS + 1);

/* INT and FLOAT are 64 bits wide, as in SQLite: whoever writes them rarely means a limit. */
static const char *const sql_names[WEIR_CELLS] = {
    [WEIR_BOOL] = "|boolean|logical|",
    [WEIR_INT8] = "|tinyint|byte|",
    [WEIR_INT16] = "|smallint|short|int2|",
    [WEIR_INT32] = "|int4|mediumint|",
    [WEIR_INT64] = "|int|integer|bigint|long|",
    [WEIR_UINT8] = "|utinyint|tinyint unsigned|",
    [WEIR_UINT16] = "|usmallint|smallint unsigned|",
    [WEIR_UINT32] = "|uinteger|int unsigned|",
    [WEIR_UINT64] = "|ubigint|bigint unsigned|",
    [WEIR_FLOAT32] = "|float4|",
    [WEIR_FLOAT64] = "|float|real|double|double precision|float8|",
    [WEIR_DECIMAL] = "|numeric|dec|",
    [WEIR_TIME] = "|time without time zone|",
    [WEIR_TIMESTAMP] = "|datetime|datetime2|timestamp_ntz|timestamp without time zone|",
    [WEIR_TIMESTAMPTZ] = "|timestamp_ltz|timestamp_tz|timestamp with time zone|datetimeoffset|",
    [WEIR_UUID] = "|uniqueidentifier|",
    [WEIR_TEXT] = "|string|str|varchar|char|nvarchar|nchar|character|character varying|clob|",
    [WEIR_BINARY] = "|blob|bytea|bytes|varbinary|",
    [WEIR_JSON] = "|jsonb|",
};

enum { DEFAULT_SCALE = 9 };

void weir_field_append_type(const WeirField *field, WeirBuffer *out)
{
    weir_buffer_append_string(out, own_names[field->type]);
    if (field->type == WEIR_DECIMAL)
        weir_buffer_printf(out, "(%d,%d)", field->precision, field->scale);
}

static bool find_type(const char *name, WeirType *type)
{
    g_autofree char *delimited = g_strconcat("|", name, "|", NULL);
    for (*type = 0; *type < WEIR_CELLS; ++*type) {
        const char *others = sql_names[*type];
        if (g_str_equal(name, own_names[*type]) || (others && strstr(others, delimited)))
            return true;
    }
    return false;
}

/* Cuts "(12, 2)" out of the name. Returns how many numbers it held, or -1. */
static int take_arguments(char *name, int arguments[2])
{
    char *open = strchr(name, '('), *close = open ? strchr(open, ')') : NULL;
    if (!close)
        return 0;
    *close = '\0';
    g_auto(GStrv) parts = g_strsplit(open + 1, ",", 2);
    memmove(open, close + 1, strlen(close + 1) + 1);
    int count = 0;
    for (; parts[count]; count++) {
        gint64 number;
        if (!g_ascii_string_to_signed(g_strstrip(parts[count]), 10, 0, G_MAXINT, &number, NULL))
            return -1;
        arguments[count] = (int)number;
    }
    return count;
}

static bool fail_unknown(const char *text, const char *name, WeirError **error)
{
    const char *nearest = weir_nearest_name(name, own_names, WEIR_CELLS);
    if (nearest && !g_str_equal(nearest, name))
        return weir_fail(error, "unknown type '%s'; did you mean %s?", text, nearest);
    return weir_fail(error,
                     "unknown type '%s'; the types are bool, int8 to int64, uint8 to uint64, "
                     "float32, float64, decimal(P,S), text, binary, date, time, timestamp, "
                     "timestamptz, uuid and json",
                     text);
}

bool weir_field_parse_type(WeirField *field, const char *text, WeirError **error)
{
    g_autofree char *name = g_ascii_strdown(text, -1);
    int arguments[2] = {0, 0};
    int count = take_arguments(name, arguments);
    WeirType type;
    if (!find_type(g_strstrip(name), &type) || count < 0 || (count == 2 && type != WEIR_DECIMAL))
        return fail_unknown(text, name, error);

    int precision = 0, scale = 0, digits = 0;
    if (type == WEIR_DECIMAL) {
        precision = count ? arguments[0] : WEIR_MAX_PRECISION;
        scale = count ? arguments[1] : DEFAULT_SCALE;
        if (precision < 1 || precision > WEIR_MAX_PRECISION || scale > precision)
            return weir_fail(error, "'%s' needs a precision from 1 to %d and a scale no larger",
                             text, WEIR_MAX_PRECISION);
    } else if (type_has_unit(type)) {
        digits = count ? arguments[0] : WEIR_MICROS;
        if (digits > WEIR_NANOS)
            return weir_fail(error, "'%s' may have at most 9 digits after the second", text);
    }
    field->type = type;
    field->precision = precision;
    field->scale = scale;
    field->unit = (WeirUnit)((digits + 2) / 3 * 3);
    return true;
}
