/* One incoming call, from its acceptance to its status. Private to this directory. */
#pragma once

#include "loop/group.h"
#include "rpc/queue.h"
#include "rpc/server.h"

/* A method as the server offers it. Without a handler, it stands for every unknown method. */
struct route {
    struct rpc_server *server;
    const struct rpc_method *method;
    const ProtobufCMethodDescriptor *descriptor;
    void *context;
    void *registration;
};

struct call {
    struct rpc_call public;
    const struct route *route;
    int references; /* The handler's, and one for each batch in flight. */
    struct fiber *fiber;

    /* Filled in by gRPC on acceptance. */
    struct completion accepted;
    grpc_call *grpc;
    grpc_metadata_array headers;
    grpc_call_details details;
    grpc_byte_buffer *request;

    /* Until the call is watched for cancellation, it waits in this queue. */
    GQueue *unwatched;
    GList unwatched_link;
    bool watched;
    struct completion closed;
    int cancelled;

    bool headers_sent;
    bool answered;
    struct completion finished;
    grpc_byte_buffer *response;
    grpc_metadata trailer;
    grpc_slice status_message;
};

struct call *call_new(const struct route *route);
void call_release(void *call);

/* A fiber's body: runs the handler, sends its result and releases the call. */
void call_serve(void *call);

/* Sends the error without running the handler, and releases the call. */
void call_refuse(struct call *call, const struct error *error);

/* Ends a call whose handler is still running, and may have written. */
void call_abort(void *call);

/* Has gRPC report when the caller goes away or the deadline passes. That costs a batch, which
 * most calls are too quick to need. */
void call_watch(struct call *call);
