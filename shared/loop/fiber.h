/* Fibers let a handler read top to bottom. Only the waits declared here switch fibers, and they
 * are never called from a library's callback. Each has its own traceparent (base/log.h). */
#pragma once

#include "base/error.h"
#include "loop/loop.h"

#include <stdint.h>

struct fiber;

/* Something that happens once, and that any number of fibers can wait for. Zeroed, it is shut. */
struct latch {
    bool open;
    struct fiber *waiters;
};

/* `run` starts later in this turn. The handle is good until `run` returns. */
struct fiber *fiber_spawn(void (*run)(void *context), void *context);

struct fiber *fiber_current();

/* From now on the fiber's waits return `why`, which must outlive it. Nothing unwinds. */
void fiber_cancel(struct fiber *fiber, const struct error *why);

/* Why the current fiber was cancelled, or null. */
const struct error *fiber_cancelled();

const struct error *fiber_sleep(int64_t ms);

void latch_open(struct latch *latch);

/* A task that opens the latch. */
struct loop_task latch_task(struct latch *latch);

/* Wakes the waiters and leaves the latch shut: for a condition that they check again. */
void latch_pulse(struct latch *latch);

const struct error *latch_wait(struct latch *latch);

/* Also returns, without an error, after `ms`. */
const struct error *latch_wait_for(struct latch *latch, int64_t ms);

/* Ignores cancellation: for when something else still points into this fiber's memory. */
void latch_wait_out(struct latch *latch);

/* For the loop. */
bool fiber_any_ready();
void fiber_run_ready();
void fiber_free_idle();
