/* gRPC's completion queue, as a source of the loop's events. Private to this directory. */
#pragma once

#include "base/error.h"
#include "loop/loop.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

/* Clients may ping this often. A server hangs up on one that pings twice as often. */
enum { LEAST_PING_INTERVAL_MS = 10000 };

/* The tag of every operation. */
struct completion {
    struct loop_task task;
    bool ok;
};

grpc_completion_queue *queue_get();

void queue_start_batch(grpc_call *call, const grpc_op *ops, size_t count,
                       struct completion *completion);

/* Starts a batch and waits for it. Cancelling the fiber cancels the call. */
const struct error *queue_run_batch(struct arena *arena, grpc_call *call, const grpc_op *ops,
                                    size_t count);

static inline grpc_arg integer_arg(const char *key, int value) {
    return (grpc_arg){.type = GRPC_ARG_INTEGER, .key = (char *)key, .value.integer = value};
}

/* Newer releases always check, and have no name for this. */
#define DEADLINE_CHECKS_ARG "grpc.enable_deadline_checking"
