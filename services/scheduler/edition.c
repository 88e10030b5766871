#include "scheduler/edition.h"

#include "base/log.h"
#include "base/metrics.h"
#include "scheduler/orders.h"

struct edition *edition_new(struct workshop *workshop, struct subject subject) {
    struct edition *edition = g_new0(struct edition, 1);
    edition->workshop = workshop;
    edition->scrub.taken = g_string_new(nullptr);
    mirror_init(&edition->mirror, workshop->cache, subject);
    edition->source = (struct source){workshop->ranking, .subject = edition->mirror.shelf.subject};
    return edition;
}

void edition_free(void *context) {
    struct edition *edition = context;
    group_stop(&edition->fold);
    group_stop(&edition->scrub.background);
    g_string_free(edition->scrub.taken, TRUE);
    mirror_clear(&edition->mirror);
    g_free(edition);
}

const struct error *edition_mark(const struct edition *edition, struct arena *arena,
                                 enum mark mark) {
    return agenda_mark(edition->workshop->redis, arena, edition->source.subject, mark);
}

bool edition_handle_error(struct edition *edition, struct arena *arena, const struct error *error,
                          uint64_t base_id, int64_t ticket) {
    struct shelf shelf = edition->mirror.shelf;
    if (error->reason == REASON_SNAPSHOT_UNREADABLE) {
        error = request_new_base(shelf, arena, COMPLAINT_DAMAGED, base_id);
    }
    if (!error || error->reason == REASON_BUILD_SUPERSEDED || fiber_cancelled()) {
        return true;
    }
    metric_add(METRIC_SNAPSHOT_FAILURES, 1);
    LOG(LOG_WARNING, "cannot refresh a board", "board", shelf.subject.board_id, "cause",
        error->message);
    if (error->reason == REASON_PEER_UNAVAILABLE || error->reason == REASON_DEADLINE_EXCEEDED) {
        roster_step_aside(edition->workshop->roster);
    }
    /* Only where ranking has said that there is a snapshot to keep it beside. */
    if (edition->source.cadence.interval_ms > 0) {
        orders_record_error(shelf, arena, error, ticket);
    }
    return false;
}
