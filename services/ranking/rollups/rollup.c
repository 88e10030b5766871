#include "ranking/rollups/rollup.h"

#include "ranking/rollups/parts.h"
#include "ranking/store/bans.h"

/* Bounds a call's memory, and the queue in front of other calls. */
enum { LOOKUPS_AT_ONCE = 1024 };

static const struct error *get_some(const struct edition *edition, struct arena *arena,
                                    const struct parts *parts, struct live_row *rows, size_t count,
                                    struct scores **origins) {
    size_t total = count * parts->count;
    struct live_row *found = arena_alloc(arena, total * sizeof *found);
    struct lookup *lookups = arena_alloc(arena, total * sizeof *lookups);
    for (size_t i = 0; i < total; i++) {
        found[i].row.member = rows[i / parts->count].row.member;
        lookups[i] = (struct lookup){parts->at[i % parts->count].scores, .row = &found[i]};
    }
    const struct error *error = scores_look_up(arena, lookups, total);
    for (size_t i = 0; !error && i < count; i++) {
        struct tally tally = {};
        for (size_t j = 0; j < parts->count; j++, found++) {
            /* A closed period keeps the bans that it had, but a rollup goes by the present ones. */
            if (found->exists || found->hidden) {
                tally_add(&tally, edition->board, &parts->at[j], &found->row);
            }
        }
        rows[i].row = tally_row(&tally, edition->board, rows[i].row.member);
        rows[i].exists = tally.origin != nullptr;
        rows[i].hidden = false;
        if (origins) {
            origins[i] = tally.origin ? tally.origin->scores : nullptr;
        }
    }
    return error;
}

const struct error *rollup_get(const struct edition *edition, struct arena *arena,
                               struct live_row *rows, size_t count, struct scores **origins) {
    struct parts parts = {};
    const struct error *error = count ? parts_open(edition, arena, &parts) : nullptr;
    size_t step = 1 + LOOKUPS_AT_ONCE / (parts.count + 1);
    for (size_t first = 0; !error && first < count; first += step) {
        struct arena *scratch = arena_new();
        error = error_copy(arena,
                           get_some(edition, scratch, &parts, rows + first,
                                    MIN(step, count - first), origins ? origins + first : nullptr));
        arena_free(scratch);
    }
    return error ? error : bans_apply(parts.boards, parts.board_count, arena, rows, count);
}

/* The members of a slice, each with its tally. */
struct merge {
    struct live_row *rows;
    struct tally *tallies;
    size_t count;
    uint32_t *slots; /* An open hash table of 1 + indexes. */
    size_t slot_mask;
};

static struct tally *tally_of(struct merge *merge, struct bytes member) {
    size_t slot = (bytes_hash(member, 0) >> 32) & merge->slot_mask;
    for (; merge->slots[slot]; slot = (slot + 1) & merge->slot_mask) {
        if (bytes_equal(merge->rows[merge->slots[slot] - 1].row.member, member)) {
            return &merge->tallies[merge->slots[slot] - 1];
        }
    }
    merge->rows[merge->count] = (struct live_row){.row.member = member, .exists = true};
    merge->tallies[merge->count] = (struct tally){};
    merge->slots[slot] = (uint32_t)++merge->count;
    return &merge->tallies[merge->count - 1];
}

static struct merge merge_parts(const struct edition *edition, struct arena *arena,
                                const struct parts *parts, const struct scanned *scanned) {
    size_t total = 0;
    for (size_t i = 0; i < parts->count; i++) {
        total += scanned[i].count;
    }
    size_t slot_count = (size_t)1 << g_bit_storage(total + total / 2);
    struct merge merge = {arena_alloc(arena, total * sizeof *merge.rows),
                          arena_alloc(arena, total * sizeof *merge.tallies), 0,
                          ARENA_NEW(arena, uint32_t, slot_count), slot_count - 1};
    for (size_t i = 0; i < parts->count; i++) {
        for (const struct row *row = scanned[i].rows; row < scanned[i].rows + scanned[i].count;
             row++) {
            tally_add(tally_of(&merge, row->member), edition->board, &parts->at[i], row);
        }
    }
    return merge;
}

const struct error *rollup_scan(const struct edition *edition, struct arena *arena,
                                struct slice slice, struct row **rows, size_t *count) {
    struct parts parts;
    const struct error *error = parts_open(edition, arena, &parts);
    struct scanned *scanned = ARENA_NEW(arena, struct scanned, parts.count);
    for (size_t i = 0; i < parts.count; i++) {
        scanned[i].scores = parts.at[i].scores;
    }
    error = error ? error : scores_scan(arena, scanned, parts.count, slice, true);
    if (error) {
        return error;
    }
    struct merge merge = merge_parts(edition, arena, &parts, scanned);
    error = bans_apply(parts.boards, parts.board_count, arena, merge.rows, merge.count);
    *rows = arena_alloc(arena, merge.count * sizeof **rows);
    *count = 0;
    for (size_t i = 0; i < merge.count; i++) {
        if (merge.rows[i].exists) {
            (*rows)[(*count)++] =
                tally_row(&merge.tallies[i], edition->board, merge.rows[i].row.member);
        }
    }
    return error;
}
