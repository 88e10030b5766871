/* A ranked list: rows in order, each member once. A snapshot is one, and so is an overlay on one.
 *
 * Questions come in batches, so that a list whose rows are in Redis can fetch them together. Rows
 * that come back stay good as long as the arena. */
#pragma once

#include "base/error.h"
#include "rank/row.h"

enum { UNRANKED = -1 };

struct placed_row {
    struct row row;
    int64_t position; /* How many rows come before it, or UNRANKED. */
};

struct list {
    int64_t total;

    /* Given each row's member, fills in the rest. */
    const struct error *(*find)(const struct list *list, struct arena *arena,
                                struct placed_row *rows, size_t count);

    /* Given each row, which need not be in the list, fills in its position. */
    const struct error *(*place)(const struct list *list, struct arena *arena,
                                 struct placed_row *rows, size_t count);

    /* Given the start of each class (ties.h), fills in how many classes come before it. An overlay
     * knows only if its edits were made for dense ranks. */
    const struct error *(*count_classes)(const struct list *list, struct arena *arena,
                                         struct placed_row *rows, size_t count);

    /* The rows from position `first`, all of which must exist. */
    const struct error *(*read)(const struct list *list, struct arena *arena, int64_t first,
                                struct row *rows, size_t count);
};
