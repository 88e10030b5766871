/* The boards that this replica has used of late. A definition is trusted for a short lease, so a
 * busy board costs Redis nothing but its members' scores. */
#pragma once

#include "base/lru.h"
#include "ranking/boards/board.h"
#include "snapshot/cache.h"

struct boards {
    struct redis *redis;
    struct cache *cache;
    struct group background;
    struct lru *by_id;
    struct lru *editions; /* See edition.h. */
    struct job_runner *erasures;
};

struct boards *boards_new(struct arena *arena, struct redis *redis, size_t cache_bytes);

enum trust {
    TRUST_LEASE,
    TRUST_NOTHING, /* It is read from Redis during the call. */
};

/* Null if there is none. The board stays good as long as `arena`. */
const struct error *boards_find(struct boards *boards, struct arena *arena, const char *id,
                                enum trust trust, struct board **board);

/* For a request's `board_id`, which it checks. */
const struct error *boards_get(struct boards *boards, struct arena *arena, const char *board_id,
                               struct board **board);

/* Null unless the id still names that incarnation. */
const struct error *boards_find_subject(struct boards *boards, struct arena *arena,
                                        struct subject subject, enum trust trust,
                                        struct board **board);

const struct error *board_not_found(struct arena *arena, const char *board_id);
