/* Where a reader gets a base's blocks. */
#pragma once

#include "base/error.h"
#include "snapshot/format.h"

/* Gets the block for `numbers[index]`, good only during the call. Returns false if it is not what
 * it should be. */
typedef bool block_visitor(void *context, size_t index, struct bytes block);

struct blocks {
    Base base;
    bool damaged; /* Set whenever a block turns out missing or wrong. */

    /* Calls `visitor` for each of the numbers, in order. It may wait between calls. */
    const struct error *(*visit)(struct blocks *blocks, struct arena *arena, const size_t *numbers,
                                 size_t count, block_visitor *visitor, void *context);
};

static inline const struct error *snapshot_unreadable(struct arena *arena) {
    return error_new(arena, REASON_SNAPSHOT_UNREADABLE,
                     "part of the board's snapshot is missing or damaged, and is being rebuilt");
}
