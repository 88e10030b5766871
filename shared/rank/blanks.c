/* A stand-in is the id of the last named row with the same keys, if there is one, then a mark and
 * how far back that row is. */
#include "rank/blanks.h"

#include <glib.h>

enum {
    MARK = 1, /* No id has a control character. */
    DISTANCE_SIZE = 4,
    MOST_LOOKED_BACK_AT_ONCE = 1024,
};

struct blanks {
    struct list list;
    const struct list *under;
};

/* Where a run of blank rows with the same keys begins, and the id that it follows. */
struct run {
    int64_t start;
    struct bytes after;
};

static const struct list *under_of(const struct list *list) {
    return ((const struct blanks *)list)->under;
}

static bool have_same_keys(const struct row *a, const struct row *b) {
    return memcmp(a->keys, b->keys, sizeof a->keys) == 0;
}

/* Moves the run's start back over the blank rows like `row`. */
static const struct error *find_start(const struct list *under, struct arena *arena,
                                      const struct row *row, struct run *run) {
    for (size_t most = 1; run->start > 0; most = MIN(2 * most, MOST_LOOKED_BACK_AT_ONCE)) {
        size_t count = MIN(most, (size_t)run->start);
        struct row *before = arena_alloc(arena, count * sizeof *before);
        const struct error *error =
            under->read(under, arena, run->start - (int64_t)count, before, count);
        for (; count > 0; count--, run->start--) {
            if (error || !have_same_keys(&before[count - 1], row)) {
                return error;
            }
            if (before[count - 1].member.size > 0) {
                run->after = before[count - 1].member;
                return nullptr;
            }
        }
    }
    return nullptr;
}

static struct bytes stand_in(struct arena *arena, struct run run, int64_t position) {
    char suffix[1 + DISTANCE_SIZE] = {MARK};
    bytes_put_number(suffix + 1, (uint64_t)(position - run.start), DISTANCE_SIZE);
    return bytes_join(arena, BYTES_LIST(run.after, {suffix, sizeof suffix}));
}

static const struct error *blanks_read(const struct list *list, struct arena *arena, int64_t first,
                                       struct row *rows, size_t count) {
    const struct list *under = under_of(list);
    struct run run = {first, BYTES("")};
    const struct error *error = under->read(under, arena, first, rows, count);
    if (!error && count > 0 && rows[0].member.size == 0) {
        error = find_start(under, arena, &rows[0], &run);
    }
    for (size_t i = 0; !error && i < count; i++) {
        int64_t position = first + (int64_t)i;
        if (rows[i].member.size > 0) {
            run = (struct run){position + 1, rows[i].member};
            continue;
        }
        if (i > 0 && !have_same_keys(&rows[i - 1], &rows[i])) {
            run = (struct run){position, BYTES("")};
        }
        rows[i].member = stand_in(arena, run, position);
    }
    return error;
}

static const struct error *place_by_id(const struct list *list, struct arena *arena,
                                       struct placed_row *sought) {
    struct placed_row bounds[] = {{.row = sought->row}, {.row = sought->row}};
    bounds[0].row.member = bounds[1].row.member = BYTES("");
    bounds[1].row.keys[ROW_TIME]++;
    const struct error *error = under_of(list)->place(under_of(list), arena, bounds, 2);
    sought->position = bounds[0].position;
    for (int64_t high = bounds[1].position; !error && sought->position < high;) {
        int64_t middle = (sought->position + high) / 2;
        struct row row;
        error = blanks_read(list, arena, middle, &row, 1);
        if (!error && row_compare(&row, &sought->row) < 0) {
            sought->position = middle + 1;
        } else {
            high = middle;
        }
    }
    return error;
}

static const struct error *blanks_place(const struct list *list, struct arena *arena,
                                        struct placed_row *rows, size_t count) {
    const struct error *error = under_of(list)->place(under_of(list), arena, rows, count);
    for (size_t i = 0; !error && i < count; i++) {
        error = rows[i].row.member.size > 0 ? place_by_id(list, arena, &rows[i]) : nullptr;
    }
    return error;
}

static const struct error *blanks_find(const struct list *list, struct arena *arena,
                                       struct placed_row *rows, size_t count) {
    return under_of(list)->find(under_of(list), arena, rows, count);
}

static const struct error *blanks_count_classes(const struct list *list, struct arena *arena,
                                                struct placed_row *rows, size_t count) {
    return under_of(list)->count_classes(under_of(list), arena, rows, count);
}

const struct list *blanks_open(struct arena *arena, const struct list *under) {
    struct blanks *blanks = arena_alloc(arena, sizeof *blanks);
    *blanks = (struct blanks){
        {under->total, blanks_find, blanks_place, blanks_count_classes, blanks_read}, under};
    return &blanks->list;
}

bool blanks_is_stand_in(struct bytes member) {
    return memchr(member.data, MARK, member.size) != nullptr;
}
