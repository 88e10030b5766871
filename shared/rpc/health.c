#include "rpc/health.h"

#include "loop/fiber.h"

#include "grpc/health/v1/health.pb-c.h"

#include <glib.h>

enum { WATCH_INTERVAL_MS = 200 };

#define STATUS(name) GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__##name

static Grpc__Health__V1__HealthCheckResponse__ServingStatus status_of(const struct health *health,
                                                                      const char *service) {
    if (strcmp(service, "liveness") == 0) {
        return STATUS(SERVING);
    }
    if (*service && !g_strv_contains(rpc_server_service_names(health->subject), service)) {
        return STATUS(SERVICE_UNKNOWN);
    }
    return health->ready(health->context) ? STATUS(SERVING) : STATUS(NOT_SERVING);
}

static const struct error *check(struct rpc_call *call) {
    const Grpc__Health__V1__HealthCheckRequest *request = call->request;
    Grpc__Health__V1__HealthCheckResponse *response = call->response;
    response->status = status_of(call->context, request->service);
    if (response->status == STATUS(SERVICE_UNKNOWN)) {
        return error_new(call->arena, REASON_SERVICE_NOT_FOUND, "service is not served here");
    }
    return nullptr;
}

static const struct error *watch(struct rpc_call *call) {
    const void *message = nullptr;
    const struct error *error = rpc_stream_read(call, call->arena, &message);
    const Grpc__Health__V1__HealthCheckRequest *request = message;
    Grpc__Health__V1__HealthCheckResponse sent = GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__INIT;
    while (!error && request) {
        if (sent.status != status_of(call->context, request->service)) {
            sent.status = status_of(call->context, request->service);
            error = rpc_stream_write(call, &sent.base);
        } else {
            error = fiber_sleep(WATCH_INTERVAL_MS);
        }
    }
    return error;
}

void health_add(struct rpc_server *server, struct arena *arena, struct health health) {
    static const struct rpc_method methods[] = {
        {"Check", check, .access = ACCESS_ANYONE},
        {"Watch", watch, .access = ACCESS_ANYONE, .streams = true},
        {},
    };
    struct health *kept = arena_copy(arena, &health, sizeof health);
    rpc_server_add(server, (struct rpc_service){.descriptor = &grpc__health__v1__health__descriptor,
                                                .methods = methods,
                                                .context = kept});
}
