/* What a scheduler remembers of one period of a board. All of it can be lost: the truth is in
 * Redis. */
#pragma once

#include "scheduler/lanes.h"
#include "scheduler/roster.h"
#include "scheduler/source.h"
#include "snapshot/mirror.h"

/* What all editions share. */
struct workshop {
    struct redis *redis;
    struct rpc_client *ranking;
    struct cache *cache;
    struct roster *roster;
    struct lanes lanes;
};

/* See scrub.h. */
struct scrub {
    GString *taken; /* The requests that are being seen to. */
    struct group background;
    bool log_is_clear;
    int64_t next_ms;
};

struct edition {
    struct workshop *workshop;
    struct source source;
    struct mirror mirror;

    /* No refresh that was due before this is wanted: it was done, or nothing had been written. */
    int64_t settled_ms;

    struct group fold; /* Empty, or the one under way. */
    int64_t next_fold_ms;
    struct scrub scrub;
};

struct edition *edition_new(struct workshop *workshop, struct subject subject);

/* Stops its fold and its scrub first. */
void edition_free(void *edition);

const struct error *edition_mark(const struct edition *edition, struct arena *arena,
                                 enum mark mark);

/* Sees to the consequences of an error in work on this base: has a damaged one rebuilt, or logs
 * the error and fails the tickets up to `ticket`. Returns whether to try again at once. */
bool edition_handle_error(struct edition *edition, struct arena *arena, const struct error *error,
                          uint64_t base_id, int64_t ticket);
