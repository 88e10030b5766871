#include "loop/fiber.h"

#include "base/log.h"
#include "loop/stack.h"

#include <event2/event.h>
#include <glib.h>

enum { MOST_IDLE_FIBERS = 256 };

struct fiber {
    struct stack *stack;
    void (*run)(void *context);
    void *context;
    const struct error *cancelled;
    const char *traceparent; /* While it is not running. */

    /* A fiber is in one list at most: the ready ones, the idle ones, or a latch's waiters. */
    struct fiber *next;
    struct fiber **waiting_link; /* What points to it among the waiters. */
    bool interruptible;
};

static struct {
    struct fiber *current;
    struct fiber *first_ready;
    struct fiber *last_ready;
    struct fiber *idle;
    size_t idle_count;
} fibers;

static void make_ready(struct fiber *fiber) {
    fiber->next = nullptr;
    *(fibers.first_ready ? &fibers.last_ready->next : &fibers.first_ready) = fiber;
    fibers.last_ready = fiber;
}

static void wake(struct fiber *fiber) {
    if (fiber->waiting_link) {
        *fiber->waiting_link = fiber->next;
        if (fiber->next) {
            fiber->next->waiting_link = fiber->waiting_link;
        }
        fiber->waiting_link = nullptr;
        make_ready(fiber);
    }
}

static void park(struct latch *latch, bool interruptible) {
    struct fiber *fiber = fibers.current;
    fiber->next = latch->waiters;
    if (fiber->next) {
        fiber->next->waiting_link = &fiber->next;
    }
    latch->waiters = fiber;
    fiber->waiting_link = &latch->waiters;
    fiber->interruptible = interruptible;
    stack_leave(fiber->stack);
}

static void run_jobs() {
    for (;;) {
        struct fiber *fiber = fibers.current;
        fiber->run(fiber->context);
        fiber->run = nullptr;
        stack_leave(fiber->stack);
    }
}

struct fiber *fiber_spawn(void (*run)(void *context), void *context) {
    struct fiber *fiber = fibers.idle;
    if (fiber) {
        fibers.idle = fiber->next;
        fibers.idle_count--;
    } else {
        fiber = g_new(struct fiber, 1);
        fiber->stack = stack_new(run_jobs);
    }
    *fiber = (struct fiber){.stack = fiber->stack, .run = run, .context = context};
    make_ready(fiber);
    return fiber;
}

static void destroy(struct fiber *fiber) {
    stack_free(fiber->stack);
    g_free(fiber);
}

static void retire(struct fiber *fiber) {
    if (fibers.idle_count == MOST_IDLE_FIBERS) {
        destroy(fiber);
        return;
    }
    fiber->next = fibers.idle;
    fibers.idle = fiber;
    fibers.idle_count++;
}

bool fiber_any_ready() {
    return fibers.first_ready != nullptr;
}

void fiber_run_ready() {
    while (fibers.first_ready) {
        struct fiber *fiber = fibers.first_ready;
        fibers.first_ready = fiber->next;
        fibers.current = fiber;
        log_set_traceparent(fiber->traceparent);
        stack_enter(fiber->stack);
        fiber->traceparent = log_traceparent();
        log_set_traceparent(nullptr);
        fibers.current = nullptr;
        if (!fiber->run) {
            retire(fiber);
        }
    }
}

void fiber_free_idle() {
    for (; fibers.idle; fibers.idle_count--) {
        struct fiber *fiber = fibers.idle;
        fibers.idle = fiber->next;
        destroy(fiber);
    }
}

struct fiber *fiber_current() {
    return fibers.current;
}

void fiber_cancel(struct fiber *fiber, const struct error *why) {
    if (!fiber->cancelled) {
        fiber->cancelled = why;
    }
    if (fiber->interruptible) {
        wake(fiber);
    }
}

const struct error *fiber_cancelled() {
    return fibers.current->cancelled;
}

const struct error *fiber_sleep(int64_t ms) {
    struct latch never = {};
    return latch_wait_for(&never, ms);
}

void latch_pulse(struct latch *latch) {
    /* The list is newest first, and they are to run in the order that they came. */
    struct fiber *oldest_first = nullptr;
    while (latch->waiters) {
        struct fiber *fiber = latch->waiters;
        latch->waiters = fiber->next;
        fiber->waiting_link = nullptr;
        fiber->next = oldest_first;
        oldest_first = fiber;
    }
    while (oldest_first) {
        struct fiber *fiber = oldest_first;
        oldest_first = fiber->next;
        make_ready(fiber);
    }
}

void latch_open(struct latch *latch) {
    latch->open = true;
    latch_pulse(latch);
}

static void open_latch(void *latch) {
    latch_open(latch);
}

struct loop_task latch_task(struct latch *latch) {
    return (struct loop_task){.run = open_latch, .context = latch};
}

const struct error *latch_wait(struct latch *latch) {
    if (!latch->open && !fibers.current->cancelled) {
        park(latch, true);
    }
    return fibers.current->cancelled;
}

static void on_timeout(evutil_socket_t, short, void *fiber) {
    wake(fiber);
}

const struct error *latch_wait_for(struct latch *latch, int64_t ms) {
    struct event *timer = evtimer_new(loop_events(), on_timeout, fibers.current);
    evtimer_add(timer, (&(struct timeval){.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000}));
    const struct error *error = latch_wait(latch);
    event_free(timer);
    return error;
}

void latch_wait_out(struct latch *latch) {
    if (!latch->open) {
        park(latch, false);
    }
}
