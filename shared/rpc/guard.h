/* Who may connect to a server, and who may make each call. Private to this directory. */
#pragma once

#include "rpc/call.h"

/* `keyring` may be null. The caller releases them, and `arena` must outlive the server. */
grpc_server_credentials *guard_credentials(struct arena *arena, const struct keyring *keyring);

/* Why the call is refused, or null. */
const struct error *guard_check(const struct keyring *keyring, const struct call *call);
