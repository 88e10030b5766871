/* A gRPC server driven by tables. Each call runs in its own fiber, which is cancelled when the
 * caller goes away or its deadline passes. */
#pragma once

#include "base/address.h"
#include "rpc/message.h"
#include "security/keyring.h"

struct rpc_call {
    struct arena *arena; /* Freed when the call ends. */
    void *context;       /* The service's, unless the handler has put its own here. */
    const void *request; /* Null in a stream. */
    void *response;      /* Starts with every field unset. Null in a stream. */
};

typedef const struct error *rpc_handler(struct rpc_call *call);

struct rpc_method {
    const char *name; /* Null ends a table. */
    rpc_handler *handler;
    enum access access;
    bool streams; /* In either direction: the handler uses rpc_stream_read and rpc_stream_write. */
    bool streams_large_requests; /* Nothing bounds the memory that they hold. */
};

struct rpc_service {
    const ProtobufCServiceDescriptor *descriptor;
    const struct rpc_method *methods;
    void *context;
    const char *name; /* Null: the descriptor's. */
};

struct rpc_server;

struct rpc_server_options {
    const struct keyring *keyring; /* Null: plaintext, and open to all. */
    int64_t connection_age_ms;     /* 0: no limit. */
};

/* The server is destroyed with `arena`, and must have been stopped if it was started. */
struct rpc_server *rpc_server_new(struct arena *arena, struct rpc_server_options options);

/* Makes it the one whose calls in flight are a metric. */
void rpc_server_measure(struct rpc_server *server);

void rpc_server_add(struct rpc_server *server, struct rpc_service service);

/* The full names of the services added, then null. */
const char *const *rpc_server_service_names(const struct rpc_server *server);

/* If the address has port 0, it gets the one that was picked. */
const struct error *rpc_server_start(struct rpc_server *server, struct address *address);

/* Refuses new calls, ends streams, and gives the calls in flight `grace_ms` to finish. */
void rpc_server_stop(struct rpc_server *server, int64_t grace_ms);

/* The caller's first header of that name, or empty. */
struct bytes rpc_header(const struct rpc_call *call, struct bytes name);

enum rpc_metadata { RPC_HEADER, RPC_TRAILER };

/* For gRPC's interop cases. The reply has one of each at most, and a stream's header must be set
 * before its first message. `name` must outlive the call. */
void rpc_set_metadata(struct rpc_call *call, enum rpc_metadata place, const char *name,
                      struct bytes value);

/* `request` is null once the caller has sent its last. */
const struct error *rpc_stream_read(struct rpc_call *call, struct arena *arena,
                                    const void **request);
const struct error *rpc_stream_write(struct rpc_call *call, const ProtobufCMessage *response);

/* If the handler now returns null, the stream stays open without a fiber, until it is woken to run
 * `resume`, or its caller goes away. */
void rpc_stream_rest(struct rpc_call *call, rpc_handler *resume);

/* Like rpc_stream_write, but it does not wait: the stream is woken once it may write again. */
void rpc_stream_post(struct rpc_call *call, const ProtobufCMessage *response);

/* If it is not resting, it will not rest after the handler that is running. */
void rpc_stream_wake(struct rpc_call *call);
