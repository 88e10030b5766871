/* Making and keeping finals. Each is a base without deltas, and a seal in its manifest.
 *
 *     note "closing" -> close the scores -> finalize a rollup's sources -> scan -> publish -> list
 *
 * Every step can be repeated, and the mark stays on the agenda until the last, so any scheduler
 * resumes it. An amendment moves every later rank, so it writes the base anew. */
#pragma once

#include "scheduler/edition.h"
#include "scheduler/orders.h"

/* These update `situation->published`. */

const struct error *final_make(struct edition *edition, struct arena *arena,
                               struct situation *situation);

/* Gives up the closing of a rollup that has been extended, if it has. */
const struct error *final_abandon(struct edition *edition, struct arena *arena,
                                  const struct situation *situation);

/* Builds a damaged one again from the scores, if they still give the sealed checksum. */
const struct error *final_repair(struct edition *edition, struct arena *arena,
                                 struct situation *situation, const Seal *seal);

const struct error *final_amend(struct edition *edition, struct arena *arena,
                                struct situation *situation, struct bytes_list members,
                                const char *reason);
