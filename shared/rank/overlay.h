/* An overlay is a list with some rows taken out and some put in. It is a list too, so overlays
 * stack. The screen rule is an overlay of the named members' live rows on a snapshot. */
#pragma once

#include "rank/list.h"

/* A member's row as it is now. */
struct live_row {
    struct row row; /* Without a score, only its member is set. */
    bool exists;
    int64_t position; /* Set by overlay_splice: in the result, or UNRANKED. */
};

/* Gives `under` with these members' rows replaced by their live ones. No member may come twice.
 * The result lives in `arena`, and refers to `under` and to the members' ids. */
const struct error *overlay_splice(struct arena *arena, const struct list *under,
                                   struct live_row *live, size_t count, const struct list **result);
