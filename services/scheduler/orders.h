/* A snapshot's state in Redis: the requests of snapshot/requests.h, and the scheduler's own fields
 * in the same hash.
 *
 *     cursor                       where the snapshot ends in the change log
 *     witness                      a later place, up to which a scan may have seen writes. If
 *                                  Redis loses that, the snapshot is wrong
 *     served, failed               the last ticket that was taken before such a refresh began
 *     error, reason, error_time    the last failure
 */
#pragma once

#include "scheduler/roster.h"
#include "snapshot/requests.h"

struct orders {
    struct bytes cursor;
    struct bytes witness;
    int64_t asked;
    int64_t full;
    int64_t served;
    int64_t failed;
    bool closing;
    uint64_t damaged_base;
    uint64_t crowded_base;
    const struct error *last_error; /* May be null. */
    int64_t last_error_ms;
};

struct situation {
    struct published published;
    struct orders orders;
};

const struct error *situation_read(struct shelf shelf, struct arena *arena,
                                   struct situation *situation);

static inline bool situation_is_damaged(const struct situation *situation) {
    uint64_t base_id = situation->published.manifest.base.id;
    return situation->published.damaged || (base_id && situation->orders.damaged_base == base_id);
}

/* Makes a request, and waits until work that began later has served it or failed, or the snapshot
 * is final. BUILD_SUPERSEDED if Redis has lost the request, or the period has been deleted. */
const struct error *orders_await(struct shelf shelf, struct arena *arena, struct roster *roster,
                                 enum request request, Manifest *manifest);

/* Keeps it as the last error, and fails the tickets up to `ticket`. */
void orders_record_error(struct shelf shelf, struct arena *arena, const struct error *error,
                         int64_t ticket);
