/* The difference from the list underneath is a run of edits in row order, each +1 or -1:
 *
 *     under    a 50    b 40    c 30              a's live score is 10
 *     edits    a 50 -1                 a 10 +1
 *     overlay          b 40    c 30    a 10
 *
 * A row's position is its position underneath, plus the edits that sort before it. */
#include "rank/overlay.h"

#include <stdlib.h>

struct edit {
    struct placed_row under;
    int sign;
    int64_t net_before; /* The sum of the signs of earlier edits. */
};

struct overlay {
    struct list list;
    const struct list *under;
    size_t count;
    struct edit *edits; /* One more than `count`: the last holds only the sum of all. */
};

static int64_t edit_position(const struct edit *edit) {
    return edit->under.position + edit->net_before;
}

static const struct edit *first_edit_from_row(const struct overlay *overlay,
                                              const struct row *row) {
    size_t low = 0;
    for (size_t high = overlay->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (row_compare(&overlay->edits[middle].under.row, row) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return &overlay->edits[low];
}

static const struct edit *first_edit_from_position(const struct overlay *overlay,
                                                   int64_t position) {
    size_t low = 0;
    for (size_t high = overlay->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (edit_position(&overlay->edits[middle]) < position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return &overlay->edits[low];
}

/* How far the edits move a row from its position underneath. */
static int64_t shift_at(const struct overlay *overlay, const struct row *row) {
    return first_edit_from_row(overlay, row)->net_before;
}

static const struct error *overlay_place(const struct list *list, struct arena *arena,
                                         struct placed_row *rows, size_t count) {
    const struct overlay *overlay = (const struct overlay *)list;
    const struct error *error = overlay->under->place(overlay->under, arena, rows, count);
    for (size_t i = 0; !error && i < count; i++) {
        rows[i].position += shift_at(overlay, &rows[i].row);
    }
    return error;
}

/* A member has two edits at most: the old row out, and the new one in. */
static void apply_own_edits(const struct overlay *overlay, struct placed_row *found) {
    for (size_t i = 0; i < overlay->count; i++) {
        const struct edit *edit = &overlay->edits[i];
        if (bytes_equal(edit->under.row.member, found->row.member)) {
            if (edit->sign > 0) {
                *found = edit->under;
                return;
            }
            found->position = UNRANKED;
        }
    }
}

static const struct error *overlay_find(const struct list *list, struct arena *arena,
                                        struct placed_row *rows, size_t count) {
    const struct overlay *overlay = (const struct overlay *)list;
    const struct error *error = overlay->under->find(overlay->under, arena, rows, count);
    for (size_t i = 0; !error && i < count; i++) {
        apply_own_edits(overlay, &rows[i]);
        if (rows[i].position != UNRANKED) {
            rows[i].position += shift_at(overlay, &rows[i].row);
        }
    }
    return error;
}

static const struct error *overlay_read(const struct list *list, struct arena *arena, int64_t first,
                                        struct row *rows, size_t count) {
    const struct overlay *overlay = (const struct overlay *)list;
    const struct edit *edit = first_edit_from_position(overlay, first);
    const struct edit *end = first_edit_from_position(overlay, first + (int64_t)count);
    size_t under_count = (size_t)((int64_t)count - (end->net_before - edit->net_before));
    struct row *under = arena_alloc(arena, under_count * sizeof *under);
    const struct error *error =
        overlay->under->read(overlay->under, arena, first - edit->net_before, under, under_count);

    for (size_t filled = 0; !error && filled < count;) {
        if (edit == end || edit_position(edit) > first + (int64_t)filled) {
            rows[filled++] = *under++;
        } else if (edit->sign > 0) {
            rows[filled++] = edit++->under.row;
        } else {
            under++;
            edit++;
        }
    }
    return error;
}

static int compare_edits(const void *a, const void *b) {
    return row_compare(&((const struct edit *)a)->under.row, &((const struct edit *)b)->under.row);
}

static void overlay_seal(struct overlay *overlay) {
    qsort(overlay->edits, overlay->count, sizeof *overlay->edits, compare_edits);
    int64_t net = 0;
    for (size_t i = 0; i < overlay->count; i++) {
        overlay->edits[i].net_before = net;
        net += overlay->edits[i].sign;
    }
    overlay->edits[overlay->count].net_before = net;
    overlay->list =
        (struct list){overlay->under->total + net, overlay_find, overlay_place, overlay_read};
}

/* Makes the edits, and gives each live row its position underneath. */
static const struct error *diff(struct arena *arena, struct overlay *overlay, struct live_row *live,
                                size_t count) {
    struct placed_row *rows = arena_alloc(arena, count * sizeof *rows);
    size_t *moved = arena_alloc(arena, count * sizeof *moved);
    size_t moved_count = 0;
    for (size_t i = 0; i < count; i++) {
        rows[i].row.member = live[i].row.member;
    }
    const struct error *error = overlay->under->find(overlay->under, arena, rows, count);
    for (size_t i = 0; !error && i < count; i++) {
        bool listed = rows[i].position != UNRANKED;
        bool same = listed && live[i].exists && row_compare(&rows[i].row, &live[i].row) == 0;
        live[i].position = same ? rows[i].position : UNRANKED;
        if (listed && !same) {
            overlay->edits[overlay->count++] = (struct edit){.under = rows[i], .sign = -1};
        }
        if (live[i].exists && !same) {
            rows[moved_count].row = live[i].row;
            moved[moved_count++] = i;
        }
    }
    if (!error && moved_count > 0) {
        error = overlay->under->place(overlay->under, arena, rows, moved_count);
    }
    for (size_t i = 0; !error && i < moved_count; i++) {
        live[moved[i]].position = rows[i].position;
        overlay->edits[overlay->count++] = (struct edit){.under = rows[i], .sign = +1};
    }
    return error;
}

const struct error *overlay_splice(struct arena *arena, const struct list *under,
                                   struct live_row *live, size_t count,
                                   const struct list **result) {
    struct overlay *overlay = ARENA_NEW(arena, struct overlay, 1);
    overlay->under = under;
    overlay->edits = arena_alloc(arena, (2 * count + 1) * sizeof *overlay->edits);
    const struct error *error = diff(arena, overlay, live, count);
    if (error) {
        return error;
    }
    overlay_seal(overlay);
    for (size_t i = 0; i < count; i++) {
        if (live[i].exists) {
            live[i].position += shift_at(overlay, &live[i].row);
        }
    }
    *result = overlay->count > 0 ? &overlay->list : under;
    return NULL;
}
