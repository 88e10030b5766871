/* The queue has no descriptor to wait on, and gRPC's I/O advances only while a thread is in it. So
 * a busy loop polls it each turn, which keeps all the work on one thread. When the loop is about to
 * sleep, a lookout thread waits in the queue instead, and wakes it with the first completion. */
#include "rpc/queue.h"

#include "base/log.h"
#include "loop/fiber.h"
#include "loop/handoff.h"
#include "rpc/packets.h"
#include "rpc/rpc.h"

#include <glib.h>
#include <grpc/support/log.h>
#include <openssl/crypto.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MOST_PER_TURN = 256 };

static struct {
    grpc_completion_queue *completions;
    GThread *lookout;
    sem_t lookout_wanted;
    atomic_bool lookout_posted;
} queue;

grpc_completion_queue *queue_get() {
    return queue.completions;
}

/* Null if the deadline passes, or the queue is shut down and empty. */
static struct loop_task *next_task(gpr_timespec (*deadline)(gpr_clock_type clock)) {
    grpc_event event =
        grpc_completion_queue_next(queue.completions, deadline(GPR_CLOCK_MONOTONIC), nullptr);
    if (event.type != GRPC_OP_COMPLETE) {
        return nullptr;
    }
    struct completion *completion = event.tag;
    TAKE_OVER(completion);
    completion->ok = event.success;
    return &completion->task;
}

static void run_ready() {
    struct loop_task *task = nullptr;
    for (size_t i = 0; i < MOST_PER_TURN && (task = next_task(gpr_inf_past)); i++) {
        task->run(task->context);
    }
}

static void post_lookout() {
    if (!atomic_exchange(&queue.lookout_posted, true)) {
        sem_post(&queue.lookout_wanted);
    }
}

static void *look_out(void *) {
    for (;;) {
        (void)TEMP_FAILURE_RETRY(sem_wait(&queue.lookout_wanted));
        struct loop_task *task = next_task(gpr_inf_future);
        if (!task) {
            return nullptr;
        }
        queue.lookout_posted = false;
        loop_post(task);
    }
}

static void stop(void *) {
    loop_set_source((struct loop_source){});
    grpc_completion_queue_shutdown(queue.completions);
    /* The last completions let go of gRPC's objects. The lookout may hold one of them. */
    for (struct loop_task *task = nullptr; (task = next_task(gpr_inf_future));) {
        task->run(task->context);
    }
    sem_post(&queue.lookout_wanted);
    g_thread_join(queue.lookout);
    loop_finish_turn();
    sem_destroy(&queue.lookout_wanted);
    grpc_completion_queue_destroy(queue.completions);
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

/* Debian builds Abseil with a debugging aid on, which takes a twentieth of every call. 0 is off. */
void set_deadlock_detection(int mode) __asm__(DEADLOCK_DETECTION_SYMBOL);

void rpc_init(struct arena *arena) {
    set_deadlock_detection(0);
    route_grpc_logs();
    /* Or OpenSSL would be torn down under threads that are still ending. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
    grpc_init();
    queue.completions = grpc_completion_queue_create_for_next(nullptr);
    sem_init(&queue.lookout_wanted, 0, 0);
    queue.lookout = g_thread_new("rpc-lookout", look_out, nullptr);
    loop_set_source((struct loop_source){.poll = run_ready, .before_sleep = post_lookout});
    arena_defer(arena, stop, nullptr);
}

void queue_start_batch(grpc_call *call, const grpc_op *ops, size_t count,
                       struct completion *completion) {
    HAND_OVER(completion);
    packets_begin_sharing();
    grpc_call_error refusal = grpc_call_start_batch(call, ops, count, completion, nullptr);
    packets_end_sharing();
    if (refusal != GRPC_CALL_OK) {
        g_error("gRPC refused a batch: %s", grpc_call_error_to_string(refusal));
    }
}

const struct error *queue_run_batch(struct arena *arena, grpc_call *call, const grpc_op *ops,
                                    size_t count) {
    struct latch done = {};
    struct completion completion = {.task = latch_task(&done)};
    queue_start_batch(call, ops, count, &completion);
    const struct error *cancelled = latch_wait(&done);
    if (!done.open) {
        grpc_call_cancel(call, nullptr);
        latch_wait_out(&done);
    }
    if (!cancelled && !completion.ok) {
        return error_new(arena, REASON_CANCELLED, "the other side ended the call");
    }
    return cancelled;
}
