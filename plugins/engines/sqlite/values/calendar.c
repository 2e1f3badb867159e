/* The parts of a date, a time or a timestamp without a zone. */
#include "values/function.h"

typedef enum {
    YEAR,
    QUARTER,
    MONTH,
    WEEK,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    /* Nothing can be truncated to the rest. */
    DAY_OF_WEEK,
    ISO_DAY_OF_WEEK,
    DAY_OF_YEAR,
    EPOCH,
} DatePart;

static const int seconds_in[] = {[HOUR] = 3600, [MINUTE] = 60, [SECOND] = 1};

int date_part_named(const char *name, bool for_truncating)
{
    static const char *const names[] = {"year",      "quarter", "month",     "week",
                                        "day",       "hour",    "minute",    "second",
                                        "dayofweek", "isodow",  "dayofyear", "epoch"};
    static const char *const aliases[G_N_ELEMENTS(names)] = {
        [WEEK] = "weekofyear", [DAY] = "dayofmonth", [DAY_OF_WEEK] = "dow", [DAY_OF_YEAR] = "doy"};
    for (int part = YEAR; part <= (for_truncating ? SECOND : EPOCH); part++) {
        if (g_ascii_strcasecmp(name, names[part]) == 0 ||
            (aliases[part] && g_ascii_strcasecmp(name, aliases[part]) == 0))
            return part;
    }
    return -1;
}

typedef struct {
    int64_t per_day;
    int64_t second; /* of the day */
    int32_t days;
    int year, month, day;
    int since_monday;
} Moment;

static Moment moment_of(const Call *call, const Value *value)
{
    Moment moment = {.per_day = units_per_day(call->expr->arguments[0]->type)};
    moment.days = (int32_t)divide_down(value->integer, moment.per_day);
    moment.since_monday = (moment.days % 7 + 10) % 7;
    if (moment.per_day > 1)
        moment.second = (value->integer % moment.per_day + moment.per_day) % moment.per_day /
                        (moment.per_day / 86400);
    weir_civil_from_days(moment.days, &moment.year, &moment.month, &moment.day);
    return moment;
}

/* A week belongs to the year of its Thursday. */
static int iso_week(const Moment *moment)
{
    int32_t thursday = moment->days - moment->since_monday + 3;
    int year, month, day;
    weir_civil_from_days(thursday, &year, &month, &day);
    return (thursday - weir_days_from_civil(year, 1, 1)) / 7 + 1;
}

static int64_t part_of(const Moment *moment, DatePart part)
{
    switch (part) {
    case YEAR:
        return moment->year;
    case QUARTER:
        return (moment->month + 2) / 3;
    case MONTH:
        return moment->month;
    case WEEK:
        return iso_week(moment);
    case DAY:
        return moment->day;
    case DAY_OF_WEEK:
        return (moment->since_monday + 1) % 7;
    case ISO_DAY_OF_WEEK:
        return moment->since_monday + 1;
    case DAY_OF_YEAR:
        return moment->days - weir_days_from_civil(moment->year, 1, 1) + 1;
    case EPOCH:
        return (int64_t)moment->days * 86400 + moment->second;
    default:
        return moment->second / seconds_in[part] % 60;
    }
}

static bool date_part(Call *call, const Value *arguments, Value *result)
{
    Moment moment = moment_of(call, arguments);
    *result = integer_value(part_of(&moment, (DatePart)call->expr->option));
    return true;
}

static bool date_trunc(Call *call, const Value *arguments, Value *result)
{
    DatePart part = (DatePart)call->expr->option;
    Moment moment = moment_of(call, arguments);
    int month = part == YEAR ? 1 : moment.month - (part == QUARTER ? (moment.month - 1) % 3 : 0);
    int32_t days = part <= MONTH ? weir_days_from_civil(moment.year, month, 1)
                                 : moment.days - (part == WEEK ? moment.since_monday : 0);
    int64_t second = part >= HOUR ? moment.second - moment.second % seconds_in[part] : 0;
    WeirInt128 units = (WeirInt128)days * moment.per_day + second * (moment.per_day / 86400);
    *result = integer_value((int64_t)units);
    return result->integer == units || call_fail_value(call, 0, arguments, "date_trunc of ",
                                                       " is before the earliest timestamp");
}

static const char simple_fields[] = {
    [YEAR] = 'Y', [MONTH] = 'm', [DAY] = 'd', [HOUR] = 'H', [MINUTE] = 'M', [SECOND] = 'S'};

bool is_simple_format(const char *format)
{
    for (; (format = strchr(format, '%')); format += 2) {
        if (!format[1] || !memchr(simple_fields, format[1], sizeof simple_fields))
            return false;
    }
    return true;
}

static bool format_moment(Call *call, const Value *arguments, Value *result)
{
    Moment moment = moment_of(call, arguments);
    WeirText format = arguments[1].text;
    char *start = weir_buffer_reserve(&call->scratch, 2 * format.size), *at = start;
    for (size_t i = 0; i < format.size; i++) {
        if (format.data[i] != '%') {
            *at++ = format.data[i];
            continue;
        }
        DatePart part = YEAR;
        for (i++; simple_fields[part] != format.data[i];)
            part++;
        int number = (int)part_of(&moment, part);
        for (int unit = part == YEAR ? 1000 : 10; unit; unit /= 10)
            *at++ = (char)('0' + number / unit % 10);
    }
    if (moment.year >= 0 && moment.year <= 9999)
        *result = text_value(start, (size_t)(at - start));
    return true;
}

const Function function_strftime = {format_moment, FUNCTION_SAFE};
const Function function_date_part = {date_part, FUNCTION_SAFE};
const Function function_date_trunc = {date_trunc};
