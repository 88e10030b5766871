/* The calls that the benchmark times. Each checks its reply, and fails if it is wrong. */
#pragma once

#include "rpc/client.h"

#include <glib.h>

struct load {
    struct arena *arena;
    struct rpc_client *client;
    GRand *random;
    int64_t population; /* Members are player:0 and up. */
    char *board_id;
    int64_t calls_begun;

    char **ids;
    size_t id_count;
    size_t ids_taken;
    char *token;
};

struct workload {
    const char *name;
    const struct error *(*call)(struct load *load, struct arena *arena);
};

/* Each ends with a row that has no name. The second has the methods that no recipe is set against.
 */
extern const struct workload workloads[];
extern const struct workload method_workloads[];
extern const struct workload feed_workloads[];

enum { TIMEOUT_MS = 600000 };

char *numbered(struct arena *arena, const char *prefix, int64_t number);
char *random_id(struct load *load, struct arena *arena, const char *prefix);
const struct error *expect(struct arena *arena, bool right, const char *what);

/* Waits until every post has reached every follower. */
const struct error *await_deliveries(struct load *load, struct arena *arena);
