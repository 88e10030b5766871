/* The handlers. Each call's context is the replica's `struct boards`. */
#pragma once

#include "rpc/server.h"

#include "rankfeed/internal/v1/source.pb-c.h"
#include "rankfeed/v1/ranking.pb-c.h"

/* board_methods.c */
const struct error *create_board(struct rpc_call *call);
const struct error *get_board(struct rpc_call *call);
const struct error *list_boards(struct rpc_call *call);

/* write_methods.c */
const struct error *submit_score(struct rpc_call *call);
const struct error *batch_submit_scores(struct rpc_call *call);

/* read_methods.c */
const struct error *get_around(struct rpc_call *call);
const struct error *get_ranks(struct rpc_call *call);
const struct error *list_entries(struct rpc_call *call);

/* source_methods.c */
const struct error *describe_source(struct rpc_call *call);
const struct error *list_sources(struct rpc_call *call);
const struct error *scan_source(struct rpc_call *call);
const struct error *read_changes(struct rpc_call *call);
