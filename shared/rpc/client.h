/* Calls from a fiber, to any method of the services that a client is made with. */
#pragma once

#include "rpc/message.h"
#include "rpc/peer.h"

struct rpc_client;

/* Connects in the background, and is closed with `arena`. `services` ends with null. */
struct rpc_client *rpc_client_new(struct arena *arena, struct rpc_peer peer,
                                  const ProtobufCServiceDescriptor *const *services);

/* Calls the first method that takes this type of request. `response` is the address of a
 * pointer to the method's response type, which then points into `arena`. */
const struct error *rpc_invoke(struct rpc_client *client, struct arena *arena,
                               const ProtobufCMessage *request, int64_t timeout_ms, void *response);

/* Gets a message that is good until it returns. False ends the call. */
typedef bool rpc_listener(void *context, const void *response);

/* Calls a method that streams its responses, with no deadline. */
const struct error *rpc_listen(struct rpc_client *client, struct arena *arena,
                               const ProtobufCMessage *request, rpc_listener *listener,
                               void *context);
