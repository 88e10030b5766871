/* What is asked of whichever scheduler has a board, and its answers. They are fields of the
 * snapshot's hash (manifest.h), so they outlive any scheduler:
 *
 *     cursor                       where the snapshot ends in the board's change log
 *     witness                      a later place, up to which a scan may have seen writes. If
 *                                  Redis loses that, the snapshot is wrong
 *     asked                        the last ticket taken by a BuildSnapshot
 *     full                         the last that was for a full build
 *     served, failed               the last that was taken before such a refresh began
 *     error, reason, error_time    the last failure
 */
#pragma once

#include "snapshot/manifest.h"

struct orders {
    struct bytes cursor;
    struct bytes witness;
    int64_t asked;
    int64_t full;
    int64_t served;
    int64_t failed;
    uint64_t damaged_base;
    uint64_t crowded_base;
    const struct error *last_error; /* May be NULL. */
    int64_t last_error_ms;
};

const struct error *orders_read(struct shelf shelf, struct arena *arena, struct orders *orders);

/* Asks for a refresh, and waits until one that began later has been published or has failed.
 * Calls `asked` once the order is on the agenda. */
const struct error *orders_await_refresh(struct shelf shelf, struct arena *arena,
                                         struct bytes board_id, bool full,
                                         void (*asked)(void *context), void *context);

/* Keeps it as the last error, and fails the tickets up to `ticket`. */
void orders_record_error(struct shelf shelf, struct arena *arena, const struct error *error,
                         int64_t ticket);
