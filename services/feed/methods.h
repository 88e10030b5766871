/* The handlers. Each call's context is the replica's `struct feed`. */
#pragma once

#include "rpc/server.h"

#include "rankfeed/v1/feed.pb-c.h"

/* graph_methods.c */
const struct error *follow(struct rpc_call *call);
const struct error *unfollow(struct rpc_call *call);
const struct error *batch_follow(struct rpc_call *call);
const struct error *get_user(struct rpc_call *call);

/* post_methods.c */
const struct error *publish(struct rpc_call *call);
const struct error *get_feed(struct rpc_call *call);
const struct error *get_delivery_status(struct rpc_call *call);

static inline Rankfeed__V1__Delivery delivery_of(bool pulled) {
    return pulled ? RANKFEED__V1__DELIVERY__DELIVERY_PULL : RANKFEED__V1__DELIVERY__DELIVERY_PUSH;
}
