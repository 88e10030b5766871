/* Making and ending edges. Each succeeds or fails alone, and one that has an error is skipped. */
#pragma once

#include "feed/feed.h"
#include "feed/graph/edge.h"

void relations_make(struct feed *feed, struct arena *arena, struct edge *edges, size_t count);

/* An edge with a seat is ended only if it is still that one. */
void relations_end(struct feed *feed, struct arena *arena, struct edge *edges, size_t count);

/* Does a chore: the rest of either, for a call that died halfway. */
const struct error *relations_finish(struct feed *feed, struct arena *arena, struct edge *edge);

/* Of those that are open. */
const struct error *relations_drop_chores(struct redis *redis, struct arena *arena,
                                          const struct edge *edges, size_t count);
