#include "rank/positions.h"

#include <glib.h>

enum { MARKS_PER_CELL = 16 };

/* A `slope` of 0 gives the mark's position, and 1 its gap. */
static size_t value_of(const struct positions *positions, size_t slope, size_t mark) {
    return positions->at[mark] - slope * mark;
}

static const uint32_t *make_guide(const struct positions *positions, struct arena *arena,
                                  size_t slope) {
    uint32_t *guide = ARENA_NEW(arena, uint32_t, positions->guide_cells + 1);
    for (size_t mark = 0; mark < positions->count; mark++) {
        guide[(value_of(positions, slope, mark) >> positions->shift) + 1] = (uint32_t)mark + 1;
    }
    for (size_t cell = 1; cell <= positions->guide_cells; cell++) {
        guide[cell] = MAX(guide[cell], guide[cell - 1]);
    }
    return guide;
}

void positions_add_guides(struct positions *positions, struct arena *arena) {
    if (positions->count < MARKS_PER_CELL) {
        return;
    }
    size_t last = positions->at[positions->count - 1];
    positions->shift = g_bit_storage(last / (positions->count / MARKS_PER_CELL)) - 1;
    positions->guide_cells = (last >> positions->shift) + 1;
    positions->position_guide = make_guide(positions, arena, 0);
    positions->gap_guide = make_guide(positions, arena, 1);
}

static size_t count_below(const struct positions *positions, const uint32_t *guide, size_t slope,
                          size_t value) {
    size_t low = 0;
    size_t high = positions->count;
    if (guide) {
        size_t cell = MIN(value >> positions->shift, positions->guide_cells - 1);
        low = guide[cell];
        high = guide[cell + 1];
        __builtin_prefetch(&positions->at[low]);
        __builtin_prefetch(&positions->at[high]);
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (value_of(positions, slope, middle) < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

size_t positions_before(const struct positions *positions, size_t position) {
    return count_below(positions, positions->position_guide, 0, position);
}

size_t positions_before_gap(const struct positions *positions, size_t gap) {
    return count_below(positions, positions->gap_guide, 1, gap);
}
