/* The process's one event loop. Everything runs on its thread, unless a header says otherwise.
 *
 * A turn: wait for events, whose callbacks only mark fibers runnable; run those fibers until each
 * waits; then run the tasks deferred to the end of the turn, such as the write to Redis. */
#pragma once

struct event_base;

/* Owned by whoever queues it, and queued at most once at a time. */
struct loop_task {
    void (*run)(void *context);
    void *context;
    struct loop_task *next;
};

/* Runs `main` in a fiber, and the loop until it returns. It must leave no other fiber behind. */
int loop_run(int (*main)(void *context), void *context);

struct event_base *loop_events();

/* Events that have no descriptor to wait on. */
struct loop_source {
    void (*poll)();
    void (*before_sleep)(); /* Must see to it that the next event comes by loop_post. */
};

void loop_set_source(struct loop_source source);

/* Says that an event is about to come. The next sleep is then a short one that leaves the source
 * unwatched, which spares waking another thread. */
void loop_expect_event();

/* Runs `task` once no fiber is runnable. */
void loop_defer(struct loop_task *task);

/* From any thread: runs `task` on the loop. */
void loop_post(struct loop_task *task);

/* Waits, even if cancelled, until the tasks deferred or posted so far have run. */
void loop_finish_turn();

/* Runs `work` on another thread, and waits for it even if the fiber is cancelled. */
void loop_offload(void (*work)(void *context), void *context);
