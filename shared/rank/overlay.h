/* An overlay is a list seen through edits. It is a list too, so overlays stack: a snapshot is its
 * deltas over its base, and a reply is the named members' live rows over the snapshot. */
#pragma once

#include "rank/edits.h"
#include "rank/list.h"

/* The edits must be indexed. They and `under` must last as long as `arena`. */
const struct list *overlay_open(struct arena *arena, const struct list *under,
                                const struct edits *edits);
