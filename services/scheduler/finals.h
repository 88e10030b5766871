/* Making and keeping finals. Each is a base without deltas, and a seal in its manifest.
 *
 *     note "closing" -> close the scores -> finalize a rollup's sources -> scan -> publish -> list
 *
 * Every step can be repeated, and the mark stays on the agenda until the last, so any scheduler
 * resumes it. Amending and erasing write the base anew from the one before. */
#pragma once

#include "scheduler/edition.h"
#include "scheduler/orders.h"

/* These update `situation->published`. */

const struct error *final_make(struct edition *edition, struct arena *arena,
                               struct situation *situation);

/* Builds a damaged one again from the scores, if they still give the sealed checksum. */
const struct error *final_repair(struct edition *edition, struct arena *arena,
                                 struct situation *situation, const Seal *seal);

/* When the erasures that are waiting are to be done, or NEVER_MS. */
int64_t final_scrub_ms(const struct published *published);
const struct error *final_scrub(struct edition *edition, struct arena *arena,
                                struct situation *situation);

const struct error *final_amend(struct edition *edition, struct arena *arena,
                                struct situation *situation, struct bytes_list members,
                                const char *reason);
