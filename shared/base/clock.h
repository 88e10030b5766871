/* Time, in milliseconds. */
#pragma once

#include <glib.h>
#include <stdint.h>

constexpr int64_t SECOND_MS = 1000;
constexpr int64_t MINUTE_MS = 60 * SECOND_MS;
constexpr int64_t HOUR_MS = 60 * MINUTE_MS;
constexpr int64_t DAY_MS = 24 * HOUR_MS;

constexpr int64_t EARLIEST_MS = INT64_MIN;
constexpr int64_t NEVER_MS = INT64_MAX;

/* The start of the year 1. */
constexpr int64_t FIRST_TIMESTAMP_MS = -62'135'596'800 * SECOND_MS;

/* Either may be NEVER_MS. */
static inline int64_t time_plus(int64_t ms, int64_t duration_ms) {
    return ms == NEVER_MS || duration_ms == NEVER_MS ? NEVER_MS : ms + duration_ms;
}

/* Since the Unix epoch. */
static inline int64_t clock_wall_ms() {
    return g_get_real_time() / 1000;
}

/* For deadlines and leases: it never jumps. */
static inline int64_t clock_steady_ms() {
    return g_get_monotonic_time() / 1000;
}
