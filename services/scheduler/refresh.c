#include "scheduler/refresh.h"

#include "base/clock.h"
#include "base/metrics.h"
#include "scheduler/build.h"
#include "scheduler/changes.h"
#include "scheduler/fold.h"
#include "scheduler/rebuild.h"
#include "snapshot/cadence.h"
#include "snapshot/delta.h"

enum {
    /* Keeps each command, and each turn of the loop, short. */
    MOST_DELTA_SIZE = 512 * 1024,
    /* Fewer stay in the log until the next refresh. */
    CHANGES_WORTH_TRIMMING = 20000,
};

int64_t refresh_due_ms(const struct edition *edition, const struct situation *situation) {
    const Cadence *cadence = &edition->source.cadence;
    int64_t as_of_ms = manifest_as_of_ms(&situation->published.manifest, cadence);
    /* A time in the future is from a scheduler with a wrong clock. */
    return cadence_next(cadence,
                        MAX(as_of_ms > clock_wall_ms() ? 0 : as_of_ms, edition->settled_ms));
}

static bool is_asked_for(const struct situation *situation) {
    return situation->orders.asked > situation->orders.served;
}

static bool needs_full_build(const struct edition *edition, const struct situation *situation) {
    const Manifest *manifest = &situation->published.manifest;
    const struct orders *orders = &situation->orders;
    return situation_is_damaged(situation) || orders->full > MAX(orders->served, orders->failed) ||
           (manifest->version > 0 && manifest->recipe != edition->source.recipe);
}

bool refresh_is_ordered(const struct edition *edition, const struct situation *situation) {
    return is_asked_for(situation) || needs_full_build(edition, situation);
}

struct refresh {
    struct edition *edition;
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
    return ledger_publish(refresh->edition->mirror.shelf, refresh->arena,
                          &refresh->situation->published, next);
}

/* Only an economy: the next refresh trims too. */
static void trim_log(const struct refresh *refresh, struct bytes cursor) {
    source_read_changes(&refresh->edition->source, refresh->arena, cursor, true,
                        &(struct change_page){});
}

/* Deltas. */

static const struct error *add_delta(const struct refresh *refresh, struct arena *arena,
                                     struct live_row *rows, size_t count,
                                     struct publication *next) {
    struct mirror *mirror = &refresh->edition->mirror;
    struct edits edits = {};
    const struct error *error = mirror_load(mirror, arena, &refresh->situation->published.manifest);
    error = error ? error
                  : splice_diff(arena, mirror_open(mirror, arena), refresh->edition->source.ties,
                                rows, count, &edits);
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
    const struct error *error = nullptr;
    size_t first = 0;
    do {
        struct arena *arena = arena_new();
        struct publication next = next_version(refresh);
        size_t end = end_of_slice(changes, first);
        if (end > first) {
            error = add_delta(refresh, arena, changes->rows + first, end - first, &next);
        }
        if (end == changes->count) {
            next.manifest.as_of_ms = changes->as_of_ms;
            next.cursor = changes->cursor;
            next.served = refresh->situation->orders.asked;
        }
        error = error ? error : publish(refresh, &next);
        first = end;
        arena_free(arena);
    } while (!error && first < changes->count);
    if (!error) {
        metric_observe(METRIC_REFRESH_TIME, 1000 * (clock_steady_ms() - refresh->began_ms));
    }
    if (!error && changes->count >= CHANGES_WORTH_TRIMMING) {
        trim_log(refresh, changes->cursor);
    }
    return error;
}

/* A full build. */

static const struct error *scan(struct rebuild *rebuild) {
    const struct source *source = &rebuild->edition->source;
    struct change_page before = {};
    struct change_page after = {};
    const struct error *error =
        source_read_changes(source, rebuild->arena, BYTES(""), false, &before);
    error = error ? error
                  : build_from_source(&rebuild->draft, rebuild->arena, source, before.members,
                                      nullptr, &rebuild->next.manifest.base);
    error = error ? error : source_read_changes(source, rebuild->arena, BYTES(""), false, &after);
    rebuild->next.cursor = before.cursor;
    rebuild->next.witness = bytes_equal(before.cursor, after.cursor) ? BYTES("") : after.cursor;
    return error;
}

static const struct error *build_in_full(const struct refresh *refresh) {
    struct edition *edition = refresh->edition;
    struct situation *situation = refresh->situation;
    struct change_page present;
    const struct error *error =
        source_read_changes(&edition->source, refresh->arena, BYTES(""), false, &present);
    bool is_blank =
        situation->published.manifest.version == 0 && !refresh_is_ordered(edition, situation);
    if (error || (is_blank && present.members == 0)) {
        return error;
    }
    struct rebuild rebuild;
    error =
        rebuild_begin(&rebuild, edition, refresh->arena, &situation->published, present.members);
    if (!error && situation_is_damaged(situation)) {
        rebuild_report_damage(edition, refresh->arena);
    }
    rebuild.next.served = situation->orders.asked;
    error = rebuild_end(&rebuild, error ? error : scan(&rebuild));
    if (!error) {
        trim_log(refresh, rebuild.next.cursor);
    }
    return error;
}

static const struct error *read_changes(const struct refresh *refresh, struct changes *changes) {
    const struct source *source = &refresh->edition->source;
    const struct orders *orders = &refresh->situation->orders;
    struct change_page page = {};
    const struct error *error =
        orders->witness.size
            ? source_read_changes(source, refresh->arena, orders->witness, false, &page)
            : nullptr;
    return error || page.lost
               ? error
               : changes_read(source, refresh->arena, orders->cursor,
                              fold_most_weight(&refresh->situation->published.manifest), changes);
}

const struct error *refresh(struct edition *edition, struct arena *arena,
                            struct situation *situation, bool *done) {
    const struct refresh refresh = {edition, arena, situation, clock_steady_ms()};
    const Manifest *manifest = &situation->published.manifest;
    struct changes changes = {.too_many = true};
    *done = true;
    if (manifest->version > 0 && !needs_full_build(edition, situation)) {
        const struct error *error = read_changes(&refresh, &changes);
        if (error || (!changes.too_many && changes.count == 0 && !is_asked_for(situation))) {
            return error;
        }
    }
    if (!changes.too_many && fold_weight(manifest) + changes.size <= fold_most_weight(manifest)) {
        return publish_changes(&refresh, &changes);
    }
    if (!changes.too_many && group_size(&edition->fold) > 0) {
        *done = false;
        return nullptr;
    }
    return build_in_full(&refresh);
}
