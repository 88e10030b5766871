/* The handlers. Each call's context is the replica's `struct workshop`. */
#pragma once

#include "rpc/server.h"

#include "rankfeed/v1/snapshot.pb-c.h"

/* snapshot_methods.c */
const struct error *build_snapshot(struct rpc_call *call);
const struct error *list_snapshots(struct rpc_call *call);

/* final_methods.c */
const struct error *finalize_period(struct rpc_call *call);
const struct error *amend_final(struct rpc_call *call);
const struct error *list_finals(struct rpc_call *call);
