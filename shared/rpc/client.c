#include "rpc/client.h"

#include "loop/fiber.h"
#include "rpc/channel.h"
#include "rpc/payload.h"

#include <glib.h>
#include <grpc/byte_buffer.h>

enum {
    MOST_ATTEMPTS = 3,
    RETRY_PAUSE_MS = 5,
};

struct method {
    const ProtobufCMethodDescriptor *descriptor;
    const char *path;
    void *registration;
};

struct rpc_client {
    struct rpc_peer peer;
    grpc_channel *channel;
    const struct keys *keys; /* That it was opened with. */
    GHashTable *methods;     /* By the descriptor of the request. */
};

static void destroy(void *context) {
    struct rpc_client *client = context;
    grpc_channel_destroy(client->channel);
    g_hash_table_unref(client->methods);
}

/* Calls in flight keep the old channel until they end. */
static void open_with_latest_keys(struct rpc_client *client) {
    const struct keys *keys = client->peer.tls ? keyring_keys(client->peer.keyring) : nullptr;
    if (client->channel && keys == client->keys) {
        return;
    }
    g_clear_pointer(&client->channel, grpc_channel_destroy);
    client->keys = keys;
    client->channel = channel_open(&client->peer);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, client->methods);
    for (void *value = nullptr; g_hash_table_iter_next(&iterator, nullptr, &value);) {
        struct method *method = value;
        method->registration =
            grpc_channel_register_call(client->channel, method->path, nullptr, nullptr);
    }
}

struct rpc_client *rpc_client_new(struct arena *arena, struct rpc_peer peer,
                                  const ProtobufCServiceDescriptor *const *services) {
    struct rpc_client *client = ARENA_NEW(arena, struct rpc_client, 1);
    client->peer = peer;
    client->methods = g_hash_table_new(nullptr, nullptr);
    for (const ProtobufCServiceDescriptor *const *service = services; *service; service++) {
        /* Backward, so that of two methods with one request type the first is kept. */
        for (unsigned i = (*service)->n_methods; i-- > 0;) {
            struct method *method = ARENA_NEW(arena, struct method, 1);
            method->descriptor = &(*service)->methods[i];
            method->path =
                arena_printf(arena, "/%s/%s", (*service)->name, method->descriptor->name);
            g_hash_table_insert(client->methods, (void *)method->descriptor->input, method);
        }
    }
    open_with_latest_keys(client);
    arena_defer(arena, destroy, client);
    return client;
}

struct exchange {
    const ProtobufCMethodDescriptor *method;
    grpc_call *call;
    struct outgoing_headers own_headers;
    grpc_byte_buffer *request;
    grpc_byte_buffer *response;
    grpc_metadata_array headers;
    grpc_metadata_array trailers;
    grpc_status_code code;
    grpc_slice message;
};

/* A unary call is all of these in one batch. */
enum stage {
    STAGE_SEND = 0,
    STAGE_RECEIVE = 4,
    STAGE_STATUS = 5,
    STAGE_END = 6,
};

static const struct error *exchange_run(struct exchange *exchange, struct arena *arena,
                                        enum stage from, enum stage to) {
    const grpc_op ops[] = {
        [STAGE_SEND] = {.op = GRPC_OP_SEND_INITIAL_METADATA,
                        .data.send_initial_metadata = {.count = exchange->own_headers.count,
                                                       .metadata = exchange->own_headers.at}},
        {.op = GRPC_OP_SEND_MESSAGE, .data.send_message.send_message = exchange->request},
        {.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT},
        {.op = GRPC_OP_RECV_INITIAL_METADATA,
         .data.recv_initial_metadata.recv_initial_metadata = &exchange->headers},
        [STAGE_RECEIVE] = {.op = GRPC_OP_RECV_MESSAGE,
                           .data.recv_message.recv_message = &exchange->response},
        [STAGE_STATUS] = {.op = GRPC_OP_RECV_STATUS_ON_CLIENT,
                          .data.recv_status_on_client = {.trailing_metadata = &exchange->trailers,
                                                         .status = &exchange->code,
                                                         .status_details = &exchange->message}},
    };
    const struct error *error = queue_run_batch(arena, exchange->call, ops + from, to - from);
    if (error || exchange->code == GRPC_STATUS_OK) {
        return error;
    }
    return payload_read_error(arena, exchange->code, exchange->message, &exchange->trailers);
}

static struct exchange exchange_open(struct rpc_client *client, const ProtobufCMessage *request,
                                     gpr_timespec deadline) {
    const struct method *method = g_hash_table_lookup(client->methods, request->descriptor);
    g_assert(method);
    open_with_latest_keys(client);
    return (struct exchange){
        .method = method->descriptor,
        .call = grpc_channel_create_registered_call(client->channel, nullptr, 0, queue_get(),
                                                    method->registration, deadline, nullptr),
        .own_headers = channel_headers(&client->peer),
        .request = payload_pack(request),
    };
}

/* Null if there is none, or it is not valid. */
static void *exchange_take_response(struct exchange *exchange, struct arena *arena) {
    return exchange->response
               ? message_unpack(arena, exchange->method->output,
                                payload_take(arena, g_steal_pointer(&exchange->response)))
               : nullptr;
}

static void exchange_free(struct exchange *exchange) {
    channel_free_headers(&exchange->own_headers);
    grpc_byte_buffer_destroy(exchange->request);
    grpc_byte_buffer_destroy(exchange->response);
    grpc_metadata_array_destroy(&exchange->headers);
    grpc_metadata_array_destroy(&exchange->trailers);
    grpc_slice_unref(exchange->message);
    grpc_call_unref(exchange->call);
}

static const struct error *invalid_response(const struct rpc_client *client, struct arena *arena) {
    return error_new(arena, REASON_INTERNAL, "%s sent no valid response", client->peer.address);
}

/* The transport's own message does not say whom it was calling. */
static const struct error *name_peer(const struct rpc_client *client, struct arena *arena,
                                     const struct exchange *exchange, const struct error *error) {
    if (!error ||
        (error->reason != REASON_PEER_UNAVAILABLE && error->reason != REASON_DEADLINE_EXCEEDED)) {
        return error;
    }
    struct error *named = ARENA_NEW(arena, struct error, 1);
    *named = *error;
    /* A server that is stopping cancels the calls that it has not taken up. */
    named->code = error->code == CODE_CANCELLED ? CODE_UNAVAILABLE : error->code;
    named->message = arena_printf(arena, "%s at %s: %s", exchange->method->name,
                                  client->peer.address, error->message);
    return named;
}

static const struct error *attempt(struct rpc_client *client, struct arena *arena,
                                   const ProtobufCMessage *request, gpr_timespec deadline,
                                   void *response) {
    struct exchange exchange = exchange_open(client, request, deadline);
    const struct error *error = exchange_run(&exchange, arena, STAGE_SEND, STAGE_END);
    void *unpacked = error ? nullptr : exchange_take_response(&exchange, arena);
    exchange_free(&exchange);
    memcpy(response, &unpacked, sizeof unpacked);
    return error || unpacked ? name_peer(client, arena, &exchange, error)
                             : invalid_response(client, arena);
}

const struct error *rpc_invoke(struct rpc_client *client, struct arena *arena,
                               const ProtobufCMessage *request, int64_t timeout_ms,
                               void *response) {
    gpr_timespec deadline =
        gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_millis(timeout_ms, GPR_TIMESPAN));
    const struct error *error = attempt(client, arena, request, deadline, response);
    for (int attempts = 1;
         error && client->peer.retries && attempts < MOST_ATTEMPTS &&
         (error->reason == REASON_PEER_UNAVAILABLE || error->reason == REASON_SHUTTING_DOWN);
         attempts++) {
        error = fiber_sleep(RETRY_PAUSE_MS);
        error = error ? error : attempt(client, arena, request, deadline, response);
    }
    return error;
}

const struct error *rpc_listen(struct rpc_client *client, struct arena *arena,
                               const ProtobufCMessage *request, rpc_listener *listener,
                               void *context) {
    struct exchange exchange = exchange_open(client, request, gpr_inf_future(GPR_CLOCK_MONOTONIC));
    /* If a batch fails, there is no response, and the status says why. */
    exchange_run(&exchange, arena, STAGE_SEND, STAGE_STATUS);
    const struct error *error = nullptr;
    bool wanted = true;
    while (wanted && exchange.response) {
        struct arena *scratch = arena_new();
        const void *response = exchange_take_response(&exchange, scratch);
        error = response ? nullptr : invalid_response(client, arena);
        wanted = response && listener(context, response);
        arena_free(scratch);
        if (wanted) {
            exchange_run(&exchange, arena, STAGE_RECEIVE, STAGE_STATUS);
        }
    }
    error = wanted ? exchange_run(&exchange, arena, STAGE_STATUS, STAGE_END) : error;
    exchange_free(&exchange);
    return name_peer(client, arena, &exchange, error);
}
