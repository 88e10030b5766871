/* Some positions of a list, marked. A mark's gap is how many unmarked positions come before it.
 *
 *     position   0 1 2 3 4 5
 *                . x x . x .
 *     gap          1 1   2
 */
#pragma once

#include "base/arena.h"

#include <stdint.h>

struct positions {
    uint32_t *at; /* Ascending. */
    size_t count;

    /* Where searches begin: how many marks have a position, or a gap, below each multiple of
     * 2^shift. They spare a large set most of a search's cache misses. */
    const uint32_t *position_guide;
    const uint32_t *gap_guide;
    size_t guide_cells;
    unsigned shift;
};

/* Optional, once `at` is filled. */
void positions_add_guides(struct positions *positions, struct arena *arena);

static inline size_t positions_gap(const struct positions *positions, size_t mark) {
    return positions->at[mark] - mark;
}

/* How many marks come before this position. */
size_t positions_before(const struct positions *positions, size_t position);

/* How many marks have a smaller gap. */
size_t positions_before_gap(const struct positions *positions, size_t gap);

/* The position of the unmarked one that has `index` unmarked ones before it. */
static inline size_t positions_unmarked(const struct positions *positions, size_t index) {
    return index + positions_before_gap(positions, index + 1);
}
