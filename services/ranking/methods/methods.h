/* The handlers. Each call's context is the replica's `struct boards`. */
#pragma once

#include "rpc/server.h"

#include "rankfeed/internal/v1/source.pb-c.h"
#include "rankfeed/v1/ranking.pb-c.h"
#include "rankfeed/v1/recent.pb-c.h"

/* board_methods.c */
const struct error *create_board(struct rpc_call *call);
const struct error *get_board(struct rpc_call *call);
const struct error *list_boards(struct rpc_call *call);
const struct error *update_board(struct rpc_call *call);
const struct error *delete_board(struct rpc_call *call);
const struct error *list_periods(struct rpc_call *call);

/* write_methods.c */
const struct error *submit_score(struct rpc_call *call);
const struct error *batch_submit_scores(struct rpc_call *call);

/* read_methods.c, export_method.c */
const struct error *get_around(struct rpc_call *call);
const struct error *get_ranks(struct rpc_call *call);
const struct error *list_entries(struct rpc_call *call);
const struct error *count_entries(struct rpc_call *call);
const struct error *export_entries(struct rpc_call *call);

/* member_methods.c */
const struct error *remove_entry(struct rpc_call *call);
const struct error *hide_member(struct rpc_call *call);
const struct error *unhide_member(struct rpc_call *call);
const struct error *erase_member(struct rpc_call *call);
const struct error *update_group(struct rpc_call *call);
const struct error *get_group(struct rpc_call *call);
const struct error *delete_group(struct rpc_call *call);

/* recent_methods.c */
const struct error *add_recent(struct rpc_call *call);
const struct error *list_recent(struct rpc_call *call);
const struct error *remove_recent(struct rpc_call *call);
const struct error *clear_recent(struct rpc_call *call);

/* source_catalog_methods.c */
const struct error *find_source(struct rpc_call *call);
const struct error *describe_source(struct rpc_call *call);
const struct error *list_sources(struct rpc_call *call);
const struct error *tend_source_board(struct rpc_call *call);

/* source_methods.c */
const struct error *scan_source(struct rpc_call *call);
const struct error *read_changes(struct rpc_call *call);
const struct error *close_source(struct rpc_call *call);
const struct error *reopen_source(struct rpc_call *call);
const struct error *purge_source(struct rpc_call *call);
const struct error *forget_source(struct rpc_call *call);

/* source_log_methods.c */
const struct error *find_log_end(struct rpc_call *call);
const struct error *clear_log(struct rpc_call *call);
