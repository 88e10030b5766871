/* Edits as they are stored. A delta applies to the list that the one before it gave.
 *
 *     name:8  table (removed positions)  table (added positions)
 *     table (a class's two keys, the classes gained so far)  bucket (added rows)  checksum:8
 *
 * The name is a hash of the rest as it was published. It stays when erased ids are blanked.
 */
#pragma once

#include "rank/edits.h"
#include "snapshot/bucket.h"

struct bytes delta_encode(struct arena *arena, const struct edits *edits);

/* The rows go in `row_arena`, and the rest in `arena`. */
bool delta_decode(struct bytes encoded, struct arena *arena, struct arena *row_arena,
                  struct edits *edits);

/* Whether it has its checksum. The rest is only for those that do. */
bool delta_is_sound(struct bytes encoded);

struct bytes delta_name(struct bytes encoded);

bool delta_open_rows(struct bytes encoded, struct bucket *rows);

/* Of the same size. `rows` are its own, with some made blank. */
struct bytes delta_with_rows(struct arena *arena, struct bytes encoded, const struct row *rows);
