/* The calls that the benchmark times. Each checks its reply, and fails if it is wrong. */
#pragma once

#include "rpc/client.h"

#include <glib.h>

struct load {
    struct arena *arena;
    struct rpc_client *client;
    GRand *random;
    int64_t population;
    int64_t id_size; /* 0: members are player:0 and up. Otherwise, the start of their SHA-512. */
    bool hot;        /* Every call names the same members. */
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

/* Each ends with a row that has no name. No recipe is set against the `method` ones. */
extern const struct workload ranking_workloads[];
extern const struct workload ranking_method_workloads[];
extern const struct workload feed_workloads[];
extern const struct workload feed_method_workloads[];

char *numbered(struct arena *arena, const char *prefix, int64_t number);
char *member_numbered(const struct load *load, struct arena *arena, int64_t number);
char *random_member(struct load *load, struct arena *arena);
char *next_id(struct load *load);

static inline size_t as_many_as(const struct load *load, int64_t members) {
    return (size_t)MIN(members, load->population);
}

/* `reply` may be null. */
const struct error *call(struct load *load, struct arena *arena, const void *request, void *reply);
const struct error *expect(struct arena *arena, bool right, const char *what);

/* Waits until every post has reached every follower. */
const struct error *await_deliveries(struct load *load, struct arena *arena);
