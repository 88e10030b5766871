#include "loop/group.h"
#include "suites.h"

struct waiters {
    struct latch latch;
    int woken;
    int cancelled;
};

static void wait_for_latch(void *context) {
    struct waiters *waiters = context;
    ++*(latch_wait(&waiters->latch) ? &waiters->cancelled : &waiters->woken);
}

static void wait_out_latch(void *context) {
    struct waiters *waiters = context;
    latch_wait_out(&waiters->latch);
    waiters->woken++;
}

static void a_latch_wakes_all_but_those_cancelled() {
    struct waiters waiters = {};
    struct group staying = {};
    struct group leaving = {};
    for (int i = 0; i < 600; i++) {
        group_spawn(i % 3 ? &staying : &leaving, wait_for_latch, &waiters);
    }
    loop_finish_turn();
    group_stop(&leaving);
    CU_ASSERT(waiters.cancelled == 200 && waiters.woken == 0);
    latch_open(&waiters.latch);
    group_join(&staying);
    CU_ASSERT(waiters.cancelled == 200 && waiters.woken == 400);
}

static void waiting_out_ignores_cancellation() {
    struct waiters waiters = {};
    struct fiber *fiber = fiber_spawn(wait_out_latch, &waiters);
    loop_finish_turn();
    fiber_cancel(fiber, &error_shutting_down);
    loop_finish_turn();
    CU_ASSERT_EQUAL(waiters.woken, 0);
    latch_open(&waiters.latch);
    loop_finish_turn();
    CU_ASSERT_EQUAL(waiters.woken, 1);
}

static void run_three_waiters(void *waiters) {
    group_run(3, wait_for_latch, waiters);
}

static void cancelling_a_joiner_cancels_its_group() {
    struct waiters waiters = {};
    struct group outer = {};
    group_spawn(&outer, run_three_waiters, &waiters);
    loop_finish_turn();
    group_stop(&outer);
    CU_ASSERT_EQUAL(waiters.cancelled, 3);
}

static void note_thread(void *thread) {
    *(GThread **)thread = g_thread_self();
}

static void offloaded_work_runs_on_another_thread() {
    GThread *thread = nullptr;
    loop_offload(note_thread, &thread);
    CU_ASSERT(thread && thread != g_thread_self());
}

const struct test loop_tests[] = {
    TEST(a_latch_wakes_all_but_those_cancelled),
    TEST(waiting_out_ignores_cancellation),
    TEST(cancelling_a_joiner_cancels_its_group),
    TEST(offloaded_work_runs_on_another_thread),
    {},
};
