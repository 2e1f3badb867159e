/* Values to text and back, and between types. Nothing here rounds, cuts or wraps a value: what
 * does not fit is reported. Every call is safe in any thread. */
#ifndef WEIR_VALUES_H
#define WEIR_VALUES_H

#include <weir/batch.h>

/* Room for any weir_format_*() result and for the scratch bytes that it may write after it. */
#define WEIR_FORMAT_SIZE 64

/* Each writes weir's own spelling, with no NUL, and returns its length. */
WEIR_API size_t weir_format_int64(char *out, int64_t value);
WEIR_API size_t weir_format_uint64(char *out, uint64_t value);
WEIR_API size_t weir_format_float32(char *out, float value);
WEIR_API size_t weir_format_float64(char *out, double value); /* shortest; 2 is "2.0" */
WEIR_API size_t weir_format_decimal(char *out, WeirInt128 value, int scale);
WEIR_API size_t weir_format_date(char *out, int32_t days);
WEIR_API size_t weir_format_time(char *out, int64_t value, WeirUnit unit);
WEIR_API size_t weir_format_timestamp(char *out, int64_t value, WeirUnit unit, bool zoned);
WEIR_API size_t weir_format_uuid(char *out, const uint8_t *bytes);

/* Each reads the whole text, which needs no padding, and returns false if it is no such value or
 * would lose digits. They take a plus sign, leading zeros, and `T` or a space before a time. */
WEIR_API bool weir_parse_bool(WeirText text, bool *value);
WEIR_API bool weir_parse_int64(WeirText text, int64_t *value);
WEIR_API bool weir_parse_uint64(WeirText text, uint64_t *value);
WEIR_API bool weir_parse_float64(WeirText text, double *value); /* the nearest double */
WEIR_API bool weir_parse_decimal(WeirText text, int precision, int scale, WeirInt128 *value);
WEIR_API bool weir_parse_date(WeirText text, int32_t *days);
WEIR_API bool weir_parse_time(WeirText text, WeirUnit unit, int64_t *value);
/* With `Z` or an offset, the value is in UTC and `zoned` is set. A date alone is its midnight. */
WEIR_API bool weir_parse_timestamp(WeirText text, WeirUnit unit, int64_t *value, bool *zoned);
WEIR_API bool weir_parse_uuid(WeirText text, uint8_t *bytes);

WEIR_API int32_t weir_days_from_civil(int year, int month, int day);
WEIR_API void weir_civil_from_days(int32_t days, int *year, int *month, int *day);
WEIR_API WeirInt128 weir_power_of_ten(int exponent);             /* 0 to 38 */
WEIR_API bool weir_utf8_is_valid(const char *data, size_t size); /* NUL bytes are valid */

/* Appends a value that is not NULL as text; binary as base64. */
WEIR_API void weir_text_append_value(WeirBuffer *out, const WeirField *field,
                                     const WeirColumn *column, size_t row);
/* The reverse: appends the value that `text` spells to a column of the field's type, or appends
 * nothing and returns false. */
WEIR_API bool weir_column_append_parsed(WeirColumn *column, const WeirField *field, WeirText text);
/* A text column of every value so spelt. NULLs stay NULL. */
WEIR_API WeirColumn *weir_column_to_text(const WeirField *field, const WeirColumn *column);

/* Told of each value that does not fit, in row order. The message quotes the value. */
typedef void (*WeirMisfit)(void *data, size_t row, const char *message);

/* The column in another type, with NULL for each misfit. Timestamps that gain or lose a zone are
 * taken to be in `timezone` (an IANA name or an offset; NULL is UTC). */
WEIR_API WeirColumn *weir_column_cast(const WeirColumn *column, const WeirField *from,
                                      const WeirField *to, const char *timezone, WeirMisfit misfit,
                                      void *data);

/* One column of a text writer's rows. */
typedef struct {
    WeirText before;        /* such as a delimiter, or `,"name":` */
    const WeirColumn *text; /* already quoted or escaped */
    WeirText null;          /* what stands for NULL */
} WeirRowPart;

/* Appends `length` rows: each part in turn, then `row_end`. */
WEIR_API void weir_rows_join(WeirBuffer *out, const WeirRowPart *parts, size_t count, size_t length,
                             WeirText row_end);

#endif
