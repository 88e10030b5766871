#include "rank/overlay.h"

#include <glib.h>

/* Reading this many removed rows costs less than asking the list underneath once more. */
enum { REMOVED_WORTH_READING = 16 };

struct overlay {
    struct list list;
    const struct list *under;
    const struct edits *edits;
};

static bool follow_kept_row(const struct edits *edits, struct placed_row *found) {
    size_t under = (size_t)found->position;
    size_t removed = positions_before(&edits->removed, under);
    if (removed < edits->removed.count && edits->removed.at[removed] == under) {
        return false;
    }
    found->position = (int64_t)positions_unmarked(&edits->added, under - removed);
    return true;
}

static void find_added_row(const struct edits *edits, struct placed_row *found) {
    size_t index = 0;
    if (edits_find(edits, found->row.member, &index)) {
        *found = (struct placed_row){*edits->additions[index].row, edits->added.at[index]};
    } else {
        found->position = UNRANKED;
    }
}

static const struct error *overlay_find(const struct list *list, struct arena *arena,
                                        struct placed_row *rows, size_t count) {
    const struct overlay *overlay = (const struct overlay *)list;
    const struct error *error = overlay->under->find(overlay->under, arena, rows, count);
    for (size_t i = 0; !error && i < count; i++) {
        if (rows[i].position == UNRANKED || !follow_kept_row(overlay->edits, &rows[i])) {
            find_added_row(overlay->edits, &rows[i]);
        }
    }
    return error;
}

/* Only those between the same two kept rows need comparing. */
static size_t added_before(const struct edits *edits, const struct row *row, size_t kept_before) {
    size_t low = positions_before_gap(&edits->added, kept_before);
    for (size_t high = positions_before_gap(&edits->added, kept_before + 1); low < high;) {
        size_t middle = (low + high) / 2;
        if (row_compare(edits->additions[middle].row, row) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static const struct error *overlay_place(const struct list *list, struct arena *arena,
                                         struct placed_row *rows, size_t count) {
    const struct overlay *overlay = (const struct overlay *)list;
    const struct error *error = overlay->under->place(overlay->under, arena, rows, count);
    for (size_t i = 0; !error && i < count; i++) {
        size_t under = (size_t)rows[i].position;
        size_t kept = under - positions_before(&overlay->edits->removed, under);
        rows[i].position = (int64_t)(kept + added_before(overlay->edits, &rows[i].row, kept));
    }
    return error;
}

static const struct error *overlay_count_classes(const struct list *list, struct arena *arena,
                                                 struct placed_row *rows, size_t count) {
    const struct overlay *overlay = (const struct overlay *)list;
    const struct error *error = overlay->under->count_classes(overlay->under, arena, rows, count);
    for (size_t i = 0; !error && i < count; i++) {
        rows[i].position += classes_gained_before(overlay->edits->classes, &rows[i].row);
    }
    return error;
}

/* Reads up to `*count` kept rows with one question, and so stops at a long run of removed ones. */
static const struct error *read_stretch(const struct overlay *overlay, struct arena *arena,
                                        size_t first, struct row *rows, size_t *count) {
    const struct positions *removed = &overlay->edits->removed;
    size_t mark = positions_before_gap(removed, first + 1);
    size_t start = first + mark;
    size_t skipped = 0;
    while (mark + skipped < removed->count) {
        size_t kept_so_far = positions_gap(removed, mark + skipped) - first;
        if (kept_so_far >= *count || skipped >= kept_so_far + REMOVED_WORTH_READING) {
            *count = MIN(*count, kept_so_far);
            break;
        }
        skipped++;
    }
    struct row *under = skipped ? arena_alloc(arena, (*count + skipped) * sizeof *under) : rows;
    const struct error *error =
        overlay->under->read(overlay->under, arena, (int64_t)start, under, *count + skipped);
    for (size_t i = 0, filled = 0; !error && skipped && filled < *count; i++) {
        if (mark < removed->count && removed->at[mark] == start + i) {
            mark++;
        } else {
            rows[filled++] = under[i];
        }
    }
    return error;
}

static const struct error *read_kept(const struct overlay *overlay, struct arena *arena,
                                     size_t first, struct row *rows, size_t count) {
    const struct error *error = nullptr;
    for (size_t done = 0, stretch = 0; !error && done < count; done += stretch) {
        stretch = count - done;
        error = read_stretch(overlay, arena, first + done, rows + done, &stretch);
    }
    return error;
}

static const struct error *overlay_read(const struct list *list, struct arena *arena, int64_t first,
                                        struct row *rows, size_t count) {
    const struct overlay *overlay = (const struct overlay *)list;
    const struct edits *edits = overlay->edits;
    size_t mark = positions_before(&edits->added, (size_t)first);
    size_t end = positions_before(&edits->added, (size_t)first + count);

    /* The kept rows go at the end, and move up as the added ones are put among them. */
    struct row *kept = rows + (end - mark);
    const struct error *error =
        read_kept(overlay, arena, (size_t)first - mark, kept, count - (end - mark));
    for (size_t i = 0; !error && mark < end; i++) {
        bool added = edits->added.at[mark] == (size_t)first + i;
        rows[i] = added ? *edits->additions[mark++].row : *kept++;
    }
    return error;
}

const struct list *overlay_open(struct arena *arena, const struct list *under,
                                const struct edits *edits) {
    if (edits->removed.count == 0 && edits->added.count == 0) {
        return under;
    }
    int64_t total = under->total - (int64_t)edits->removed.count + (int64_t)edits->added.count;
    struct overlay *overlay = arena_alloc(arena, sizeof *overlay);
    *overlay = (struct overlay){
        {total, overlay_find, overlay_place, overlay_count_classes, overlay_read}, under, edits};
    return &overlay->list;
}
