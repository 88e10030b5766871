#include "rpc/queue.h"

#include "base/log.h"
#include "loop/fiber.h"
#include "rpc/rpc.h"

#include <glib.h>
#include <grpc/support/log.h>

enum {
    MOST_PER_HAND_OFF = 128
};

static grpc_completion_queue *queue;

grpc_completion_queue *queue_get(void) {
    return queue;
}

/* Takes all that is ready before it wakes the loop, so that a turn serves many calls. */
static bool hand_off_ready(void) {
    struct loop_task *first = NULL;
    struct loop_task **link = &first;
    grpc_event event = {.type = GRPC_OP_COMPLETE};
    for (size_t i = 0; i < MOST_PER_HAND_OFF; i++) {
        gpr_timespec deadline =
            first ? gpr_inf_past(GPR_CLOCK_MONOTONIC) : gpr_inf_future(GPR_CLOCK_MONOTONIC);
        event = grpc_completion_queue_next(queue, deadline, NULL);
        if (event.type != GRPC_OP_COMPLETE) {
            break;
        }
        struct completion *completion = event.tag;
        completion->ok = event.success;
        if (completion->skip_loop) {
            completion->task.run(completion->task.context);
        } else {
            completion->task.next = NULL;
            *link = &completion->task;
            link = &completion->task.next;
        }
    }
    if (first) {
        loop_post(first);
    }
    return event.type != GRPC_QUEUE_SHUTDOWN;
}

static void *pump(void *unused G_GNUC_UNUSED) {
    while (hand_off_ready()) {
    }
    return NULL;
}

static void stop(void *pump_thread) {
    grpc_completion_queue_shutdown(queue);
    g_thread_join(pump_thread);
    /* The loop has yet to run the last completions, and they let go of gRPC's objects. */
    loop_finish_turn();
    grpc_completion_queue_destroy(queue);
    grpc_shutdown_blocking();
}

#if __has_include(<grpc/credentials.h>)
/* Newer releases log through Abseil, and offer no hook. */
#define route_grpc_logs()
#else
static void log_for_grpc(gpr_log_func_args *entry) {
    LOG(LOG_WARNING, "gRPC reports", "text", entry->message);
}
#define route_grpc_logs() gpr_set_log_function(log_for_grpc)
#endif

void rpc_init(struct arena *arena) {
    route_grpc_logs();
    grpc_init();
    queue = grpc_completion_queue_create_for_next(NULL);
    arena_defer(arena, stop, g_thread_new("rpc-queue", pump, NULL));
}

void queue_start_batch(grpc_call *call, const grpc_op *ops, size_t count,
                       struct completion *completion) {
    grpc_call_error refusal = grpc_call_start_batch(call, ops, count, completion, NULL);
    if (refusal != GRPC_CALL_OK) {
        g_error("gRPC refused a batch: %s", grpc_call_error_to_string(refusal));
    }
}

const struct error *queue_run_batch(struct arena *arena, grpc_call *call, const grpc_op *ops,
                                    size_t count) {
    struct latch done = {0};
    struct completion completion = {.task = latch_task(&done)};
    queue_start_batch(call, ops, count, &completion);
    const struct error *cancelled = latch_wait(&done);
    if (!done.open) {
        grpc_call_cancel(call, NULL);
        latch_wait_out(&done);
    }
    if (!cancelled && !completion.ok) {
        return error_new(arena, REASON_CANCELLED, "the other side ended the call");
    }
    return cancelled;
}
