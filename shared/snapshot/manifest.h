/* The record that names a board's current snapshot. The scheduler swaps it; ranking reads it. */
#pragma once

#include "redis/redis.h"

#include "rankfeed/store/v1/records.pb.h"
#include "rankfeed/v1/board.pb-c.h"

/* A replica serves a manifest for this long after asking for it. So once this long has passed
 * since a swap, every replica serves the new one. */
enum { MANIFEST_LEASE_MS = 50 };

/* A key in the slot of the board's manifest. */
struct bytes manifest_key(struct arena *arena, uint64_t incarnation, const char *name);

struct cadence {
    int64_t create_time_ms;
    int64_t interval_ms;
};

/* Where there is no snapshot yet, gives version 0 of an empty board, and empty `stored` bytes. */
const struct error *manifest_read(struct redis *redis, struct arena *arena, uint64_t incarnation,
                                  struct cadence cadence, Manifest *manifest, struct bytes *stored);

/* The first time after `now_ms` that is a whole number of intervals after the snapshot. */
int64_t manifest_next_refresh(const Manifest *manifest, struct cadence cadence, int64_t now_ms);

Rankfeed__V1__View *manifest_view(struct arena *arena, const Manifest *manifest,
                                  struct cadence cadence, int64_t total);
