/* Values that binary formats have and weir's types lack. Every call is safe in any thread. */
#ifndef WEIR_FOREIGN_H
#define WEIR_FOREIGN_H

#include <weir/batch.h>

/* An IEEE 754 half-precision number, exactly. */
WEIR_API float weir_float_from_half(uint16_t bits);

/* The two's complement integer in big-endian bytes. False if it needs more than 128 bits. */
WEIR_API bool weir_int128_from_big_endian(WeirText bytes, WeirInt128 *value);

/* Appends every digit of that integer over 10^scale, for decimals past WEIR_MAX_PRECISION, which
 * travel as text. False, with nothing appended, past 4,096 bytes or a scale of 10,000 either way.
 */
WEIR_API bool weir_append_wide_decimal(WeirBuffer *out, WeirText bytes, int scale);

/* Appends an interval, which travels as text, in ISO 8601 with a sign on each part: P1M-2DT3.5S. */
WEIR_API void weir_append_interval(WeirBuffer *out, int64_t months, int64_t days,
                                   int64_t nanoseconds);

/* Whether each value of a column with offsets is valid UTF-8, as text must be. */
WEIR_API bool weir_column_is_utf8(const WeirColumn *column);
/* Replaces the batch with one in which text is UTF-8, and json with no shape is valid and compact.
 * Each row with a value that is not so becomes a fault. Slow: call it where there is doubt. */
WEIR_API void weir_batch_mend_text(WeirBatch **batch);

#endif
