/* What a rollup and its sources must agree on, for it to be exact. */
#pragma once

#include "ranking/boards/boards.h"

/* `sources` has one for each of the rollup's: null where it has been deleted. */
const struct error *rules_check_rollup(struct boards *boards, struct arena *arena,
                                       struct board *rollup, struct board *const *sources);

/* `changed` is the source as it would be, or null if it would be deleted. */
const struct error *rules_check_source(struct boards *boards, struct arena *arena,
                                       struct board *rollup, const struct board *source,
                                       struct board *changed);

/* The start of a new rollup's first period that draws on none that has expired. */
const struct error *rules_first_whole(struct arena *arena, struct board *rollup,
                                      struct board *const *sources, int64_t *start_ms);
