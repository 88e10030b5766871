/* What others ask of whichever scheduler has a snapshot. Requests are kept beside its manifest, so
 * they outlive any scheduler.
 *
 *     SHELF snapshot    hash: asked      the last ticket that was taken
 *                             full       the last that was for a full build
 *                             closing    set once it is to be finalized
 *                             damaged    the id of a base that a replica could not read
 *                             crowded    the id of a base with too many deltas for a replica
 *                             erasing    hash:8 of each member to be erased from the final
 *     SHELF scrubs      set: hash:8 of a member whose id is to be cleared from the log and from a
 *                       snapshot that is not final, then a random number:8
 *     SHELF held        sorted set: the id of a base -> until when an export reads it, in ms
 */
#pragma once

#include "snapshot/manifest.h"

#define COMPLAINT_DAMAGED "damaged"
#define COMPLAINT_CROWDED "crowded"

enum {
    ERASURE_SIZE = 8,
    SCRUB_REQUEST_SIZE = ERASURE_SIZE + 8,
};

enum request {
    REQUEST_REFRESH = 'r',
    REQUEST_FULL_BUILD = 'f',
    REQUEST_FINAL = 'c',
};

/* `ticket` may be null. */
const struct error *request_build(struct shelf shelf, struct arena *arena, enum request request,
                                  int64_t *ticket);

const struct error *request_new_base(struct shelf shelf, struct arena *arena, const char *complaint,
                                     uint64_t base_id);

const struct error *request_erasure(struct shelf shelf, struct arena *arena, struct bytes member);

const struct error *request_scrub(struct shelf shelf, struct arena *arena, struct bytes member);

struct bytes scrubs_key(struct shelf shelf, struct arena *arena);

/* Keeps a base that is replaced from removal until then, but for 5 minutes at most. */
const struct error *request_hold(struct shelf shelf, struct arena *arena, uint64_t base_id,
                                 int64_t until_ms);

/* What stands for the member in `erasing`. Its lower half is the member's hash in the index. */
uint64_t erasure_of(struct shelf shelf, struct bytes member);

/* Its keys point to the `uint64_t` in `erasing`. It is freed with the arena. */
GHashTable *erasures_as_set(struct arena *arena, struct bytes erasing);
bool erasures_include(GHashTable *erasures, struct shelf shelf, struct bytes member);
