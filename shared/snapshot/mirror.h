/* A replica's copy of one board's snapshot, as a ranked list. Ranking serves from it, and the
 * scheduler compares changes with it. */
#pragma once

#include "rank/list.h"
#include "snapshot/chain.h"

/* It must not move in memory. */
struct mirror {
    struct cache *cache;
    struct shelf shelf;
    Manifest manifest;
    struct blocks *blocks;
    struct chain *chain;
    struct blocks *upcoming;
};

/* At first it is the empty snapshot. The subject's id is copied. */
void mirror_init(struct mirror *mirror, struct cache *cache, struct subject subject);
void mirror_clear(struct mirror *mirror);

/* Moves to this snapshot, all at once at the end, and keeps it from eviction as long as `arena`.
 * One load at a time. */
const struct error *mirror_load(struct mirror *mirror, struct arena *arena,
                                const Manifest *manifest);

/* Begins to fetch a base that is about to take over. With id 0, none is. */
void mirror_expect(struct mirror *mirror, const Base *base);

/* Before loading a final's next revision, keeps all but the `blanked` buckets (manifest.h). */
void mirror_revise(struct mirror *mirror, const Base *base, struct bytes blanked);

/* False if its deltas have been evicted. */
static inline bool mirror_is_loaded(const struct mirror *mirror) {
    return mirror->chain || mirror->manifest.deltas.count == 0;
}

/* The list as it was with fewer of this base's deltas. */
const struct error *mirror_open_earlier(const struct mirror *mirror, struct arena *arena,
                                        Deltas deltas, const struct list **list);

/* It must be loaded. The list stays good and unchanged as long as `arena`. */
const struct list *mirror_open(const struct mirror *mirror, struct arena *arena);
