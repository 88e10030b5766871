/* The boards that this replica has used. A definition and a manifest are each trusted for a
 * short lease, so a busy board costs Redis nothing but its members' scores. */
#pragma once

#include "ranking/scores.h"
#include "snapshot/cache.h"
#include "snapshot/manifest.h"

struct boards {
    struct redis *redis;
    struct cache *cache;
    struct group writers;
    GHashTable *by_id;
};

struct board {
    struct bytes id;
    BoardRecord record;
    struct directions directions;
    struct scores *scores;

    struct boards *owner;
    int64_t lease_end;
    Manifest manifest;
    int64_t manifest_lease_end;
    struct blocks *blocks;
};

struct snapshot {
    Manifest manifest;
    const struct list *list;
};

struct boards *boards_new(struct arena *arena, struct redis *redis, size_t cache_bytes);

/* Checks the id. The board stays good as long as `arena`. */
const struct error *boards_get(struct boards *boards, struct arena *arena, const char *board_id,
                               struct board **board);

/* The current snapshot, good as long as `arena`. */
const struct error *board_snapshot(struct board *board, struct arena *arena, int64_t min_version,
                                   struct snapshot *snapshot);

static inline struct cadence board_cadence(const struct board *board) {
    return (struct cadence){board->record.create_time_ms, board->record.refresh_interval_ms};
}
