#include "snapshot/cadence.h"

#include "base/clock.h"

static int64_t next_multiple(int64_t origin, int64_t step, int64_t after) {
    int64_t into_step = (after - origin) % step;
    return after + step - (into_step < 0 ? into_step + step : into_step);
}

int64_t cadence_next(const Cadence *cadence, int64_t ms) {
    int64_t usual = next_multiple(cadence->create_time_ms, cadence->interval_ms, ms);
    if (cadence->end_time_ms == NEVER_MS || ms >= cadence->end_time_ms) {
        return usual;
    }
    int64_t rush_start = cadence->end_time_ms - cadence->rush_window_ms;
    int64_t rushed =
        next_multiple(cadence->end_time_ms, cadence->rush_interval_ms, MAX(ms, rush_start - 1));
    bool in_rush = usual >= rush_start && cadence->rush_interval_ms <= cadence->interval_ms;
    return in_rush ? rushed : MIN(usual, rushed);
}
