/* Keeps a replica's copy of a board's snapshot current while the board is being read. New deltas
 * are loaded in the background, within the manifest's lease, so calls do not wait for them. */
#pragma once

#include "snapshot/mirror.h"

struct follower;

struct snapshot {
    Manifest manifest;
    const struct list *list;
};

/* It works in fibers of `background`, which must be stopped before the cache is freed. */
struct follower *follower_new(struct cache *cache, struct group *background, struct bytes board_id,
                              uint64_t incarnation);
void follower_release(struct follower *follower);

/* The current snapshot, good as long as `arena`, which the follower must outlive. */
const struct error *follower_get(struct follower *follower, struct arena *arena,
                                 int64_t min_version, struct snapshot *snapshot);
