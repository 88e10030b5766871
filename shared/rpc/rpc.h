/* gRPC for fibers. This directory is the only one that includes gRPC's headers. */
#pragma once

#include "base/arena.h"

/* Starts gRPC until `arena` is freed. Call it before making servers and clients in that arena. */
void rpc_init(struct arena *arena);
