#include "clock.h"

#include <glib.h>
#include <string.h>

/* GLib searches a zone's changes from the first, so the answers are remembered by the week. */
#define WEEK (INT64_C(7) * SECONDS_IN_DAY)
#define REMEMBERED 4096

/* The offset is `before` until the instant `change`, then `after`. No zone changes twice a week. */
typedef struct {
    bool known;
    int64_t week;
    int64_t change;
    int32_t before;
    int32_t after;
} Week;

struct OrcClock {
    GTimeZone *zone; /* NULL for UTC */
    int64_t epoch;
    Week *weeks;
};

static int32_t look_up(GTimeZone *zone, int64_t instant)
{
    return g_time_zone_get_offset(zone,
                                  g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, instant));
}

static GTimeZone *find_zone(const char *name)
{
    /* Java's GMT+08:00 is east of Greenwich; to POSIX it would be west. */
    if ((g_str_has_prefix(name, "GMT") || g_str_has_prefix(name, "UTC")) && strchr(name, ':'))
        name += strlen("GMT");
    /* GLib would take a path, too. */
    return name[0] == '/' || strchr(name, '.') ? NULL : g_time_zone_new_identifier(name);
}

OrcClock *orc_clock_new(const char *zone, WeirError **error)
{
    static const char *const universal[] = {"", "UTC", "GMT", "Etc/UTC", NULL};
    OrcClock clock = {.epoch = ORC_EPOCH};
    if (zone && !g_strv_contains(universal, zone)) {
        clock.zone = find_zone(zone);
        if (!clock.zone) {
            g_autofree char *shown = g_strescape(zone, NULL);
            weir_fail(error, "the writer's time zone, \"%.60s\", is not in this machine's tzdata",
                      shown);
            return NULL;
        }
        clock.epoch -= look_up(clock.zone, ORC_EPOCH - look_up(clock.zone, ORC_EPOCH));
        clock.weeks = g_new0(Week, REMEMBERED);
    }
    return g_memdup2(&clock, sizeof clock);
}

void orc_clock_free(OrcClock *clock)
{
    if (clock && clock->zone) {
        g_time_zone_unref(clock->zone);
        g_free(clock->weeks);
    }
    g_free(clock);
}

int64_t orc_clock_epoch(const OrcClock *clock)
{
    return clock->epoch;
}

static Week study_week(GTimeZone *zone, int64_t week)
{
    int64_t low = week * WEEK;
    int64_t high = low + WEEK;
    int32_t before = look_up(zone, low);
    int32_t after = look_up(zone, high);
    while (before != after && high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(look_up(zone, middle) == before ? &low : &high) = middle;
    }
    return (Week){true, week, high, before, after};
}

int32_t orc_clock_offset(OrcClock *clock, int64_t instant)
{
    if (!clock->zone)
        return 0;
    int64_t number = floor_divide(instant, WEEK);
    Week *week = &clock->weeks[(uint64_t)number % REMEMBERED];
    if (!week->known || week->week != number)
        *week = study_week(clock->zone, number);
    return instant < week->change ? week->before : week->after;
}

/* The calendars agree from March of the year 200 for a century, and part by a day at each later or
 * earlier century that is no multiple of 400. */
int64_t orc_day_from_julian(int64_t day)
{
    const int64_t march_of_year_0 = -719470;
    const int64_t days_in_century = 36525;
    int64_t century = floor_divide(day - march_of_year_0, days_in_century);
    return day - (century - floor_divide(century, 4) - 2);
}
