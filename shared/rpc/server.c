#include "rpc/server.h"

#include "base/clock.h"
#include "base/limits.h"
#include "loop/handoff.h"
#include "rpc/descriptors.h"
#include "rpc/guard.h"
#include "rpc/report.h"

#include <event2/event.h>
#include <grpc/byte_buffer.h>

enum {
    /* For each method. Further calls wait inside gRPC, and are taken in the same turn. Debian's
     * build searches all the operations that a queue has outstanding whenever one ends. */
    ACCEPTS = 2,
    WATCH_AFTER_US = 20000,
    FLUSH_MS = 200,
    PING_INTERVAL_MS = 5 * 60 * 1000, /* Finds the streams of callers that have vanished. */
};

struct rpc_server {
    struct arena *arena;
    const struct keyring *keyring;
    grpc_server *grpc;
    GPtrArray *routes;
    GArray *service_names;
    bool stopping;

    struct group calls;
    struct admission admission;
    struct outbox outbox;
    struct streams streams;
    struct streams
        strangers; /* Of the methods that need no token, so that they crowd out no others. */
    GQueue unwatched;
    struct event *watch_timer;
};

static void destroy(void *context) {
    struct rpc_server *server = context;
    grpc_server_destroy(server->grpc);
    event_free(server->watch_timer);
    g_ptr_array_unref(server->routes);
    g_array_unref(server->service_names);
}

static void watch_slow_calls(evutil_socket_t, short, void *context) {
    struct rpc_server *server = context;
    while (server->unwatched.head) {
        call_watch(server->unwatched.head->data);
    }
}

static struct route *add_route(struct rpc_server *server, const struct rpc_method *method) {
    struct route *route = ARENA_NEW(server->arena, struct route, 1);
    route->server = server;
    route->streams =
        method && method->access == ACCESS_ANYONE ? &server->strangers : &server->streams;
    route->outbox = &server->outbox;
    route->method = method;
    route->name = method ? method->name : "unknown";
    g_ptr_array_add(server->routes, route);
    return route;
}

struct rpc_server *rpc_server_new(struct arena *arena, struct rpc_server_options options) {
    descriptors_raise_limit();
    /* gRPC takes in a whole request before we see it. Past this, it drops calls to make room. */
    grpc_resource_quota *quota = grpc_resource_quota_create(nullptr);
    grpc_resource_quota_resize(quota, LIMIT_TRANSPORT_BYTES);
    bool ages = options.connection_age_ms > 0;
    grpc_arg args[] = {
        {GRPC_ARG_POINTER,
         GRPC_ARG_RESOURCE_QUOTA,
         {.pointer = {quota, grpc_resource_quota_arg_vtable()}}},
        /* Or a second server would silently share the port. */
        integer_arg(GRPC_ARG_ALLOW_REUSEPORT, 0),
        /* The minimal one costs less, but ignores a connection's age. */
        integer_arg(GRPC_ARG_MINIMAL_STACK, !ages),
        integer_arg(GRPC_ARG_MAX_CONNECTION_AGE_MS,
                    ages ? (int)options.connection_age_ms : INT_MAX),
        integer_arg(GRPC_ARG_KEEPALIVE_TIME_MS, PING_INTERVAL_MS),
        integer_arg(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1),
        integer_arg(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                    LEAST_PING_INTERVAL_MS / 2),
        integer_arg(GRPC_ARG_ENABLE_CHANNELZ, 0),
        integer_arg(DEADLINE_CHECKS_ARG, 1),
        /* gRPC inflates a message whole before it checks the size. */
        integer_arg(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0),
        integer_arg(GRPC_COMPRESSION_CHANNEL_ENABLED_ALGORITHMS_BITSET, 1 << GRPC_COMPRESS_NONE),
    };
    struct rpc_server *server = ARENA_NEW(arena, struct rpc_server, 1);
    server->arena = arena;
    server->keyring = options.keyring;
    server->grpc = grpc_server_create(&(grpc_channel_args){G_N_ELEMENTS(args), args}, nullptr);
    grpc_resource_quota_unref(quota);
    server->routes = g_ptr_array_new();
    server->service_names = g_array_new(TRUE, FALSE, sizeof(char *));
    server->watch_timer = evtimer_new(loop_events(), watch_slow_calls, server);
    grpc_server_register_completion_queue(server->grpc, queue_get(), nullptr);
    arena_defer(arena, destroy, server);
    /* gRPC leaves a call to an unknown method hanging unless someone accepts it. */
    add_route(server, nullptr);
    return server;
}

static double calls_in_flight(const void *server) {
    return (double)group_size(&((const struct rpc_server *)server)->calls);
}

static double open_streams(const void *server) {
    return (double)streams_count(&((const struct rpc_server *)server)->streams);
}

void rpc_server_measure(struct rpc_server *server) {
    metric_bind(server->arena, METRIC_CALLS_IN_FLIGHT, calls_in_flight, server);
    metric_bind(server->arena, METRIC_STREAMS, open_streams, server);
}

void rpc_server_add(struct rpc_server *server, struct rpc_service service) {
    const char *name = service.name ? service.name : service.descriptor->name;
    g_array_append_val(server->service_names, name);
    for (const struct rpc_method *method = service.methods; method->name; method++) {
        struct route *route = add_route(server, method);
        route->context = service.context;
        route->descriptor =
            protobuf_c_service_descriptor_get_method_by_name(service.descriptor, method->name);
        g_assert(route->descriptor);
        route->denial = error_new(server->arena, REASON_PERMISSION_DENIED, "%s needs the role %s",
                                  method->name, access_name(method->access));
        route->registration = grpc_server_register_method(
            server->grpc, arena_printf(server->arena, "/%s/%s", name, method->name), nullptr,
            method->streams ? GRPC_SRM_PAYLOAD_NONE : GRPC_SRM_PAYLOAD_READ_INITIAL_BYTE_BUFFER, 0);
    }
}

const char *const *rpc_server_service_names(const struct rpc_server *server) {
    return (const char *const *)server->service_names->data;
}

/* Streams are counted apart, so that callers who do not read keep nobody else out. A health check
 * never waits, and refusing it would have a busy server restarted. */
static bool admit(struct call *call) {
    struct route *route = call->route;
    if (route->method->streams) {
        return group_size(&route->streams->running) < LIMIT_CALLS_IN_FLIGHT &&
               streams_count(route->streams) < LIMIT_STREAMS;
    }
    gpr_timespec deadline = call->details.deadline;
    int64_t ms_left = gpr_time_to_millis(gpr_time_sub(deadline, gpr_now(deadline.clock_type)));
    size_t size = call->request ? grpc_byte_buffer_length(call->request) : 0;
    return (route->method->access == ACCESS_ANYONE && size <= LIMIT_SMALL_REQUEST_BYTES) ||
           admission_enter(&route->server->admission, route->lines, size, ms_left * 1000,
                           &call->ticket);
}

static void dispatch(struct rpc_server *server, struct call *call) {
    static const struct error unknown = {CODE_UNIMPLEMENTED, REASON_UNKNOWN_METHOD,
                                         "this server has no such method"};
    static const struct error overloaded = {CODE_RESOURCE_EXHAUSTED, REASON_OVERLOADED,
                                            "too many calls are waiting; nothing was written"};
    report_start(call);
    const struct error *refusal =
        call->route->method ? guard_check(server->keyring, call) : &unknown;
    if (refusal) {
        call_refuse(call, refusal);
    } else if (server->stopping) {
        call_refuse(call, &error_shutting_down);
    } else if (!admit(call)) {
        call_refuse(call, &overloaded);
    } else if (call->route->method->streams) {
        group_spawn(&call->route->streams->running, stream_serve, call);
    } else {
        group_spawn(&server->calls, call_serve, call);
        call->unwatched = &server->unwatched;
        g_queue_push_tail_link(call->unwatched, &call->link);
        if (!evtimer_pending(server->watch_timer, nullptr)) {
            evtimer_add(server->watch_timer, &(struct timeval){.tv_usec = WATCH_AFTER_US});
        }
    }
}

static void accept_next(struct route *route);

static void on_accepted(void *context) {
    struct call *call = context;
    if (!call->accepted.ok) {
        call_release(call);
        return;
    }
    if (!call->route->server->stopping) {
        accept_next(call->route);
    }
    dispatch(call->route->server, call);
}

static void accept_next(struct route *route) {
    struct call *call = call_new(route);
    call->accepted.task = (struct loop_task){.run = on_accepted, .context = call};
    HAND_OVER(&call->accepted);
    if (route->method) {
        grpc_server_request_registered_call(route->server->grpc, route->registration, &call->grpc,
                                            &call->details.deadline, &call->headers,
                                            route->method->streams ? nullptr : &call->request,
                                            queue_get(), queue_get(), &call->accepted);
    } else {
        grpc_server_request_call(route->server->grpc, &call->grpc, &call->details, &call->headers,
                                 queue_get(), queue_get(), &call->accepted);
    }
}

const struct error *rpc_server_start(struct rpc_server *server, struct address *address) {
    const char *text = address_text(server->arena, *address);
    grpc_server_credentials *credentials = guard_credentials(server->arena, server->keyring);
    address->port = grpc_server_add_http2_port(server->grpc, text, credentials);
    grpc_server_credentials_release(credentials);
    if (address->port == 0) {
        return error_new(server->arena, REASON_INVALID_ARGUMENT,
                         "cannot listen on %s: is the port in use?", text);
    }
    grpc_server_start(server->grpc);
    for (unsigned i = 0; i < server->routes->len; i++) {
        struct route *route = server->routes->pdata[i];
        for (int accepts = 0; accepts < ACCEPTS; accepts++) {
            accept_next(route);
        }
    }
    return nullptr;
}

struct drain {
    struct rpc_server *server;
    int64_t deadline;
    struct latch closed;
};

/* gRPC would wait 20 s for an idle client to answer its goodbye. */
static void cut_off_stragglers(void *context) {
    struct drain *drain = context;
    struct group *calls = &drain->server->calls;
    while (group_size(calls) > 0 && clock_steady_ms() < drain->deadline) {
        latch_wait_for(&calls->member_left, MAX(drain->deadline - clock_steady_ms(), 0));
    }
    group_each(calls, call_abort);
    latch_wait_for(&drain->closed, FLUSH_MS);
    grpc_server_cancel_all_calls(drain->server->grpc);
}

void rpc_server_stop(struct rpc_server *server, int64_t grace_ms) {
    struct drain drain = {.server = server, .deadline = clock_steady_ms() + grace_ms};
    struct completion closed = {.task = latch_task(&drain.closed)};
    server->stopping = true;
    HAND_OVER(&closed);
    grpc_server_shutdown_and_notify(server->grpc, queue_get(), &closed);

    /* In a fiber of its own, since a signal has usually cancelled this one. */
    struct group timer = {};
    group_spawn(&timer, cut_off_stragglers, &drain);
    streams_stop(&server->streams);
    streams_stop(&server->strangers);
    group_wait_out(&timer);
    latch_wait_out(&drain.closed);
    group_wait_out(&server->calls);
}
