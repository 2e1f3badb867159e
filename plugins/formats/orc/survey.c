#include "stripe.h"

/* Distances from 1970 that 64 bits reach, less a margin for time zones and calendars. */
#define NANOS_REACH INT64_C(9223200000)
#define MICROS_REACH INT64_C(9000000000000)

typedef struct {
    bool beyond_nanos;
    bool beyond_micros;
    bool finer_than_micros;
    int64_t whole_digits;
    int64_t scale;
} Findings;

static bool survey_timestamps(OrcColumn *column, Findings *findings, WeirError **error)
{
    int64_t run[LONGEST_RUN];
    for (size_t count = 1; count;) {
        if (!runs_decode(&column->streams[STREAM_DATA], run, &count, error))
            return false;
        for (size_t i = 0; i < count; i++) {
            findings->beyond_nanos |=
                run[i] > NANOS_REACH - ORC_EPOCH || run[i] < -NANOS_REACH - ORC_EPOCH;
            findings->beyond_micros |= run[i] > MICROS_REACH || run[i] < -MICROS_REACH;
        }
    }
    for (size_t count = 1; count;) {
        if (!runs_decode(&column->streams[STREAM_SECONDARY], run, &count, error))
            return false;
        for (size_t i = 0; i < count; i++)
            findings->finer_than_micros |= orc_nanoseconds(run[i]) % 1000 != 0;
    }
    return true;
}

static bool survey_decimals(OrcColumn *column, Findings *findings, WeirError **error)
{
    int64_t scales[LONGEST_RUN];
    WeirInt128 values[LONGEST_RUN];
    for (size_t count = 1; count;) {
        if (!runs_decode(&column->streams[STREAM_SECONDARY], scales, &count, error) ||
            !stream_read_wide(&column->streams[STREAM_DATA].stream, values, count, error))
            return false;
        for (size_t i = 0; i < count; i++) {
            char text[WEIR_FORMAT_SIZE];
            int64_t digits = (int64_t)weir_format_decimal(text, values[i], 0) - (values[i] < 0);
            int64_t scale = CLAMP(scales[i], INT8_MIN, INT8_MAX);
            findings->whole_digits = MAX(findings->whole_digits, digits - scale);
            findings->scale = MAX(findings->scale, scale);
        }
    }
    return true;
}

static bool survey_stripe(const OrcFile *file, const OrcStripe *place, Findings *findings,
                          WeirError **error)
{
    g_autoptr(StripeReader) stripe = stripe_open(file, place, error);
    if (!stripe)
        return false;
    for (size_t i = 0; i < file->types->len; i++) {
        OrcColumn *column = &stripe->columns[i];
        if (column->type->needs_survey &&
            !(column->type->kind == ORC_DECIMAL ? survey_decimals
                                                : survey_timestamps)(column, &findings[i], error))
            return false;
    }
    return weir_keep_going(file->context, error);
}

static void choose_field(OrcType *type, const Findings *findings)
{
    bool fits = true;
    if (type->kind == ORC_DECIMAL) {
        fits = findings->whole_digits + findings->scale <= WEIR_MAX_PRECISION;
        type->field.precision = WEIR_MAX_PRECISION;
        type->field.scale = (int32_t)findings->scale;
    } else if (findings->beyond_nanos) {
        fits = !findings->beyond_micros && !findings->finer_than_micros;
        type->field.unit = WEIR_MICROS;
    }
    if (!fits)
        type->field =
            (WeirField){.type = WEIR_TEXT,
                        .native = type->kind == ORC_DECIMAL ? "orc:decimal" : "orc:timestamp"};
}

bool orc_survey(OrcFile *file, WeirError **error)
{
    bool needed = false;
    for (size_t i = 0; i < file->types->len; i++)
        needed |= orc_type(file, i)->needs_survey;
    if (!needed)
        return true;
    g_autofree Findings *findings = g_new0(Findings, file->types->len);
    for (size_t i = 0; i < file->stripes->len; i++) {
        if (!survey_stripe(file, &g_array_index(file->stripes, OrcStripe, i), findings, error))
            return false;
    }
    for (size_t i = 0; i < file->types->len; i++) {
        if (orc_type(file, i)->needs_survey)
            choose_field(orc_type(file, i), &findings[i]);
    }
    return true;
}
