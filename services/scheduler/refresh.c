#include "scheduler/refresh.h"

#include "base/clock.h"
#include "base/log.h"
#include "scheduler/build.h"
#include "scheduler/changes.h"
#include "scheduler/fold.h"
#include "snapshot/cadence.h"
#include "snapshot/delta.h"

enum {
    /* Keeps each command, and each turn of the loop, short. */
    MOST_DELTA_SIZE = 512 * 1024,
    /* Fewer stay in the log until the next refresh. */
    CHANGES_WORTH_TRIMMING = 20000,
};

const struct error *situation_read(const struct board *board, struct arena *arena,
                                   struct situation *situation) {
    /* In this order: with a cursor that is newer than the manifest, publishing just fails. */
    const struct error *error = manifest_read(board->mirror.shelf, arena, &situation->published);
    return error ? error : orders_read(board->mirror.shelf, arena, &situation->orders);
}

int64_t refresh_due_ms(const struct board *board, const struct situation *situation) {
    const Cadence *cadence = &board->source.cadence;
    int64_t as_of_ms = manifest_as_of_ms(&situation->published.manifest, cadence);
    /* A time in the future is from a scheduler with a wrong clock. */
    return cadence_next(cadence, MAX(as_of_ms > clock_wall_ms() ? 0 : as_of_ms, board->settled_ms));
}

static bool is_damaged(const struct situation *situation) {
    uint64_t base_id = situation->published.manifest.base.id;
    return situation->published.damaged || (base_id && situation->orders.damaged_base == base_id);
}

static bool is_asked_for(const struct situation *situation) {
    return situation->orders.asked > situation->orders.served;
}

bool refresh_is_ordered(const struct situation *situation) {
    return is_asked_for(situation) || is_damaged(situation);
}

struct refresh {
    struct board *board;
    struct arena *arena;
    struct situation *situation;
    int64_t began_ms;
};

static struct publication next_version(const struct refresh *refresh) {
    struct publication next = {.manifest = refresh->situation->published.manifest};
    next.manifest.version++;
    return next;
}

static const struct error *publish(const struct refresh *refresh, struct publication *next) {
    next->manifest.build_ms = clock_steady_ms() - refresh->began_ms;
    return ledger_publish(refresh->board->mirror.shelf, refresh->arena,
                          &refresh->situation->published, next);
}

/* Makes it the version that has every write before the cursor. */
static void complete(const struct refresh *refresh, struct publication *next, struct bytes cursor,
                     int64_t as_of_ms) {
    next->manifest.as_of_ms = as_of_ms;
    next->cursor = cursor;
    next->served = refresh->situation->orders.asked;
}

/* Only an economy: the next refresh trims too. */
static void trim_log(const struct refresh *refresh, struct bytes cursor) {
    source_read_changes(&refresh->board->source, refresh->arena, cursor, true,
                        &(struct change_page){0});
}

/* Deltas. */

static const struct error *add_delta(const struct refresh *refresh, struct arena *arena,
                                     struct live_row *rows, size_t count,
                                     struct publication *next) {
    struct mirror *mirror = &refresh->board->mirror;
    struct edits edits = {0};
    const struct error *error = mirror_load(mirror, arena, &refresh->situation->published.manifest);
    error = error ? error : splice_diff(arena, mirror_open(mirror, arena), rows, count, &edits);
    if (!error && edits.removed.count + edits.added.count > 0) {
        next->delta = delta_encode(arena, &edits);
        next->manifest.deltas = deltas_with(next->manifest.deltas, next->delta);
        next->manifest.rows += (int64_t)edits.added.count - (int64_t)edits.removed.count;
    }
    return error_copy(refresh->arena, error);
}

static size_t end_of_slice(const struct changes *changes, size_t first) {
    size_t end = first;
    for (size_t size = 0; end < changes->count && size < MOST_DELTA_SIZE; end++) {
        size += change_size(&changes->rows[end].row);
    }
    return end;
}

static const struct error *publish_changes(const struct refresh *refresh,
                                           const struct changes *changes) {
    const struct error *error = NULL;
    size_t first = 0;
    do {
        struct arena *arena = arena_new();
        struct publication next = next_version(refresh);
        size_t end = end_of_slice(changes, first);
        if (end > first) {
            error = add_delta(refresh, arena, changes->rows + first, end - first, &next);
        }
        if (end == changes->count) {
            complete(refresh, &next, changes->cursor, changes->as_of_ms);
        }
        error = error ? error : publish(refresh, &next);
        first = end;
        arena_free(arena);
    } while (!error && first < changes->count);
    if (!error && changes->count >= CHANGES_WORTH_TRIMMING) {
        trim_log(refresh, changes->cursor);
    }
    return error;
}

/* A full build. */

/* A scheduler that was frozen finds its cursor lost, and should not scan for nothing. */
static const struct error *check_still_current(const struct refresh *refresh) {
    struct published now;
    const struct error *error = manifest_read(refresh->board->mirror.shelf, refresh->arena, &now);
    if (!error && !bytes_equal(now.stored, refresh->situation->published.stored)) {
        return error_new(refresh->arena, REASON_BUILD_SUPERSEDED, "another build finished first");
    }
    return error;
}

static const struct error *build_and_publish(const struct refresh *refresh, struct draft *draft) {
    const struct source *source = &refresh->board->source;
    struct publication next = next_version(refresh);
    Manifest *manifest = &next.manifest;
    int64_t as_of_ms = clock_wall_ms();
    int64_t began_ms = clock_steady_ms();
    struct change_page present;
    const struct error *error =
        source_read_changes(source, refresh->arena, BYTES(""), false, &present);
    error =
        error ? error
              : build_from_source(draft, refresh->arena, source, present.members, &manifest->base);
    struct change_page afterwards;
    error =
        error ? error : source_read_changes(source, refresh->arena, BYTES(""), false, &afterwards);
    if (error) {
        return error;
    }
    next.witness = bytes_equal(afterwards.cursor, present.cursor) ? BYTES("") : afterwards.cursor;
    manifest->rows = manifest->base.rows;
    manifest->deltas = (Deltas){0};
    manifest->base_build_ms = clock_steady_ms() - began_ms;
    complete(refresh, &next, present.cursor, as_of_ms);
    error = publish(refresh, &next);
    if (!error) {
        LOG(LOG_DEBUG, "built a base", "board", source->board_id, "members",
            bytes_decimal(refresh->arena, (uint64_t)manifest->rows).data);
        trim_log(refresh, present.cursor);
    }
    return error;
}

static void report_damage(const struct refresh *refresh) {
    LOG(LOG_WARNING, "rebuilding a damaged snapshot", "board", refresh->board->source.board_id);
    orders_record_error(refresh->board->mirror.shelf, refresh->arena,
                        error_new(refresh->arena, REASON_SNAPSHOT_UNREADABLE,
                                  "part of the snapshot was missing or damaged"),
                        0);
}

static const struct error *build_in_full(const struct refresh *refresh) {
    struct board *board = refresh->board;
    struct change_page present;
    const struct error *error =
        source_read_changes(&board->source, refresh->arena, BYTES(""), false, &present);
    bool is_blank = refresh->situation->published.manifest.version == 0 &&
                    !refresh_is_ordered(refresh->situation);
    if (error || (is_blank && present.members == 0)) {
        return error;
    }
    group_stop(&board->fold);
    struct draft draft = draft_new(board->mirror.shelf);
    error = lanes_enter(&board->workshop->lanes, refresh->arena, present.members);
    error = error ? error : check_still_current(refresh);
    /* So that if this scheduler dies, another comes to sweep. */
    error = error ? error : board_mark(board, refresh->arena, MARK_ACTIVE);
    if (!error && is_damaged(refresh->situation)) {
        report_damage(refresh);
    }
    error = error ? error : build_and_publish(refresh, &draft);
    if (error) {
        ledger_abandon(&draft, refresh->arena);
    }
    if (error && error->reason == REASON_BUILD_SUPERSEDED && draft.entered) {
        /* The sweep may be another scheduler's job by now. */
        board_mark(board, refresh->arena, MARK_URGENT);
    }
    return error;
}

static const struct error *read_changes(const struct refresh *refresh, struct changes *changes) {
    const struct source *source = &refresh->board->source;
    const struct orders *orders = &refresh->situation->orders;
    struct change_page page = {0};
    const struct error *error =
        orders->witness.size
            ? source_read_changes(source, refresh->arena, orders->witness, false, &page)
            : NULL;
    return error || page.lost
               ? error
               : changes_read(source, refresh->arena, orders->cursor,
                              fold_most_weight(&refresh->situation->published.manifest), changes);
}

const struct error *refresh(struct board *board, struct arena *arena, struct situation *situation,
                            bool *done) {
    const struct refresh refresh = {board, arena, situation, clock_steady_ms()};
    const Manifest *manifest = &situation->published.manifest;
    const struct orders *orders = &situation->orders;
    struct changes changes = {.too_many = true};
    *done = true;
    if (manifest->version > 0 && !is_damaged(situation) &&
        orders->full <= MAX(orders->served, orders->failed)) {
        const struct error *error = read_changes(&refresh, &changes);
        if (error || (!changes.too_many && changes.count == 0 && !is_asked_for(situation))) {
            return error;
        }
    }
    if (!changes.too_many && fold_weight(manifest) + changes.size <= fold_most_weight(manifest)) {
        return publish_changes(&refresh, &changes);
    }
    if (!changes.too_many && group_size(&board->fold) > 0) {
        *done = false;
        return NULL;
    }
    return build_in_full(&refresh);
}
