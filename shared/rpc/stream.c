/* What only streams do: read and write messages as they go, and rest without a fiber. */
#include "rpc/call.h"

const struct error *rpc_stream_read(struct rpc_call *public, struct arena *arena,
                                    const void **request) {
    struct call *call = (struct call *)public;
    grpc_op receive = {.op = GRPC_OP_RECV_MESSAGE,
                       .data.recv_message.recv_message = &call->request};
    *request = nullptr;
    const struct error *error = queue_run_batch(arena, call->grpc, &receive, 1);
    return error || !call->request ? error : call_unpack_request(call, arena, request);
}

const struct error *rpc_stream_write(struct rpc_call *public, const ProtobufCMessage *response) {
    struct call *call = (struct call *)public;
    grpc_op ops[2];
    size_t count = call_message_ops(call, response, ops);
    const struct error *error = queue_run_batch(public->arena, call->grpc, ops, count);
    parcel_clear(&call->reply);
    return error;
}

static void on_posted(void *context) {
    struct call *call = context;
    parcel_clear(&call->reply);
    call->gone |= !call->posting.ok;
    rpc_stream_wake(&call->public);
    call_release(call);
}

void rpc_stream_post(struct rpc_call *public, const ProtobufCMessage *response) {
    struct call *call = (struct call *)public;
    call->references++;
    call->posting.task = (struct loop_task){.run = on_posted, .context = call};
    grpc_op ops[2];
    size_t count = call_message_ops(call, response, ops);
    queue_start_batch(call->grpc, ops, count, &call->posting);
}

void rpc_stream_rest(struct rpc_call *public, rpc_handler *resume) {
    ((struct call *)public)->resume = resume;
}

static void run_handler(struct call *call, rpc_handler *handler) {
    call_enter(call);
    call->woken = false;
    const struct error *error = call->gone ? &error_call_gone : handler(&call->public);
    error = error || !call->resume ? error : fiber_cancelled();
    if (error || !call->resume) {
        call_finish(call, error);
        return;
    }
    call->fiber = nullptr;
    call->resting = true;
    g_queue_push_tail_link(&call->route->streams->resting, &call->link);
    if (call->woken) {
        rpc_stream_wake(&call->public);
    }
}

void stream_serve(void *context) {
    struct call *call = context;
    call_open(call);
    call_watch(call);
    run_handler(call, call->route->method->handler);
}

static void resume(void *context) {
    struct call *call = context;
    rpc_handler *handler = call->resume;
    call->resume = nullptr;
    run_handler(call, handler);
}

static void stop_resting(struct call *call) {
    call->resting = false;
    g_queue_unlink(&call->route->streams->resting, &call->link);
}

void rpc_stream_wake(struct rpc_call *public) {
    struct call *call = (struct call *)public;
    call->woken = true;
    if (call->resting) {
        stop_resting(call);
        group_spawn(&call->route->streams->running, resume, call);
    }
}

void stream_end_rest(struct call *call, const struct error *error) {
    stop_resting(call);
    call_finish(call, error);
}

/* One that ends may wake others. */
void streams_stop(struct streams *streams) {
    while (streams_count(streams) > 0) {
        while (streams->resting.head) {
            stream_end_rest(streams->resting.head->data, &error_shutting_down);
        }
        group_stop(&streams->running);
    }
}
