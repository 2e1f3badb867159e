/* ORC stores a timestamp as the seconds since 2015 began in the writer's time zone. What it means
 * is the time that the writer's clock showed. */
#ifndef WEIR_ORC_CLOCK_H
#define WEIR_ORC_CLOCK_H

#include <weir/base.h>

#define SECONDS_IN_DAY 86400
#define ORC_EPOCH INT64_C(1420070400)

/* One thread at a time. */
typedef struct OrcClock OrcClock;

/* A NULL or empty name is UTC. */
OrcClock *orc_clock_new(const char *zone, WeirError **error);
void orc_clock_free(OrcClock *clock);
/* The instant that stored seconds count from, in seconds since 1970. */
int64_t orc_clock_epoch(const OrcClock *clock);
/* The seconds that the clock was ahead of UTC at an instant. */
int32_t orc_clock_offset(OrcClock *clock, int64_t instant);

#define FIRST_GREGORIAN_DAY (-141427)

/* For an earlier day: the Gregorian one with the year, month and day of that Julian one. */
int64_t orc_day_from_julian(int64_t day);

static inline int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

#endif
