/* The connections to the three services. */
#pragma once

#include "base/flags.h"
#include "rpc/client.h"

#include "rankfeed/v1/feed.pb-c.h"
#include "rankfeed/v1/ranking.pb-c.h"
#include "rankfeed/v1/recent.pb-c.h"
#include "rankfeed/v1/snapshot.pb-c.h"

enum peer {
    PEER_RANKING,
    PEER_SCHEDULER,
    PEER_FEED,
    PEERS,
};

struct cli {
    struct arena *arena;

    /* Set by cli_flags. */
    const char *addresses[PEERS];
    int64_t timeout_ms;
    const char *secret_paths[SECRET_FILES];
    struct rpc_peer credentials; /* All but the address. */

    struct rpc_client *clients[PEERS];
};

/* The flags that all commands have. */
const struct flag *cli_flags(struct cli *cli);

/* Follows the parsing of those. */
const struct error *cli_open(struct cli *cli);

/* These call the service that takes this type of request. See rpc_invoke and rpc_listen. */
const struct error *cli_call(struct cli *cli, struct arena *arena, const ProtobufCMessage *request,
                             void *response);
const struct error *cli_listen(struct cli *cli, struct arena *arena,
                               const ProtobufCMessage *request, rpc_listener *listener,
                               void *context);

/* Gets one page of a listing. */
typedef const struct error *page_taker(void *context, struct arena *arena, const void *response);

/* Calls with each `next_page_token` in turn, until the last page, or one that leaves the request's
 * `page_size` at 0. A page is good until the taker returns. */
const struct error *cli_list(struct cli *cli, struct arena *arena, ProtobufCMessage *request,
                             page_taker *take, void *context);

/* Null if the server at this address says that it is ready. */
const struct error *cli_check_health(struct cli *cli, struct arena *arena, const char *address,
                                     int64_t timeout_ms);

/* Where a message keeps the field of this name, which it must have. */
void *field_named(const ProtobufCMessage *message, const char *name);
