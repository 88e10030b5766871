#include "rpc/call.h"

#include "base/limits.h"
#include "base/log.h"
#include "rpc/payload.h"
#include "rpc/report.h"
#include "rpc/wire.h"

#include <grpc/byte_buffer.h>

const struct error error_call_gone = {CODE_CANCELLED, REASON_CANCELLED,
                                      "the call was cancelled or its deadline passed"};

struct call *call_new(struct route *route) {
    struct call *call = g_new0(struct call, 1);
    call->route = route;
    call->references = 1;
    call->link.data = call;
    return call;
}

void call_release(void *context) {
    struct call *call = context;
    if (--call->references > 0) {
        return;
    }
    grpc_metadata_array_destroy(&call->headers);
    grpc_call_details_destroy(&call->details);
    grpc_byte_buffer_destroy(call->request);
    parcel_clear(&call->reply);
    grpc_slice_unref(call->header.value);
    grpc_slice_unref(call->trailers[0].value);
    grpc_slice_unref(call->trailers[1].value);
    grpc_slice_unref(call->status_message);
    if (call->grpc) {
        grpc_call_unref(call->grpc);
    }
    g_free(call);
}

void rpc_set_metadata(struct rpc_call *public, enum rpc_metadata place, const char *name,
                      struct bytes value) {
    struct call *call = (struct call *)public;
    *(place == RPC_HEADER ? &call->header : &call->trailers[0]) =
        (grpc_metadata){.key = grpc_slice_from_static_string(name),
                        .value = grpc_slice_from_copied_buffer(value.data, value.size)};
}

static bool is_set(const grpc_metadata *metadata) {
    return !GRPC_SLICE_IS_EMPTY(metadata->key);
}

struct bytes rpc_header(const struct rpc_call *public, struct bytes name) {
    const struct call *call = (const struct call *)public;
    for (size_t i = 0; i < call->headers.count; i++) {
        if (bytes_equal(bytes_of_slice(&call->headers.metadata[i].key), name)) {
            return bytes_of_slice(&call->headers.metadata[i].value);
        }
    }
    return BYTES("");
}

static void stop_waiting_for_watch(struct call *call) {
    if (call->unwatched) {
        g_queue_unlink(g_steal_pointer(&call->unwatched), &call->link);
    }
}

static void on_closed(void *context) {
    struct call *call = context;
    call->gone = true;
    if (call->fiber) {
        fiber_cancel(call->fiber, &error_call_gone);
    } else if (call->resting) {
        stream_end_rest(call, &error_call_gone);
    }
    call_release(call);
}

static grpc_op close_op(struct call *call) {
    call->watched = true;
    return (grpc_op){.op = GRPC_OP_RECV_CLOSE_ON_SERVER,
                     .data.recv_close_on_server.cancelled = &call->cancelled};
}

void call_watch(struct call *call) {
    stop_waiting_for_watch(call);
    call->references++;
    call->closed.task = (struct loop_task){.run = on_closed, .context = call};
    queue_start_batch(call->grpc, (grpc_op[]){close_op(call)}, 1, &call->closed);
}

/* Headers go with the first message, because earlier ones would stop the client's retries. */
size_t call_message_ops(struct call *call, const ProtobufCMessage *message, grpc_op *ops) {
    size_t count = 0;
    if (!call->headers_sent) {
        call->headers_sent = true;
        ops[count++] = (grpc_op){.op = GRPC_OP_SEND_INITIAL_METADATA,
                                 .data.send_initial_metadata = {.count = is_set(&call->header),
                                                                .metadata = &call->header}};
    }
    if (message) {
        outbox_add(call->route->outbox, &call->reply, call->grpc, payload_pack(message));
        ops[count++] = (grpc_op){.op = GRPC_OP_SEND_MESSAGE,
                                 .data.send_message.send_message = call->reply.message};
    }
    return count;
}

static void answer(struct call *call, const struct error *error) {
    stop_waiting_for_watch(call);
    report_end(call, error);
    call->answered = true;
    call->references++;
    size_t trailers = is_set(&call->trailers[0]);
    grpc_op status = {
        .op = GRPC_OP_SEND_STATUS_FROM_SERVER,
        .data.send_status_from_server = {.trailing_metadata_count = trailers + (error != nullptr),
                                         .trailing_metadata = call->trailers}};
    if (error) {
        call->status_message = grpc_slice_from_copied_string(error->message);
        call->trailers[trailers] = payload_error_trailer(call->public.arena, error);
        status.data.send_status_from_server.status = (grpc_status_code)error->code;
        status.data.send_status_from_server.status_details = &call->status_message;
    }

    grpc_op ops[4];
    size_t count = call_message_ops(call, error ? nullptr : call->public.response, ops);
    ops[count++] = status;
    if (!call->watched) {
        ops[count++] = close_op(call);
    }
    call->finished.task = (struct loop_task){.run = call_release, .context = call};
    queue_start_batch(call->grpc, ops, count, &call->finished);
}

void call_finish(struct call *call, const struct error *error) {
    if (!call->answered) {
        answer(call, error);
    }
    if (g_steal_pointer(&call->fiber)) {
        log_set_traceparent(nullptr);
    }
    admission_leave(&call->ticket, g_get_monotonic_time() - call->began_us, !error && !call->gone);
    arena_free(call->public.arena);
    call_release(call);
}

const struct error *call_unpack_request(struct call *call, struct arena *arena,
                                        const void **request) {
    const ProtobufCMessageDescriptor *type = call->route->descriptor->input;
    const struct rpc_method *method = call->route->method;
    bool must_be_small = method->streams && !method->streams_large_requests;
    if (grpc_byte_buffer_length(call->request) >
        (must_be_small ? LIMIT_SMALL_REQUEST_BYTES : LIMIT_REQUEST_BYTES)) {
        return error_new(arena, REASON_LIMIT_REACHED, "the request is larger than %s",
                         must_be_small ? "16 KiB" : "4 MiB");
    }
    struct bytes packed = payload_take(arena, g_steal_pointer(&call->request));
    const struct error *error = wire_check(arena, type, (uint8_t *)packed.data, packed.size);
    if (error) {
        return error;
    }
    *request = message_unpack(arena, type, packed);
    return *request ? nullptr
                    : error_new(arena, REASON_INVALID_ARGUMENT, "not a valid %s", type->name);
}

static const struct error *prepare_unary(struct call *call) {
    struct arena *arena = call->public.arena;
    if (gpr_time_cmp(call->details.deadline, gpr_now(call->details.deadline.clock_type)) < 0) {
        return error_new(arena, REASON_DEADLINE_EXCEEDED, "the deadline passed in the queue");
    }
    if (!call->request) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "the call has no request message");
    }
    call->public.response = message_new(arena, call->route->descriptor->output);
    return call_unpack_request(call, arena, &call->public.request);
}

void call_open(struct call *call) {
    call->public = (struct rpc_call){.arena = arena_new(), .context = call->route->context};
}

void call_enter(struct call *call) {
    call->fiber = fiber_current();
    log_set_traceparent(call->traceparent);
}

void call_serve(void *context) {
    struct call *call = context;
    call_open(call);
    call_enter(call);
    const struct error *error = prepare_unary(call);
    call_finish(call, error ? error : call->route->method->handler(&call->public));
}

void call_refuse(struct call *call, const struct error *error) {
    call_open(call);
    call_finish(call, error);
}

void call_abort(void *context) {
    static const struct error cut_off = {CODE_UNKNOWN, REASON_OUTCOME_UNKNOWN,
                                         "the server stopped before it knew the outcome"};
    struct call *call = context;
    answer(call, &cut_off);
    fiber_cancel(call->fiber, &cut_off);
}
