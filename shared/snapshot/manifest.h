/* The record that names a period's current snapshot. The scheduler swaps it; ranking reads it.
 * SHELF is {incarnation:period}.
 *
 *     SHELF snapshot    hash: manifest   a Manifest, then its checksum:8
 *                             upcoming   the same of a Base that is about to take over
 *                             blanked    number:4 of each bucket that a final's last revision
 *                                        changed. Empty: any may have
 *                             and the fields of requests.h and of the scheduler's orders.h
 *     SHELF version     the last one published, which tells a lost manifest from none yet
 *     SHELF BASE.N      the base's deltas, from 0
 */
#pragma once

#include "redis/redis.h"
#include "snapshot/subject.h"

#include "rankfeed/store/v1/records.pb.h"

enum {
    /* A replica serves a manifest or a definition for at most this long after asking for it. */
    MANIFEST_LEASE_MS = 100,
    /* So after this long every replica has a change. The timer's clock is coarser than a lease's.
     */
    LEASE_WAIT_MS = MANIFEST_LEASE_MS + 10,
};

enum { BLANKED_SIZE = 4 };

/* Where a snapshot is. */
struct shelf {
    struct redis *redis;
    struct subject subject;
};

/* A key in the slot of the manifest. */
struct bytes shelf_key(struct shelf shelf, struct arena *arena, const char *name);
struct bytes shelf_delta_key(struct shelf shelf, struct arena *arena, uint64_t base_id,
                             size_t number);

struct bytes manifest_key(struct shelf shelf, struct arena *arena);

struct published {
    Manifest manifest; /* Zeroed where there is no snapshot yet. */
    struct bytes stored;
    bool damaged; /* Then only the manifest's version is set. */
    Base upcoming;
    struct bytes erasing; /* See requests.h. */
    struct bytes blanked;
};

const struct error *manifest_read(struct shelf shelf, struct arena *arena,
                                  struct published *published);

/* A record as it is stored here. */
struct bytes manifest_pack(struct arena *arena, const pb_msgdesc_t *type, const void *record);

static inline bool manifest_is_final(const Manifest *manifest) {
    return manifest->seal.version > 0;
}

static inline int64_t manifest_as_of_ms(const Manifest *manifest, const Cadence *cadence) {
    return manifest->as_of_ms ? manifest->as_of_ms : cadence->create_time_ms;
}
