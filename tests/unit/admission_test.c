#include "rpc/admission.h"
#include "suites.h"

enum {
    CALL_US = 10000,
    DEADLINE_US = 1000000,
    STEPS = 1000,
    MOST_CALLS = 100 * STEPS,
};

/* A server that answers one call in each step. Gives how many it answered in time. */
static size_t serve(size_t arrivals_per_step) {
    struct admission admission = {0};
    struct line lines[LINES_PER_METHOD] = {{0}};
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

static void at_ten_times_capacity_every_answer_is_in_time(void) {
    CU_ASSERT_EQUAL(serve(1), STEPS - 1);
    CU_ASSERT_EQUAL(serve(10), STEPS - 1);
}

static void one_slow_call_keeps_no_burst_out(void) {
    struct admission admission = {0};
    struct line lines[LINES_PER_METHOD] = {{0}};
    struct ticket slow;
    struct ticket other;
    CU_ASSERT(admission_enter(&admission, lines, 1, DEADLINE_US, &slow));
    CU_ASSERT(admission_enter(&admission, lines, 1, DEADLINE_US, &other));
    admission_leave(&slow, DEADLINE_US, true);
    for (int i = 0; i < 1000; i++) {
        CU_ASSERT(admission_enter(&admission, lines, 1, DEADLINE_US, &other));
    }
}

const struct test admission_tests[] = {
    TEST(at_ten_times_capacity_every_answer_is_in_time),
    TEST(one_slow_call_keeps_no_burst_out),
    {0},
};
