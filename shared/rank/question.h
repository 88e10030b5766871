/* The one read that every method is made of: these named members, and so many rows at this anchor.
 * A live board answers it with one script, and any other from a ranked list. */
#pragma once

#include "rank/splice.h"
#include "rank/window.h"

enum anchor {
    ANCHOR_NONE,
    ANCHOR_VIEWER, /* Around the first named member. No rows if it is unranked. */
    ANCHOR_POSITION,
    ANCHOR_BOUND,
    ANCHOR_BEFORE_BOUND,
};

struct question {
    struct live_row *named; /* Each gets its rank. */
    size_t named_count;

    enum anchor anchor;
    int64_t position;
    struct row bound;
    size_t size;

    struct placed_row *counted; /* Each gets the number of rows before it. */
    size_t counted_count;
};

struct answer {
    int64_t total;
    struct window window;
    struct row *rows;
    int64_t first_rank;
};

static inline bool question_has_bound(const struct question *question) {
    return question->anchor == ANCHOR_BOUND || question->anchor == ANCHOR_BEFORE_BOUND;
}

/* Given the position of its viewer, or of its bound. */
struct window question_window(const struct question *question, int64_t total, int64_t position);

/* The named members must have their positions in this list. */
const struct error *question_answer(const struct question *question, struct arena *arena,
                                    const struct list *list, enum ties ties, struct answer *answer);
