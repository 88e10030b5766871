/* One incoming call, from its acceptance to its status. Private to this directory. */
#pragma once

#include "base/metrics.h"
#include "loop/group.h"
#include "rpc/admission.h"
#include "rpc/outbox.h"
#include "rpc/queue.h"
#include "rpc/server.h"

struct streams {
    struct group running;
    GQueue resting;
};

/* A method as the server offers it. Without a handler, it stands for every unknown method. */
struct route {
    struct rpc_server *server;
    struct streams *streams;
    struct outbox *outbox;
    struct line lines[LINES_PER_METHOD];
    const struct rpc_method *method;
    const ProtobufCMethodDescriptor *descriptor;
    void *context;
    void *registration;
    const char *name;
    const struct error *denial; /* For a caller whose role is too low. */

    /* For report.c. */
    struct series *counts[CODES];
    struct series *times;
    int64_t next_warning_ms;
};

enum { TRACEPARENT_SIZE = 56 };

struct call {
    struct rpc_call public;
    struct route *route;
    int references; /* The handler's, and one for each batch in flight. */
    struct fiber *fiber;
    int64_t began_us;
    char traceparent[TRACEPARENT_SIZE];

    /* Filled in by gRPC on acceptance. */
    struct completion accepted;
    grpc_call *grpc;
    grpc_metadata_array headers;
    grpc_call_details details;
    grpc_byte_buffer *request;
    struct ticket ticket;

    /* Until the call is watched for cancellation, it waits in this queue. */
    GQueue *unwatched;
    GList link; /* A stream is always watched, and uses it to rest. */
    bool watched;
    struct completion closed;
    int cancelled;
    bool gone;

    rpc_handler *resume;
    struct completion posting;
    bool resting;
    bool woken;

    bool headers_sent;
    bool answered;
    struct completion finished;
    struct parcel reply; /* One at a time. */
    grpc_metadata header;
    grpc_metadata trailers[2]; /* The handler's, then the error's. */
    grpc_slice status_message;
};

struct call *call_new(struct route *route);
void call_release(void *call);

extern const struct error error_call_gone;

/* Fibers' bodies: they run the handler, send its result and release the call. */
void call_serve(void *call);
void stream_serve(void *call);

/* Their parts. */
void call_open(struct call *call);
void call_enter(struct call *call);
const struct error *call_unpack_request(struct call *call, struct arena *arena,
                                        const void **request);
size_t call_message_ops(struct call *call, const ProtobufCMessage *message, grpc_op *ops);
void call_finish(struct call *call, const struct error *error);

/* Sends the error without running the handler, and releases the call. */
void call_refuse(struct call *call, const struct error *error);

/* Ends a call whose handler is still running, and may have written. */
void call_abort(void *call);

/* Has gRPC report when the caller goes away or the deadline passes. That costs a batch, which
 * most calls are too quick to need. */
void call_watch(struct call *call);

void stream_end_rest(struct call *call, const struct error *error);

static inline size_t streams_count(const struct streams *streams) {
    return group_size(&streams->running) + streams->resting.length;
}

void streams_stop(struct streams *streams);
