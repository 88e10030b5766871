/* Replacing some members' rows in a list. The scheduler publishes the edits as a delta; a request
 * ranks by them, and throws them away. */
#pragma once

#include "rank/overlay.h"

/* A member's row as it is now. */
struct live_row {
    struct row row; /* Without a score, only its member is set. */
    bool exists;
    int64_t position; /* Set by a splice: in the result, or UNRANKED. */
};

/* The edits that give these members their live rows, which they borrow. No member may come twice.
 */
const struct error *splice_diff(struct arena *arena, const struct list *list, struct live_row *live,
                                size_t count, struct edits *edits);

/* The list with those edits. */
const struct error *splice_open(struct arena *arena, const struct list *list, struct live_row *live,
                                size_t count, const struct list **result);
