#include "rpc/client.h"

#include "rpc/payload.h"
#include "rpc/queue.h"

#include <glib.h>
#include <grpc/byte_buffer.h>
#include <grpc/grpc_security.h>
#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

struct method {
    const ProtobufCMethodDescriptor *descriptor;
    void *registration;
};

struct rpc_client {
    const char *address;
    grpc_channel *channel;
    GHashTable *methods; /* By the descriptor of the request. */
};

static void destroy(void *context) {
    struct rpc_client *client = context;
    grpc_channel_destroy(client->channel);
    g_hash_table_unref(client->methods);
}

static grpc_channel *open_channel(const char *address) {
    grpc_arg args[] = {
        integer_arg(GRPC_ARG_MINIMAL_STACK, 1),
        integer_arg(GRPC_ARG_ENABLE_CHANNELZ, 0),
        integer_arg(GRPC_ARG_ENABLE_DEADLINE_CHECKS, 1),
        integer_arg(GRPC_ARG_ENABLE_RETRIES, 0),
        integer_arg(GRPC_ARG_ENABLE_HTTP_PROXY, 0),
        integer_arg(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, 64 * 1024 * 1024),
        /* The defaults would leave a restarted peer unused for up to two minutes. */
        integer_arg(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100),
        integer_arg(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500),
    };
    grpc_channel_credentials *plaintext = grpc_insecure_credentials_create();
    grpc_channel *channel =
        grpc_channel_create(address, plaintext, &(grpc_channel_args){G_N_ELEMENTS(args), args});
    grpc_channel_credentials_release(plaintext);
    /* So that a first call with a short timeout need not pay for connecting. */
    grpc_channel_check_connectivity_state(channel, true);
    return channel;
}

struct rpc_client *rpc_client_new(struct arena *arena, const char *address,
                                  const ProtobufCServiceDescriptor *const *services) {
    struct rpc_client *client = ARENA_NEW(arena, struct rpc_client, 1);
    client->address = address;
    client->channel = open_channel(address);
    client->methods = g_hash_table_new(NULL, NULL);
    for (const ProtobufCServiceDescriptor *const *service = services; *service; service++) {
        /* Backward, so that of two methods with one request type the first is kept. */
        for (unsigned i = (*service)->n_methods; i-- > 0;) {
            struct method *method = ARENA_NEW(arena, struct method, 1);
            method->descriptor = &(*service)->methods[i];
            char *path = arena_printf(arena, "/%s/%s", (*service)->name, method->descriptor->name);
            method->registration = grpc_channel_register_call(client->channel, path, NULL, NULL);
            g_hash_table_insert(client->methods, (void *)method->descriptor->input, method);
        }
    }
    arena_defer(arena, destroy, client);
    return client;
}

struct exchange {
    const ProtobufCMethodDescriptor *method;
    grpc_call *call;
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
        [STAGE_SEND] = {.op = GRPC_OP_SEND_INITIAL_METADATA},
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
    return (struct exchange){
        .method = method->descriptor,
        .call = grpc_channel_create_registered_call(client->channel, NULL, 0, queue_get(),
                                                    method->registration, deadline, NULL),
        .request = payload_pack(request),
    };
}

/* NULL if there is none, or it is not valid. */
static void *exchange_take_response(struct exchange *exchange, struct arena *arena) {
    return exchange->response
               ? message_unpack(arena, exchange->method->output,
                                payload_take(arena, g_steal_pointer(&exchange->response)))
               : NULL;
}

static void exchange_free(struct exchange *exchange) {
    grpc_byte_buffer_destroy(exchange->request);
    grpc_byte_buffer_destroy(exchange->response);
    grpc_metadata_array_destroy(&exchange->headers);
    grpc_metadata_array_destroy(&exchange->trailers);
    grpc_slice_unref(exchange->message);
    grpc_call_unref(exchange->call);
}

static const struct error *invalid_response(const struct rpc_client *client, struct arena *arena) {
    return error_new(arena, REASON_INTERNAL, "%s sent no valid response", client->address);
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
    named->message = arena_printf(arena, "%s at %s: %s", exchange->method->name, client->address,
                                  error->message);
    return named;
}

const struct error *rpc_invoke(struct rpc_client *client, struct arena *arena,
                               const ProtobufCMessage *request, int64_t timeout_ms,
                               void *response) {
    gpr_timespec deadline =
        gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_millis(timeout_ms, GPR_TIMESPAN));
    struct exchange exchange = exchange_open(client, request, deadline);
    const struct error *error = exchange_run(&exchange, arena, STAGE_SEND, STAGE_END);
    void *unpacked = error ? NULL : exchange_take_response(&exchange, arena);
    exchange_free(&exchange);
    memcpy(response, &unpacked, sizeof unpacked);
    return error || unpacked ? name_peer(client, arena, &exchange, error)
                             : invalid_response(client, arena);
}

const struct error *rpc_listen(struct rpc_client *client, struct arena *arena,
                               const ProtobufCMessage *request, rpc_listener *listener,
                               void *context) {
    struct exchange exchange = exchange_open(client, request, gpr_inf_future(GPR_CLOCK_MONOTONIC));
    /* If a batch fails, there is no response, and the status says why. */
    exchange_run(&exchange, arena, STAGE_SEND, STAGE_STATUS);
    const struct error *error = NULL;
    bool wanted = true;
    while (wanted && exchange.response) {
        struct arena *scratch = arena_new();
        const void *response = exchange_take_response(&exchange, scratch);
        error = response ? NULL : invalid_response(client, arena);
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
