/* grpc.health.v1.Health, for a server as a whole ("") and for each of its services. The name
 * "liveness" is SERVING whenever the loop turns. */
#pragma once

#include "rpc/server.h"

struct health {
    const struct rpc_server *subject;
    bool (*ready)(const void *context);
    const void *context;
};

/* `server` need not be the subject. */
void health_add(struct rpc_server *server, struct arena *arena, struct health health);
