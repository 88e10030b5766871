/* A board's periods in its time zone. They follow one another without gap or overlap, whatever the
 * local clock does. */
#pragma once

#include "base/clock.h"

/* Numbered as in rankfeed.v1.Period. */
enum period_kind {
    PERIOD_NONE = 1,
    PERIOD_HOUR,
    PERIOD_DAY,
    PERIOD_WEEK,
    PERIOD_MONTH,
    PERIOD_YEAR,
};

struct calendar {
    enum period_kind kind;
    GTimeZone *zone;
    int week_start; /* 1 is Monday. */
};

struct period {
    /* Its name in keys, which rises with time: the local time at which it starts, in seconds, so
     * that a change of the zone's rules moves its bounds but keeps its scores. Hours can repeat, so
     * theirs is in UTC. */
    int64_t label;
    int64_t start_ms; /* May be EARLIEST_MS. */
    int64_t end_ms;   /* May be NEVER_MS. */
};

/* Null unless it is an IANA name. Zones are kept for the life of the process. */
GTimeZone *zone_named(const char *name);

struct period period_at(const struct calendar *calendar, int64_t ms);
struct period period_labelled(const struct calendar *calendar, int64_t label);

/* The period that is `count` before this one. */
struct period period_before(const struct calendar *calendar, struct period period, int count);

/* In the same zone, whether each period of `inner` lies within one of `outer`. */
bool calendar_nests(const struct calendar *inner, const struct calendar *outer);

/* Give or take a change of the clocks. */
int64_t period_longest_ms(enum period_kind kind);

static inline bool period_holds(struct period period, int64_t ms) {
    return ms >= period.start_ms && ms < period.end_ms;
}
