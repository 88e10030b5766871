#include "snapshot/cadence.h"
#include "suites.h"

#include <glib.h>

static bool is_refresh_time(const Cadence *cadence, int64_t ms) {
    int64_t left = cadence->end_time_ms - ms;
    bool in_rush = left >= 0 && left <= cadence->rush_window_ms;
    bool usual = (ms - cadence->create_time_ms) % cadence->interval_ms == 0;
    bool replaced = in_rush && cadence->rush_interval_ms <= cadence->interval_ms;
    return (usual && !replaced) || (in_rush && left % cadence->rush_interval_ms == 0);
}

static void the_next_refresh_is_the_first_on_either_grid() {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        Cadence cadence = {.create_time_ms = g_rand_int_range(random, 0, 40),
                           .interval_ms = g_rand_int_range(random, 1, 30),
                           .rush_window_ms = g_rand_int_range(random, 0, 40),
                           .rush_interval_ms = g_rand_int_range(random, 1, 12),
                           .end_time_ms =
                               round % 4 == 0 ? INT64_MAX : g_rand_int_range(random, 0, 100)};
        int64_t now = g_rand_int_range(random, 0, 120);
        int64_t expected = now + 1;
        while (!is_refresh_time(&cadence, expected)) {
            expected++;
        }
        CU_ASSERT_EQUAL(cadence_next(&cadence, now), expected);
    }
}

const struct test cadence_tests[] = {
    TEST(the_next_refresh_is_the_first_on_either_grid),
    {},
};
