/* gRPC's interop service, on the servers' own RPC layer. */
#include "service/service.h"

#include "loop/fiber.h"

#include "grpc/testing/test.pb-c.h"

static void echo_metadata(struct rpc_call *call) {
    static const char *const names[] = {"x-grpc-test-echo-initial",
                                        "x-grpc-test-echo-trailing-bin"};
    for (enum rpc_metadata place = RPC_HEADER; place <= RPC_TRAILER; place++) {
        struct bytes value = rpc_header(call, bytes_of(names[place]));
        if (value.size > 0) {
            rpc_set_metadata(call, place, names[place], value);
        }
    }
}

static const struct error *echo_status(struct arena *arena,
                                       const Grpc__Testing__EchoStatus *status) {
    return status && status->code
               ? error_copy(arena, &(struct error){(enum code)status->code, REASON_INTERNAL,
                                                   status->message})
               : nullptr;
}

static Grpc__Testing__Payload *zeros(struct arena *arena, int32_t size) {
    Grpc__Testing__Payload *payload = message_new(arena, &grpc__testing__payload__descriptor);
    payload->body = (ProtobufCBinaryData){(size_t)size, arena_zeroed(arena, (size_t)size, 1)};
    return payload;
}

static const struct error *empty_call(struct rpc_call *) {
    return nullptr;
}

static const struct error *unary_call(struct rpc_call *call) {
    const Grpc__Testing__SimpleRequest *request = call->request;
    echo_metadata(call);
    ((Grpc__Testing__SimpleResponse *)call->response)->payload =
        zeros(call->arena, request->response_size);
    return echo_status(call->arena, request->response_status);
}

static const struct error *sum_payloads(struct rpc_call *call) {
    Grpc__Testing__StreamingInputCallResponse response =
        GRPC__TESTING__STREAMING_INPUT_CALL_RESPONSE__INIT;
    const void *message = nullptr;
    const struct error *error = nullptr;
    while (!(error = rpc_stream_read(call, call->arena, &message)) && message) {
        const Grpc__Testing__Payload *payload =
            ((const Grpc__Testing__StreamingInputCallRequest *)message)->payload;
        response.aggregated_payload_size += payload ? (int32_t)payload->body.len : 0;
    }
    return error ? error : rpc_stream_write(call, &response.base);
}

static const struct error *answer(struct rpc_call *call,
                                  const Grpc__Testing__StreamingOutputCallRequest *request) {
    const struct error *error = echo_status(call->arena, request->response_status);
    for (size_t i = 0; !error && i < request->n_response_parameters; i++) {
        Grpc__Testing__SimpleResponse response = GRPC__TESTING__SIMPLE_RESPONSE__INIT;
        response.payload = zeros(call->arena, request->response_parameters[i]->size);
        error = fiber_sleep(request->response_parameters[i]->interval_us / 1000);
        error = error ? error : rpc_stream_write(call, &response.base);
    }
    return error;
}

static const struct error *answer_each(struct rpc_call *call) {
    echo_metadata(call);
    const void *request = nullptr;
    const struct error *error = nullptr;
    while (!error && !(error = rpc_stream_read(call, call->arena, &request)) && request) {
        error = answer(call, request);
    }
    return error;
}

static const struct error *start(const struct service *service, void *) {
    static const struct rpc_method methods[] = {
        {"EmptyCall", empty_call, .access = ACCESS_READ},
        {"UnaryCall", unary_call, .access = ACCESS_READ},
        {"StreamingInputCall", sum_payloads, .access = ACCESS_READ, .streams = true,
         .streams_large_requests = true},
        {"StreamingOutputCall", answer_each, .access = ACCESS_READ, .streams = true,
         .streams_large_requests = true},
        {"FullDuplexCall", answer_each, .access = ACCESS_READ, .streams = true,
         .streams_large_requests = true},
        {},
    };
    rpc_server_add(service->server, (struct rpc_service){&grpc__testing__test_service__descriptor,
                                                         .methods = methods});
    return nullptr;
}

int main(int, char **argv) {
    const struct service_definition definition = {"Serves gRPC's interop cases.", "127.0.0.1:0",
                                                  (const struct flag[]){{}}, IN_RANKING,
                                                  .start = start};
    return service_main(argv, &definition);
}
