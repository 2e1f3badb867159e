/* Rows as text, for servers that parse them. */
#pragma once

#include "sqldb/driver.h"

/* Appends one value that is not NULL. */
typedef void (*SqlValueWriter)(WeirBuffer *out, const WeirField *field, const WeirColumn *values,
                               size_t row);

typedef struct {
    const char *null;
    char separator;
    char row_end;
} SqlRowStyle;

/* The lines that PostgreSQL's COPY and MySQL's LOAD DATA both read by default. */
extern const SqlRowStyle sql_tabbed_style;

/* As SqlDriver.encode, with a writer for each column. */
void sql_encode_text(const SqlTarget *target, const SqlRowStyle *style,
                     const SqlValueWriter *writers, WeirColumn *const *columns, size_t length,
                     WeirBuffer *out, size_t *ends);

/* Text with backslashes before what would end a tabbed value. */
void sql_append_tabbed(WeirBuffer *out, WeirText text);
/* A value of any type but binary: booleans as 0 and 1, timestamps in UTC with no zone. */
void sql_write_tabbed(WeirBuffer *out, const WeirField *field, const WeirColumn *values,
                      size_t row);
void sql_append_hex(WeirBuffer *out, WeirText bytes);
