/* Edits as they are stored. A delta applies to the list that the one before it gave.
 *
 *     table (removed positions)  table (added positions)
 *     table (a class's two keys, the classes gained so far)  bucket (added rows)
 */
#pragma once

#include "rank/edits.h"

struct bytes delta_encode(struct arena *arena, const struct edits *edits);

/* The rows go in `row_arena`, and the rest in `arena`. */
bool delta_decode(struct bytes encoded, struct arena *arena, struct arena *row_arena,
                  struct edits *edits);
