/* Publishing and removing bases, so that no crash or race leaves chunks behind.
 *
 * Every base but the published one is in the board's ledger, a hash beside the manifest:
 *
 *     base id -> may still be published:1  due for removal at:8  chunks:4
 *
 * A builder enters its base before writing chunks, and keeps extending the time. Publishing takes
 * it out and puts the old base in, with a grace period for readers. Any replica removes what is
 * due. A builder that was frozen past its time finds out at its next step, and cannot publish. */
#pragma once

#include "snapshot/manifest.h"

struct ledger {
    struct redis *redis;
    uint64_t incarnation;
};

/* Call it before writing any of the first `chunks` chunks. */
const struct error *ledger_reserve(struct ledger ledger, struct arena *arena, uint64_t base_id,
                                   size_t chunks, bool is_new);

/* BUILD_SUPERSEDED unless the manifest is still `stored_parent`, which is `parent` encoded. */
const struct error *ledger_publish(struct ledger ledger, struct arena *arena,
                                   const Manifest *parent, struct bytes stored_parent,
                                   const Manifest *manifest);

/* Removes the bases that are due. `next_in_ms` is when to sweep again, or -1. */
const struct error *ledger_sweep(struct ledger ledger, struct arena *arena, int64_t *next_in_ms);
