/* Replacing some members' rows in a list. The scheduler publishes the edits as a delta; a request
 * ranks by them, and throws them away. */
#pragma once

#include "rank/overlay.h"
#include "rank/ties.h"

/* A member's row as it is now. */
struct live_row {
    struct row row; /* Without a score, only its member is set. */
    bool exists;
    bool hidden;      /* It has a score, but does not exist for the ranking. */
    int64_t position; /* Set by a splice: in the result, or UNRANKED. */
    int64_t rank;     /* Set by an answer (question.h). */
};

/* The edits that give these members their live rows, which they borrow. No member may come twice.
 */
const struct error *splice_diff(struct arena *arena, const struct list *list, enum ties ties,
                                struct live_row *live, size_t count, struct edits *edits);

/* The list with those edits. */
const struct error *splice_open(struct arena *arena, const struct list *list, enum ties ties,
                                struct live_row *live, size_t count, const struct list **result);
