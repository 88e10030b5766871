/* The calls that the benchmark times. Each checks its reply, and fails if it is wrong. */
#pragma once

#include "rpc/client.h"

#include <glib.h>

struct load {
    struct rpc_client *client;
    GRand *random;
    int64_t population; /* Members are player:0 and up; authors, author:0 and star:0 and up. */
    int64_t calls_begun;
};

struct workload {
    const char *name;
    const struct error *(*call)(struct load *load, struct arena *arena);
};

/* Ends with a row that has no name. */
extern const struct workload workloads[];

/* Waits until every post has reached every follower. */
const struct error *await_deliveries(struct load *load, struct arena *arena);
