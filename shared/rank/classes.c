#include "rank/classes.h"

#include <stdlib.h>

static int compare_classes(struct class_edit a, struct class_edit b) {
    if (a.score_key != b.score_key) {
        return a.score_key < b.score_key ? -1 : 1;
    }
    return (a.subscore_key > b.subscore_key) - (a.subscore_key < b.subscore_key);
}

static struct class_edit class_of(const struct row *row) {
    return (struct class_edit){row->keys[ROW_SCORE], row->keys[ROW_SUBSCORE], 0};
}

static int64_t gained_before(struct class_edits edits, size_t index) {
    return index > 0 ? edits.at[index - 1].gained : 0;
}

static void append(struct class_edits *edits, struct class_edit edit, int64_t gained) {
    if (gained != gained_before(*edits, edits->count)) {
        edit.gained = gained;
        edits->at[edits->count++] = edit;
    }
}

static int compare_moves(const void *a, const void *b) {
    return compare_classes(class_of(((const struct row_move *)a)->row),
                           class_of(((const struct row_move *)b)->row));
}

/* Leaves one move for each class, with the sum of its changes. */
static size_t merge_moves(struct row_move *moves, size_t count) {
    qsort(moves, count, sizeof *moves, compare_moves);
    size_t merged = 0;
    for (size_t i = 0; i < count; i++) {
        if (merged > 0 && rows_tie(moves[merged - 1].row, moves[i].row)) {
            moves[merged - 1].change += moves[i].change;
        } else {
            moves[merged++] = moves[i];
        }
    }
    return merged;
}

const struct error *classes_diff(struct arena *arena, const struct list *list,
                                 struct row_move *moves, size_t count, struct class_edits *edits) {
    count = merge_moves(moves, count);
    struct placed_row *ends = arena_alloc(arena, 2 * count * sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        ends[2 * i].row = row_class_start(moves[i].row);
        ends[2 * i + 1].row = row_class_end(moves[i].row);
    }
    const struct error *error = count ? list->place(list, arena, ends, 2 * count) : nullptr;
    *edits = (struct class_edits){arena_alloc(arena, count * sizeof *edits->at), 0};
    int64_t gained = 0;
    for (size_t i = 0; !error && i < count; i++) {
        int64_t size = ends[2 * i + 1].position - ends[2 * i].position;
        gained += (size + moves[i].change > 0) - (size > 0);
        append(edits, class_of(moves[i].row), gained);
    }
    return error;
}

struct class_edits classes_compose(struct arena *arena, struct class_edits first,
                                   struct class_edits second) {
    struct class_edits both = {arena_alloc(arena, (first.count + second.count) * sizeof *both.at),
                               0};
    for (size_t i = 0, j = 0; i < first.count || j < second.count;) {
        int order = i == first.count    ? 1
                    : j == second.count ? -1
                                        : compare_classes(first.at[i], second.at[j]);
        struct class_edit edit = order <= 0 ? first.at[i] : second.at[j];
        i += order <= 0;
        j += order >= 0;
        append(&both, edit, gained_before(first, i) + gained_before(second, j));
    }
    return both;
}

int64_t classes_gained_before(struct class_edits edits, const struct row *row) {
    size_t low = 0;
    for (size_t high = edits.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_classes(edits.at[middle], class_of(row)) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return gained_before(edits, low);
}
