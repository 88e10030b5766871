/* Time, in milliseconds. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

#define EARLIEST_MS INT64_MIN
#define NEVER_MS INT64_MAX

/* The start of the year 1. */
#define FIRST_TIMESTAMP_MS (-62135596800 * SECOND_MS)

/* Either may be NEVER_MS. */
static inline int64_t time_plus(int64_t ms, int64_t duration_ms) {
    return ms == NEVER_MS || duration_ms == NEVER_MS ? NEVER_MS : ms + duration_ms;
}

/* Since the Unix epoch. */
static inline int64_t clock_wall_ms(void) {
    return g_get_real_time() / 1000;
}

/* For deadlines and leases: it never jumps. */
static inline int64_t clock_steady_ms(void) {
    return g_get_monotonic_time() / 1000;
}
