/* What every command starts from. */
#pragma once

#include "base/flags.h"
#include "rpc/client.h"

#include "rankfeed/v1/feed.pb-c.h"
#include "rankfeed/v1/ranking.pb-c.h"
#include "rankfeed/v1/snapshot.pb-c.h"

enum peer {
    PEER_RANKING,
    PEER_SCHEDULER,
    PEER_FEED,
    PEERS,
};

struct cli {
    struct arena *arena;
    char **argv; /* The command's name, then its arguments. */
    struct usage usage;

    /* Set by cli_parse. */
    char **operands;
    const char *addresses[PEERS];
    int64_t timeout_ms;
    const char *secret_paths[SECRET_FILES];
    struct rpc_peer credentials; /* All but the address. */
    const char *at_text;
    Google__Protobuf__Timestamp *at; /* NULL unless --at was given. */

    struct rpc_client *clients[PEERS];
    bool misused;
};

/* For a command that works on one period. */
struct flag cli_at_flag(struct cli *cli);

/* Reads the command's own flags, and those that all commands have. */
const struct error *cli_parse(struct cli *cli, const struct flag *flags);

/* See rpc_invoke. */
const struct error *cli_call(struct cli *cli, struct arena *arena, enum peer peer,
                             const ProtobufCMessage *request, void *response);

/* NULL if the server at this address says that it is ready. */
const struct error *cli_check_health(struct cli *cli, struct arena *arena, const char *address,
                                     int64_t timeout_ms);

const struct error *cli_get_decimals(struct cli *cli, const char *board_id, int *decimals);
