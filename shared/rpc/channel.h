/* A client's connections to the replicas at one address. Private to this directory. */
#pragma once

#include "rpc/peer.h"
#include "rpc/queue.h"

/* With the keys as they are now. It connects in the background. */
grpc_channel *channel_open(const struct rpc_peer *peer);

/* The headers of a call from this fiber. They are good until channel_free_headers. */
struct outgoing_headers {
    grpc_metadata at[2];
    size_t count;
};

struct outgoing_headers channel_headers(const struct rpc_peer *peer);
void channel_free_headers(struct outgoing_headers *headers);
