/* Taking erased ids out of a final, where it lies. It costs two blocks for each, whatever the size
 * of the board.
 *
 *     find the row in the index -> blank it in its bucket -> drop it from the index -> publish
 *
 * A block is replaced whole, and only if nobody else has since it was read. Replicas hide the ids
 * until the new manifest tells them to drop the blocks that they have. */
#pragma once

#include "scheduler/edition.h"

/* When the erasures that are waiting are to be done, or NEVER_MS. */
int64_t blanking_due_ms(const struct published *published);

/* Updates `published`. Those in sound blocks are done even if others are SNAPSHOT_UNREADABLE. */
const struct error *blanking_run(struct edition *edition, struct arena *arena,
                                 struct published *published);
