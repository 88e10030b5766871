/* Taking erased ids out of a stored snapshot, where they lie. In a base it costs two blocks for
 * each, whatever the size of the board.
 *
 *     find the row in the index -> blank it in its bucket -> drop it from the index
 *
 * A block or a delta is replaced whole, and only if nobody else has since it was read. */
#pragma once

#include "snapshot/mirror.h"

/* Does the erasures that wait for a final, and updates `published`. Replicas hide the ids until
 * that new manifest tells them which buckets to drop. Those in sound blocks are done even if others
 * are SNAPSHOT_UNREADABLE. */
const struct error *blanking_run(struct mirror *mirror, struct arena *arena,
                                 struct published *published);

/* Blanks the rows that some members once had in the mirror's snapshot, and no reader sees.
 * `erasures` is like a final's `erasing` (snapshot/requests.h). */
const struct error *blanking_scrub(const struct mirror *mirror, struct arena *arena,
                                   struct bytes erasures);
