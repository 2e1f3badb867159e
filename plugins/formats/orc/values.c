/* The values of the types without children, with no gaps for NULLs. */
#include "stripe.h"

#include <string.h>
#include <weir/foreign.h>

#define NANOS_IN_SECOND INT64_C(1000000000)
#define LAST_NANO_OF_MILLI 999999
/* Years of nine digits, well short of any overflow here. */
#define MOST_SECONDS (INT64_C(1) << 47)
#define MOST_SHORT_DIGITS 18
#define DICTIONARY_STEP ((size_t)4096)

static int64_t *read_integers(StripeReader *stripe, OrcRuns *runs, size_t count, WeirError **error)
{
    int64_t *numbers = (int64_t *)weir_buffer_reserve(&stripe->scratch, count * sizeof *numbers);
    return runs_read_integers(runs, numbers, count, error) ? numbers : NULL;
}

static bool read_narrow(StripeReader *stripe, OrcColumn *from, WeirColumn *column, size_t count,
                        WeirError **error)
{
    int64_t *numbers = read_integers(stripe, &from->streams[STREAM_DATA], count, error);
    if (!numbers)
        return false;
    for (size_t i = 0; column->type == WEIR_DATE && stripe->file->julian && i < count; i++) {
        if (numbers[i] < FIRST_GREGORIAN_DAY && numbers[i] >= INT32_MIN)
            numbers[i] = orc_day_from_julian(numbers[i]);
    }
    int64_t lost = 0;
    if (column->type == WEIR_INT16) {
        for (size_t i = 0; i < count; i++)
            lost |= numbers[i] ^ (((int16_t *)column->values)[i] = (int16_t)numbers[i]);
    } else {
        for (size_t i = 0; i < count; i++)
            lost |= numbers[i] ^ (((int32_t *)column->values)[i] = (int32_t)numbers[i]);
    }
    return !lost || orc_fail(error, "an integer is too large for its type");
}

bool stripe_read_offsets(StripeReader *stripe, OrcColumn *from, int32_t *offsets, size_t count,
                         WeirError **error)
{
    const int64_t *lengths = read_integers(stripe, &from->streams[STREAM_LENGTH], count, error);
    if (!lengths)
        return false;
    uint64_t end = (uint64_t)offsets[0];
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= (uint64_t)lengths[i];
        end += (uint64_t)lengths[i];
        offsets[i + 1] = (int32_t)end;
    }
    return (bits | end) <= INT32_MAX || orc_fail(error, "lengths add up to more than 2 GiB");
}

/* Adds to a column that has the room. */
static bool append_strings(StripeReader *stripe, OrcColumn *from, int kind, WeirColumn *column,
                           size_t count, WeirError **error)
{
    int32_t *offsets = (int32_t *)column->values + column->length;
    if (!stripe_read_offsets(stripe, from, offsets, count, error) ||
        !stream_append(&from->streams[kind].stream, &column->data,
                       (size_t)(offsets[count] - offsets[0]), error))
        return false;
    column->length += count;
    return true;
}

static void check_text(StripeReader *stripe, const WeirColumn *column)
{
    stripe->broken_text |= column->type == WEIR_TEXT && !weir_column_is_utf8(column);
}

static bool load_dictionary(StripeReader *stripe, OrcColumn *from, WeirError **error)
{
    WeirColumn *entries = from->dictionary = weir_column_new(from->type->field.type, 0);
    while (entries->length < from->dictionary_size) {
        size_t count = MIN(from->dictionary_size - entries->length, DICTIONARY_STEP);
        weir_column_reserve(entries, count);
        if (!append_strings(stripe, from, STREAM_DICTIONARY, entries, count, error))
            return false;
        /* Entries differ, so only one can be empty. */
        if (entries->length > entries->data.size + DICTIONARY_STEP)
            return orc_fail(error, "a dictionary claims more entries than it holds");
    }
    check_text(stripe, entries);
    return true;
}

static bool look_up_strings(StripeReader *stripe, OrcColumn *from, WeirColumn *column, size_t count,
                            WeirError **error)
{
    enum { SHORT_COPY = 32 };
    if (!from->dictionary && !load_dictionary(stripe, from, error))
        return false;
    const WeirColumn *entries = from->dictionary;
    const int64_t *indices = read_integers(stripe, &from->streams[STREAM_DATA], count, error);
    if (!indices)
        return false;
    int32_t *offsets = column->values;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if ((uint64_t)indices[i] >= entries->length)
            return orc_fail(error, "an index lies outside its dictionary");
        size += weir_column_text(entries, (size_t)indices[i]).size;
        offsets[i + 1] = (int32_t)size;
    }
    if (size > INT32_MAX)
        return weir_fail(error, "%zu neighbouring strings take more than 2 GiB", count);
    char *data = weir_buffer_reserve(&column->data, size);
    column->data.size = size;
    for (size_t i = 0; i < count; i++) {
        WeirText entry = weir_column_text(entries, (size_t)indices[i]);
        if (entry.size <= SHORT_COPY)
            memcpy(data + offsets[i], entry.data, SHORT_COPY);
        else
            memcpy(data + offsets[i], entry.data, entry.size);
    }
    return true;
}

static bool read_strings(StripeReader *stripe, OrcColumn *from, WeirColumn *column, size_t count,
                         WeirError **error)
{
    if (from->has_dictionary)
        return look_up_strings(stripe, from, column, count, error);
    if (!append_strings(stripe, from, STREAM_DATA, column, count, error))
        return false;
    check_text(stripe, column);
    return true;
}

static bool rescale(WeirInt128 *value, int64_t from, int to)
{
    if (from < to - WEIR_MAX_PRECISION || from > to + WEIR_MAX_PRECISION)
        return !*value;
    WeirInt128 factor = weir_power_of_ten(ABS(to - (int)from));
    if (from < to)
        return !__builtin_mul_overflow(*value, factor, value);
    bool exact = *value % factor == 0;
    *value /= factor;
    return exact;
}

static bool fit_decimals(const WeirField *field, WeirInt128 *values, const int64_t *scales,
                         size_t count, WeirError **error)
{
    WeirInt128 limit = weir_power_of_ten(field->precision);
    for (size_t i = 0; i < count; i++) {
        if ((scales && scales[i] != field->scale &&
             !rescale(&values[i], scales[i], field->scale)) ||
            values[i] >= limit || values[i] <= -limit)
            return orc_fail(error, "a decimal has more digits than its type allows");
    }
    return true;
}

static bool spell_decimals(OrcColumn *from, WeirColumn *column, const int64_t *scales, size_t count,
                           WeirError **error)
{
    for (size_t i = 0; i < count; i++) {
        WeirInt128 value;
        if (!stream_read_wide(&from->streams[STREAM_DATA].stream, &value, 1, error))
            return false;
        uint64_t halves[] = {GUINT64_TO_BE((uint64_t)(value >> 64)),
                             GUINT64_TO_BE((uint64_t)value)};
        if (scales[i] < INT8_MIN || scales[i] > INT8_MAX || column->data.size > INT32_MAX / 2)
            return orc_fail(error, "a decimal's scale is out of range");
        weir_append_wide_decimal(&column->data, (WeirText){(const char *)halves, sizeof halves},
                                 (int)scales[i]);
        weir_column_end_value(column);
    }
    return true;
}

static bool read_decimals(StripeReader *stripe, OrcColumn *from, WeirColumn *column, size_t count,
                          WeirError **error)
{
    const OrcType *type = from->type;
    WeirInt128 *values = column->values;
    bool plain =
        stripe->file->short_decimals && type->precision && type->precision <= MOST_SHORT_DIGITS;
    OrcRuns *runs = &from->streams[plain ? STREAM_DATA : STREAM_SECONDARY];
    runs->version2 |= plain;
    const int64_t *numbers = read_integers(stripe, runs, count, error);
    if (!numbers)
        return false;
    if (column->type == WEIR_TEXT)
        return spell_decimals(from, column, numbers, count, error);
    for (size_t i = 0; plain && i < count; i++)
        values[i] = numbers[i];
    return (plain || stream_read_wide(&from->streams[STREAM_DATA].stream, values, count, error)) &&
           fit_decimals(&type->field, values, plain ? NULL : numbers, count, error);
}

static void spell_timestamp(WeirColumn *column, int64_t seconds, int64_t nanos, bool zoned)
{
    seconds += floor_divide(nanos, NANOS_IN_SECOND);
    nanos -= floor_divide(nanos, NANOS_IN_SECOND) * NANOS_IN_SECOND;
    char *end = weir_buffer_reserve(&column->data, WEIR_FORMAT_SIZE);
    column->data.size += weir_format_timestamp(end, seconds, WEIR_SECONDS, false);
    if (nanos)
        weir_buffer_printf(&column->data, ".%09d", (int)nanos);
    weir_buffer_append_string(&column->data, zoned ? "Z" : "");
    weir_column_end_value(column);
}

static inline bool combine(int64_t seconds, int64_t nanos, WeirUnit unit, int64_t *value)
{
    WeirInt128 whole = unit == WEIR_NANOS ? (WeirInt128)seconds * NANOS_IN_SECOND + nanos
                                          : (WeirInt128)seconds * 1000000 + nanos / 1000;
    *value = (int64_t)whole;
    return *value == whole;
}

static bool read_timestamps(StripeReader *stripe, OrcColumn *from, WeirColumn *column, size_t count,
                            WeirError **error)
{
    bool local = from->type->kind == ORC_TIMESTAMP;
    if (local && !stripe->clock && !(stripe->clock = orc_clock_new(stripe->zone, error)))
        return false;
    int64_t *fractions =
        (int64_t *)weir_buffer_reserve(&stripe->scratch, 2 * count * sizeof(int64_t)) + count;
    const int64_t *stored = read_integers(stripe, &from->streams[STREAM_DATA], count, error);
    if (!stored || !runs_read_integers(&from->streams[STREAM_SECONDARY], fractions, count, error))
        return false;
    int64_t epoch = local ? orc_clock_epoch(stripe->clock) : ORC_EPOCH;
    for (size_t i = 0; i < count; i++) {
        int64_t nanos = orc_nanoseconds(fractions[i]);
        if (stored[i] > MOST_SECONDS || stored[i] < -MOST_SECONDS || nanos >= NANOS_IN_SECOND ||
            nanos <= -NANOS_IN_SECOND)
            return orc_fail(error, "a timestamp is out of range");
        int64_t seconds = stored[i] + epoch;
        /* Writers divide milliseconds towards zero, which before 1970 is a second too late. */
        seconds -= seconds < 0 && nanos > LAST_NANO_OF_MILLI;
        seconds += local ? orc_clock_offset(stripe->clock, seconds) : 0;
        if (stripe->file->julian && seconds < (int64_t)FIRST_GREGORIAN_DAY * SECONDS_IN_DAY) {
            int64_t day = floor_divide(seconds, SECONDS_IN_DAY);
            seconds += (orc_day_from_julian(day) - day) * SECONDS_IN_DAY;
        }
        if (column->type == WEIR_TEXT)
            spell_timestamp(column, seconds, nanos, !local);
        else if (!combine(seconds, nanos, from->type->field.unit, (int64_t *)column->values + i))
            return orc_fail(error, "a timestamp lies outside the range that the footer states");
    }
    return true;
}

bool stripe_read_values(StripeReader *stripe, OrcColumn *from, WeirColumn *column, size_t count,
                        WeirError **error)
{
    OrcRuns *data = &from->streams[STREAM_DATA];
    switch (from->type->kind) {
    case ORC_BOOLEAN:
        return runs_read_booleans(data, column->values, count, error);
    case ORC_BYTE:
        return runs_read_bytes(data, column->values, count, error);
    case ORC_SHORT:
    case ORC_INT:
    case ORC_DATE:
        return read_narrow(stripe, from, column, count, error);
    case ORC_LONG:
        return runs_read_integers(data, column->values, count, error);
    case ORC_FLOAT:
    case ORC_DOUBLE:
        return stream_read(&data->stream, column->values, count * weir_type_width(column->type),
                           error);
    case ORC_DECIMAL:
        return read_decimals(stripe, from, column, count, error);
    case ORC_TIMESTAMP:
    case ORC_INSTANT:
        return read_timestamps(stripe, from, column, count, error);
    default:
        return read_strings(stripe, from, column, count, error);
    }
}
