/* A base's deltas, added up into one set of edits so that a read pays for one overlay. */
#pragma once

#include "rank/edits.h"
#include "snapshot/cache.h"
#include "snapshot/manifest.h"

struct chain {
    struct resident resident;
    struct chain **holder; /* Cleared on eviction. Null: it is freed with its last pin. */
    Deltas deltas;
    struct edits edits;

    struct arena *arena;
    struct chain_rows *rows;
};

/* The summary of a chain with one more delta. Its checksum covers them all, in order. */
Deltas deltas_with(Deltas deltas, struct bytes delta);

/* The manifest's deltas after those of `known`. SNAPSHOT_UNREADABLE if they are missing or
 * damaged, or do not follow on from `known`. */
const struct error *chain_fetch(struct shelf shelf, struct arena *arena, const Manifest *manifest,
                                Deltas known, struct bytes **deltas);

/* The manifest's chain, pinned as long as `arena`. `earlier` is of the same base, or null. Two
 * loads must not build on the same chain at once. */
const struct error *chain_load(struct cache *cache, struct shelf shelf, struct arena *arena,
                               const Manifest *manifest, struct chain *earlier,
                               struct chain **chain);

void chain_pin(struct chain *chain, struct arena *arena);

/* Keeps `chain`, which may be null, in `*holder` until it is evicted or replaced. */
void chain_hold(struct chain **holder, struct chain *chain);

size_t chain_size(const struct chain *chain);
