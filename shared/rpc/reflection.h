/* gRPC server reflection, v1 and v1alpha, from the descriptors embedded at build time. */
#pragma once

#include "rpc/server.h"

void reflection_add(struct rpc_server *server, struct arena *arena);
