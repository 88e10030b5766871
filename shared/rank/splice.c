#include "rank/splice.h"

#include <stdlib.h>

static int compare_positions(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static int compare_live_rows(const void *a, const void *b) {
    return row_compare(&(*(struct live_row *const *)a)->row, &(*(struct live_row *const *)b)->row);
}

static const struct error *add_rows(struct arena *arena, const struct list *list,
                                    struct live_row **moved, size_t count, struct edits *edits) {
    qsort(moved, count, sizeof(struct live_row *), compare_live_rows);
    struct placed_row *placed = arena_alloc(arena, count * sizeof *placed);
    for (size_t i = 0; i < count; i++) {
        placed[i].row = moved[i]->row;
    }
    const struct error *error = list->place(list, arena, placed, count);
    for (size_t i = 0; !error && i < count; i++) {
        size_t before = (size_t)placed[i].position;
        size_t position = before - positions_before(&edits->removed, before) + i;
        moved[i]->position = (int64_t)position;
        edits_add(edits, position, &moved[i]->row);
    }
    return error;
}

static bool is_listed_as(const struct live_row *live, const struct placed_row *listed) {
    return live->exists && listed->position != UNRANKED &&
           row_compare(&listed->row, &live->row) == 0;
}

static const struct error *diff_classes(struct arena *arena, const struct list *list,
                                        const struct live_row *live,
                                        const struct placed_row *listed, size_t count,
                                        struct edits *edits) {
    struct row_move *moves = arena_alloc(arena, 2 * count * sizeof *moves);
    size_t move_count = 0;
    for (size_t i = 0; i < count; i++) {
        bool was_listed = listed[i].position != UNRANKED;
        bool stays = was_listed && live[i].exists && rows_tie(&listed[i].row, &live[i].row);
        if (was_listed && !stays) {
            moves[move_count++] = (struct row_move){&listed[i].row, -1};
        }
        if (live[i].exists && !stays) {
            moves[move_count++] = (struct row_move){&live[i].row, 1};
        }
    }
    return classes_diff(arena, list, moves, move_count, &edits->classes);
}

const struct error *splice_diff(struct arena *arena, const struct list *list, enum ties ties,
                                struct live_row *live, size_t count, struct edits *edits) {
    struct placed_row *listed = arena_alloc(arena, count * sizeof *listed);
    for (size_t i = 0; i < count; i++) {
        listed[i].row.member = live[i].row.member;
    }
    const struct error *error = list->find(list, arena, listed, count);

    *edits = edits_new(arena, count, count);
    struct live_row **moved = arena_alloc(arena, count * sizeof(struct live_row *));
    size_t moved_count = 0;
    for (size_t i = 0; !error && i < count; i++) {
        bool stays = is_listed_as(&live[i], &listed[i]);
        live[i].position = UNRANKED;
        if (!stays && live[i].exists) {
            moved[moved_count++] = &live[i];
        }
        if (!stays && listed[i].position != UNRANKED) {
            edits->removed.at[edits->removed.count++] = (uint32_t)listed[i].position;
        }
    }
    qsort(edits->removed.at, edits->removed.count, sizeof(uint32_t), compare_positions);
    if (moved_count > 0) {
        error = add_rows(arena, list, moved, moved_count, edits);
    }
    for (size_t i = 0; !error && i < count; i++) {
        if (live[i].exists && live[i].position == UNRANKED) {
            size_t before = (size_t)listed[i].position;
            size_t kept = before - positions_before(&edits->removed, before);
            live[i].position = (int64_t)positions_unmarked(&edits->added, kept);
        }
    }
    return error || ties != TIES_DENSE ? error
                                       : diff_classes(arena, list, live, listed, count, edits);
}

const struct error *splice_open(struct arena *arena, const struct list *list, enum ties ties,
                                struct live_row *live, size_t count, const struct list **result) {
    struct edits *edits = arena_alloc(arena, sizeof *edits);
    const struct error *error = splice_diff(arena, list, ties, live, count, edits);
    if (!error) {
        edits_index(edits, arena);
        *result = overlay_open(arena, list, edits);
    }
    return error;
}
