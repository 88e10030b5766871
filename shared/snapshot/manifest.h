/* The record that names a board's current snapshot. The scheduler swaps it; ranking reads it.
 *
 *     {incarnation}snapshot    hash: manifest   a Manifest, then its checksum:8
 *                                    upcoming   the same of a Base that is about to take over
 *                                    damaged    the id of a base that a replica could not read
 *                                    crowded    the id of a base with too many deltas for a replica
 *                                    and the scheduler's own fields (orders.h)
 *     {incarnation}version     the last one published, which tells a lost manifest from none yet
 *     {incarnation}BASE.N      the base's deltas, from 0
 */
#pragma once

#include "redis/redis.h"

#include "rankfeed/store/v1/records.pb.h"
#include "rankfeed/v1/board.pb-c.h"

/* A replica serves a manifest for at most this long after asking for it. So once this long has
 * passed since a swap, every replica serves the new one. */
enum { MANIFEST_LEASE_MS = 100 };

#define COMPLAINT_DAMAGED "damaged"
#define COMPLAINT_CROWDED "crowded"

/* Where a board's snapshot is. */
struct shelf {
    struct redis *redis;
    uint64_t incarnation;
};

/* A key in the slot of the board's manifest. */
struct bytes shelf_key(struct shelf shelf, struct arena *arena, const char *name);
struct bytes shelf_delta_key(struct shelf shelf, struct arena *arena, uint64_t base_id,
                             size_t number);

struct published {
    Manifest manifest; /* Zeroed where there is no snapshot yet. */
    struct bytes stored;
    bool damaged; /* Then only the manifest's version is set. */
    Base upcoming;
};

const struct error *manifest_read(struct shelf shelf, struct arena *arena,
                                  struct published *published);

/* A record as it is stored here. */
struct bytes manifest_seal(struct arena *arena, const pb_msgdesc_t *type, const void *record);

/* Tells the scheduler that a base needs replacing. */
const struct error *manifest_complain(struct shelf shelf, struct arena *arena,
                                      struct bytes board_id, const char *complaint,
                                      uint64_t base_id);

static inline int64_t manifest_as_of_ms(const Manifest *manifest, const Cadence *cadence) {
    return manifest->as_of_ms ? manifest->as_of_ms : cadence->create_time_ms;
}

Rankfeed__V1__View *manifest_view(struct arena *arena, const Manifest *manifest,
                                  const Cadence *cadence, int64_t total);
