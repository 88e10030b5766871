#pragma once

#include "security/keyring.h"

/* Whom to call, and as whom. All but the address may be unset. */
struct rpc_peer {
    const char *address; /* Calls are spread over all that its name resolves to. */
    const struct keyring *keyring;
    bool tls;
    const char *tls_name;
    const char *token; /* Null: the keyring's first internal one. */
    bool retries;      /* Its calls are safe to repeat, on another replica if one goes away. */
};
