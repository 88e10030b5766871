#include "rank/period.h"

#include <string.h>
#include <time.h>

enum {
    HOUR = 3600,
    DAY = 24 * HOUR,
    LONGEST_ZONE_NAME = 64,
};

GTimeZone *zone_named(const char *name) {
    static GHashTable *zones;
    /* GLib would also take a path, an offset or a POSIX rule, and "localtime" differs by host. */
    if (strlen(name) > LONGEST_ZONE_NAME || !g_ascii_isupper(name[0]) ||
        name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/_+-")] != '\0') {
        return nullptr;
    }
    zones = zones ? zones : g_hash_table_new(g_str_hash, g_str_equal);
    GTimeZone *zone = g_hash_table_lookup(zones, name);
    if (!zone) {
        g_autofree char *path = g_build_filename("/usr/share/zoneinfo", name, nullptr);
        zone = strstr(name, "//") ? nullptr : g_time_zone_new_identifier(path);
        if (zone) {
            g_hash_table_insert(zones, g_strdup(name), zone);
        }
    }
    return zone;
}

/* From here on times are in seconds. A local time is counted as if it were UTC. */

static int64_t round_down(int64_t time, int64_t step) {
    return time - (time % step + step) % step;
}

static int64_t offset_at(GTimeZone *zone, int64_t instant) {
    return g_time_zone_get_offset(zone,
                                  g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, instant));
}

/* The first instant after `low` with another offset. `high` must have one. */
static int64_t change_between(GTimeZone *zone, int64_t low, int64_t high) {
    int64_t offset = offset_at(zone, low);
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(offset_at(zone, middle) == offset ? &low : &high) = middle;
    }
    return high;
}

/* The first instant at which the local clock shows this time or a later one. */
static int64_t first_instant_of(GTimeZone *zone, int64_t local) {
    int64_t before = offset_at(zone, local - DAY);
    if (offset_at(zone, local - before) == before) {
        return local - before;
    }
    int64_t change = change_between(zone, local - DAY, local - before);
    return MAX(change, local - offset_at(zone, change));
}

/* An hour also ends where the clocks change. */
static struct period hour_at(GTimeZone *zone, int64_t instant) {
    int64_t offset = offset_at(zone, instant);
    int64_t start = round_down(instant + offset, HOUR) - offset;
    int64_t end = start + HOUR;
    start = offset_at(zone, start) == offset ? start : change_between(zone, start, instant);
    end = offset_at(zone, end) == offset ? end : change_between(zone, instant, end);
    return (struct period){start, start * SECOND_MS, end * SECOND_MS};
}

/* The label of the period that is `shift` after the one with this local time. */
static int64_t label_of(const struct calendar *calendar, int64_t local, int shift) {
    struct tm date;
    gmtime_r(&(time_t){round_down(local, DAY)}, &date);
    switch (calendar->kind) {
    case PERIOD_WEEK:
        date.tm_mday += 7 * shift - (date.tm_wday + 7 - calendar->week_start) % 7;
        break;
    case PERIOD_MONTH:
        date = (struct tm){.tm_year = date.tm_year, .tm_mon = date.tm_mon + shift, .tm_mday = 1};
        break;
    case PERIOD_YEAR:
        date = (struct tm){.tm_year = date.tm_year + shift, .tm_mday = 1};
        break;
    default:
        date.tm_mday += shift;
    }
    return timegm(&date);
}

struct period period_labelled(const struct calendar *calendar, int64_t label) {
    if (calendar->kind == PERIOD_NONE) {
        return (struct period){0, EARLIEST_MS, NEVER_MS};
    }
    if (calendar->kind == PERIOD_HOUR) {
        return hour_at(calendar->zone, label);
    }
    return (struct period){label, first_instant_of(calendar->zone, label) * SECOND_MS,
                           first_instant_of(calendar->zone, label_of(calendar, label, 1)) *
                               SECOND_MS};
}

struct period period_at(const struct calendar *calendar, int64_t ms) {
    if (calendar->kind == PERIOD_NONE) {
        return period_labelled(calendar, 0);
    }
    int64_t instant = round_down(ms, SECOND_MS) / SECOND_MS;
    if (calendar->kind == PERIOD_HOUR) {
        return hour_at(calendar->zone, instant);
    }
    int64_t local = instant + offset_at(calendar->zone, instant);
    struct period period = period_labelled(calendar, label_of(calendar, local, 0));
    /* The clocks may have gone back over midnight. */
    return ms < period.end_ms ? period : period_labelled(calendar, label_of(calendar, local, 1));
}

struct period period_before(const struct calendar *calendar, struct period period, int count) {
    if (calendar->kind > PERIOD_HOUR) {
        return period_labelled(calendar, label_of(calendar, period.label, -count));
    }
    if (calendar->kind == PERIOD_NONE) {
        return period;
    }
    /* Hours are all whole unless the clocks change by part of one. */
    int64_t back = period.label - (int64_t)count * HOUR;
    if ((offset_at(calendar->zone, back) - offset_at(calendar->zone, period.label)) % HOUR == 0 &&
        period.end_ms - period.start_ms == HOUR_MS) {
        return hour_at(calendar->zone, back);
    }
    for (int i = 0; i < count; i++) {
        period = period_at(calendar, period.start_ms - 1);
    }
    return period;
}

bool calendar_nests(const struct calendar *inner, const struct calendar *outer) {
    if (inner->kind == PERIOD_WEEK) {
        return outer->kind == PERIOD_WEEK && inner->week_start == outer->week_start;
    }
    return inner->kind <= outer->kind;
}

int64_t period_longest_ms(enum period_kind kind) {
    static const int64_t lengths[] = {
        [PERIOD_NONE] = NEVER_MS,   [PERIOD_HOUR] = HOUR_MS,      [PERIOD_DAY] = DAY_MS,
        [PERIOD_WEEK] = 7 * DAY_MS, [PERIOD_MONTH] = 31 * DAY_MS, [PERIOD_YEAR] = 366 * DAY_MS,
    };
    return lengths[kind];
}
