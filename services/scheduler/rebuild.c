#include "scheduler/rebuild.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"

/* A scheduler that was frozen finds its cursor lost, and should not scan for nothing. */
static const struct error *check_still_current(const struct rebuild *rebuild) {
    struct published now;
    const struct error *error = manifest_read(rebuild->draft.shelf, rebuild->arena, &now);
    if (!error && !bytes_equal(now.stored, rebuild->current->stored)) {
        return error_new(rebuild->arena, REASON_BUILD_SUPERSEDED, "another build finished first");
    }
    return error;
}

const struct error *rebuild_begin(struct rebuild *rebuild, struct edition *edition,
                                  struct arena *arena, struct published *current, size_t members) {
    *rebuild = (struct rebuild){edition, arena, current, .draft = draft_new(edition->mirror.shelf)};
    group_stop(&edition->fold);
    const struct error *error = lanes_enter(&edition->workshop->lanes, arena, members);
    error = error ? error : check_still_current(rebuild);
    /* So that if this scheduler dies, another comes to sweep. */
    error = error ? error : edition_mark(edition, arena, MARK_ACTIVE);
    rebuild->began_ms = clock_steady_ms();
    rebuild->next.manifest = (Manifest){.version = current->manifest.version + 1,
                                        .as_of_ms = clock_wall_ms(),
                                        .recipe = edition->source.recipe};
    return error;
}

const struct error *rebuild_end(struct rebuild *rebuild, const struct error *error) {
    struct arena *arena = rebuild->arena;
    Manifest *manifest = &rebuild->next.manifest;
    manifest->rows = manifest->base.rows;
    manifest->build_ms = manifest->base_build_ms = clock_steady_ms() - rebuild->began_ms;
    manifest->base_time_ms = clock_wall_ms();
    error = error ? error
                  : ledger_publish(rebuild->draft.shelf, arena, rebuild->current, &rebuild->next);
    if (!error) {
        metric_observe(METRIC_BUILD_TIME, 1000 * manifest->build_ms);
        LOG(LOG_DEBUG, "built a base", "board", rebuild->draft.shelf.subject.board_id, "members",
            bytes_decimal(arena, (uint64_t)manifest->rows).data);
        return nullptr;
    }
    ledger_abandon(&rebuild->draft, arena);
    if (error->reason == REASON_BUILD_SUPERSEDED && rebuild->draft.entered) {
        /* The sweep may be another scheduler's job by now. */
        edition_mark(rebuild->edition, arena, MARK_URGENT);
    }
    return error;
}

void rebuild_report_damage(const struct edition *edition, struct arena *arena) {
    LOG(LOG_WARNING, "rebuilding a damaged snapshot", "board", edition->source.subject.board_id);
    orders_record_error(
        edition->mirror.shelf, arena,
        error_new(arena, REASON_SNAPSHOT_UNREADABLE, "part of the snapshot was missing or damaged"),
        0);
}
