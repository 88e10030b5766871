#include "ranking/editions/rows.h"

#include "ranking/rollups/rollup.h"

const struct error *edition_get(const struct edition *edition, struct arena *arena,
                                struct live_row *rows, size_t count) {
    return edition->board->definition->rollup ? rollup_get(edition, arena, rows, count, nullptr)
                                              : scores_get(edition->scores, arena, rows, count);
}

const struct error *edition_metadata(const struct edition *edition, struct arena *arena,
                                     struct live_row *rows, struct bytes *metadata, size_t count) {
    struct scores **origins = nullptr;
    if (edition->board->definition->rollup) {
        origins = ARENA_NEW(arena, struct scores *, count);
        const struct error *error = rollup_get(edition, arena, rows, count, origins);
        if (error) {
            return error;
        }
    }
    struct lookup *lookups = arena_alloc(arena, count * sizeof *lookups);
    size_t lookup_count = 0;
    for (size_t i = 0; i < count; i++) {
        lookups[lookup_count] = (struct lookup){origins ? origins[i] : edition->scores, &rows[i],
                                                .metadata = &metadata[i]};
        lookup_count += lookups[lookup_count].scores != nullptr;
    }
    return scores_look_up(arena, lookups, lookup_count);
}

const struct error *edition_scan(const struct edition *edition, struct arena *arena,
                                 struct slice slice, struct row **rows, size_t *count) {
    if (edition->board->definition->rollup) {
        return rollup_scan(edition, arena, slice, rows, count);
    }
    struct scanned scanned = {.scores = edition->scores};
    const struct error *error = scores_scan(arena, &scanned, 1, slice, false);
    *rows = scanned.rows;
    *count = scanned.count;
    return error;
}

const struct error *edition_changes(const struct edition *edition, struct arena *arena,
                                    struct bytes cursor, bool trim, struct score_changes *changes) {
    if (edition->board->definition->rollup) {
        return rollup_changes(edition, arena, cursor, trim, changes);
    }
    /* Rollups read the same log, each at its own pace. */
    bool trims = trim && !board_has_rollups(edition->board);
    struct changes_query query = {cursor, trims ? TRIM_ROUGHLY : TRIM_NOTHING, UINT32_MAX};
    return scores_changes(edition->scores, arena, query, changes);
}
