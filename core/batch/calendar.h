/* The Gregorian calendar, extended backwards through a year 0. Years are counted from March, which
 * puts the leap day last and gives the other months a regular rhythm. */
#pragma once

#include "wide.h"

enum {
    SECONDS_PER_DAY = 86400,
    DAYS_PER_ERA = 146097, /* 400 years */
    EPOCH_DAY = 719468,    /* 1970-01-01, counted from 0000-03-01 */
};

typedef struct {
    int64_t year;
    uint32_t month;
    uint32_t day;
} CivilDate;

/* Rounds down, so that the remainder is never negative. */
ALWAYS_INLINE int64_t divide_down(int64_t value, int64_t divisor, int64_t *remainder)
{
    int64_t quotient = value / divisor, rest = value % divisor;
    *remainder = rest < 0 ? rest + divisor : rest;
    return quotient - (rest < 0);
}

/* For a year that counts from March and is not negative. */
ALWAYS_INLINE uint32_t days_since_era(uint32_t march_year, uint32_t month, uint32_t day)
{
    uint32_t months = month + (month <= 2) * 12 - 3, centuries = march_year / 100;
    return march_year * 1461 / 4 - centuries + centuries / 4 + (153 * months + 2) / 5 + day - 1;
}

ALWAYS_INLINE int64_t days_from_civil(CivilDate date)
{
    int64_t year, era = divide_down(date.year - (date.month <= 2), 400, &year);
    return era * DAYS_PER_ERA + days_since_era((uint32_t)year, date.month, date.day) - EPOCH_DAY;
}

ALWAYS_INLINE CivilDate civil_from_days(int64_t days)
{
    int64_t day = days + EPOCH_DAY, era = 0;
    if (G_UNLIKELY((uint64_t)day >= UINT32_MAX / 4))
        era = divide_down(day, DAYS_PER_ERA, &day);
    uint32_t quarter_days = 4 * (uint32_t)day + 3;
    uint32_t century = quarter_days / DAYS_PER_ERA, in_century = quarter_days % DAYS_PER_ERA | 3;
    uint32_t year = in_century / 1461, in_year = in_century % 1461 / 4;
    uint32_t months = (5 * in_year + 2) / 153, past_december = months >= 10;
    return (CivilDate){
        .year = era * 400 + (century * 100 + year + past_december),
        .month = months + 3 - 12 * past_december,
        .day = in_year - (153 * months + 2) / 5 + 1,
    };
}

ALWAYS_INLINE bool civil_is_valid(CivilDate date)
{
    static const uint8_t month_lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (G_UNLIKELY(date.month - 1 >= 12))
        return false;
    if (G_LIKELY(date.day - 1 < month_lengths[date.month - 1]))
        return true;
    return date.day == 29 && date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
}
