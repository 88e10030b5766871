/* Keeps a replica's copy of an edition's snapshot current while it is being read. New deltas
 * are loaded in the background, within the manifest's lease, so calls do not wait for them. */
#pragma once

#include "snapshot/mirror.h"

struct follower;

struct snapshot {
    Manifest manifest;
    const struct list *list;
    struct bytes erasing; /* See snapshot/requests.h. */
};

/* It is worth asking Redis again, whatever the lease says, for a snapshot that falls short. */
struct demand {
    int64_t min_version;
    bool final;
    bool latest; /* Every one falls short. */
};

/* It works in fibers of `background`, which must be stopped before the cache is freed. */
struct follower *follower_new(struct cache *cache, struct group *background,
                              struct subject subject);
void follower_release(struct follower *follower);

/* The current snapshot, good as long as `arena`, which the follower must outlive. */
const struct error *follower_get(struct follower *follower, struct arena *arena,
                                 struct demand demand, struct snapshot *snapshot);

/* Right after follower_get: the list as it was with fewer of the same base's deltas. */
const struct error *follower_go_back(struct follower *follower, struct arena *arena, Deltas deltas,
                                     const struct list **list);
