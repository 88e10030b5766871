/* Publishing and removing bases, so that no crash or race leaves keys behind.
 *
 *     SHELF ledger    hash: base id -> state:1  due for removal at:8  chunks:4  deltas:4
 *
 * A builder enters its base before it writes any key, and keeps extending the time. Publishing a
 * new base retires all others, with a grace period for readers. Any replica removes what is due.
 * A builder that was frozen past its time finds out at its next step, and cannot publish. */
#pragma once

#include "snapshot/manifest.h"

/* A base that is not yet published. */
struct draft {
    struct shelf shelf;
    uint64_t base_id;
    size_t chunks;
    size_t deltas;
    bool entered;
};

struct draft draft_new(struct shelf shelf);

/* Call it after raising `chunks` or `deltas`, and before writing them. */
const struct error *ledger_reserve(struct draft *draft, struct arena *arena);

/* Makes it due for removal, unless it was published. If this fails, its time runs out instead. */
void ledger_abandon(const struct draft *draft, struct arena *arena);

struct publication {
    Manifest manifest;
    struct bytes delta;   /* The manifest's last, if it is not yet stored. */
    struct bytes cursor;  /* Empty: as it was. */
    struct bytes witness; /* Goes with the cursor. */
    int64_t served;       /* The last ticket that it serves (orders.h). 0: as it was. */
    size_t erased;        /* How many bytes at the front of `erasing` it has seen to. */
    struct bytes blanked; /* Goes with that. See snapshot/manifest.h. */
};

/* BUILD_SUPERSEDED unless the manifest is still `*current`, which it brings up to date. */
const struct error *ledger_publish(struct shelf shelf, struct arena *arena,
                                   struct published *current, const struct publication *next);

/* Deletes the snapshot. Its bases go with the next sweep. */
const struct error *ledger_discard(struct shelf shelf, struct arena *arena);

/* Removes the bases that are due. `next_in_ms` is when to sweep again, or -1. */
const struct error *ledger_sweep(struct shelf shelf, struct arena *arena, int64_t *next_in_ms);
