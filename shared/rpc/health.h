/* grpc.health.v1.Health, for the server as a whole ("") and for each of its services. */
#pragma once

#include "rpc/server.h"

/* The status is SERVING while `ready(context)` holds and the server is not stopping. */
void health_add(struct rpc_server *server, struct arena *arena, bool (*ready)(const void *context),
                const void *context);
