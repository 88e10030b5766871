/* One user's relation to another. The user's side is the truth:
 *
 *     following:ID, muted:ID, blocked:ID    hash: target's id -> N:6  seat:5  1 once it counts:1
 *
 * The target's side is a seat (seats.h). Scripts take an edge, and a chore is one, in this form:
 *
 *     "+" or "-":1  relation:1  N:6  seat:5  user's id  NUL  target's id
 */
#pragma once

#include "feed/authors.h"

/* The numbers are stored. */
enum relation {
    RELATION_FOLLOW,
    RELATION_MUTE,
    RELATION_BLOCK,
    RELATIONS,
};

struct edge {
    enum relation relation;
    struct bytes user_id;
    struct bytes target_id;
    uint64_t target; /* The author number. */
    uint64_t seat;   /* From 1. */

    const struct error *error;
    const struct reply *reply; /* From the last script. */
    bool ending;
    bool settled; /* Nothing is left to do for it. */
};

static inline bool edge_is_open(const struct edge *edge) {
    return !edge->error && !edge->settled;
}

struct bytes edge_key(struct arena *arena, enum relation relation, struct bytes user_id);

/* Takes the target and the seat from a value of that hash. Returns whether the edge counts yet. */
bool edge_read(struct edge *edge, struct bytes stored);

struct bytes edge_encode(struct arena *arena, const struct edge *edge);
bool edge_decode(struct bytes encoded, struct edge *edge);

enum { EDGE_MOST_KEYS = 4 };

/* A script that takes a list of edges, and returns a list of as many results. */
struct edge_script {
    const struct redis_script *script;
    size_t (*keys)(struct arena *arena, const struct edge *edge, struct bytes *keys);
    /* Null: edge_encode. */
    struct bytes (*argument)(struct arena *arena, const struct edge *edge);
    struct bytes last; /* Unless it is empty, an argument after the edges. */
};

/* Runs it for the edges that are open, and sets each one's `reply` or `error`. Neighbours with the
 * same keys share a command. */
void edges_run(struct redis *redis, struct arena *arena, const struct edge_script *script,
               struct edge *edges, size_t count);

const struct error *edges_first_error(const struct edge *edges, size_t count);
