/* The boards that this replica has used. A definition is trusted for a short lease, so a busy
 * board costs Redis nothing but its members' scores. */
#pragma once

#include "ranking/follower.h"
#include "ranking/scores.h"

struct boards {
    struct redis *redis;
    struct cache *cache;
    struct group background;
    GHashTable *by_id;
};

struct board {
    struct bytes id;
    BoardRecord record;
    struct directions directions;
    struct scores *scores;
    struct follower *follower;
    int64_t lease_end;
};

struct boards *boards_new(struct arena *arena, struct redis *redis, size_t cache_bytes);

/* Checks the id. The board stays good as long as `arena`. */
const struct error *boards_get(struct boards *boards, struct arena *arena, const char *board_id,
                               struct board **board);
