/* A sorted set in any Redis, read as a sheet whose first two columns are the member and the score.
 * It is scanned while it is in use, so a member may come twice. */
#pragma once

#include "cli/files/sheet.h"
#include "cli/invocation.h"

#define SORTED_SET_FLAGS                                                                           \
    FLAG("redis", nullptr, "Where it is. Other users cannot see RANKFEED_REDIS",                   \
         .placeholder = "URL", .fallback = "redis://127.0.0.1:6379"),                              \
        FLAG("redis-tls-ca", nullptr, "Who signs that Redis's certificate",                        \
             .placeholder = "FILE"),                                                               \
        FLAG("redis-tls-cert", nullptr, "A certificate to show it", .placeholder = "FILE"),        \
        FLAG("redis-tls-key", nullptr, "Its key", .placeholder = "FILE"),                          \
        FLAG("sentinel-password", nullptr, "If its Sentinels ask for one", .placeholder = "TEXT"), \
        FLAG("round", nullptr, "Round scores to the board's decimals, rather than refuse them")

/* The key is the operand KEY. */
const struct error *sorted_set_read(struct invocation *invocation, struct sheet *sheet);
