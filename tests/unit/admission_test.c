#include "rpc/admission.h"
#include "suites.h"

enum {
    CALL_US = 10000,
    DEADLINE_US = 1'000'000,
    STEPS = 5000,
    MOST_CALLS = 10 * STEPS + 1,
};

/* A server that answers one call in each step. Gives how many it answered in time. */
static size_t serve(size_t arrivals_per_step) {
    struct admission admission = {};
    struct line lines[LINES_PER_METHOD] = {{}};
    struct ticket *tickets = ARENA_NEW(test_arena(), struct ticket, MOST_CALLS);
    int64_t *arrived_us = ARENA_NEW(test_arena(), int64_t, MOST_CALLS);
    size_t first = 0;
    size_t end = 0;
    size_t in_time = 0;
    for (int64_t now_us = 0; now_us < (int64_t)STEPS * CALL_US; now_us += CALL_US) {
        if (first < end) {
            admission_leave(&tickets[first], now_us - arrived_us[first], true);
            in_time += now_us - arrived_us[first++] <= DEADLINE_US;
        }
        for (size_t i = 0; i < arrivals_per_step; i++) {
            arrived_us[end] = now_us;
            end += admission_enter(&admission, lines, 1, DEADLINE_US, &tickets[end]);
        }
    }
    return in_time;
}

/* Some are late while the pace is learnt. */
static void at_ten_times_capacity_most_answers_are_in_time() {
    CU_ASSERT_EQUAL(serve(1), STEPS - 1);
    CU_ASSERT(serve(10) > STEPS * 9 / 10);
}

static void a_stall_that_is_over_keeps_no_burst_out() {
    for (size_t stalled = 1; stalled < 100; stalled++) {
        struct admission admission = {};
        struct line lines[LINES_PER_METHOD] = {{}};
        struct ticket tickets[100];
        for (size_t i = 0; i < stalled; i++) {
            CU_ASSERT(admission_enter(&admission, lines, 1, DEADLINE_US, &tickets[i]));
        }
        for (size_t i = 0; i < stalled; i++) {
            admission_leave(&tickets[i], DEADLINE_US, true);
        }
        for (int i = 0; i < 1000; i++) {
            CU_ASSERT(admission_enter(&admission, lines, 1, DEADLINE_US, tickets));
        }
    }
}

const struct test admission_tests[] = {
    TEST(at_ten_times_capacity_most_answers_are_in_time),
    TEST(a_stall_that_is_over_keeps_no_burst_out),
    {},
};
