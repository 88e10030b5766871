/* Bringing a board's snapshot up to date: by deltas if it can, and otherwise by a full build. */
#pragma once

#include "scheduler/board.h"
#include "scheduler/orders.h"

/* A board's state in Redis. */
struct situation {
    struct published published;
    struct orders orders;
};

const struct error *situation_read(const struct board *board, struct arena *arena,
                                   struct situation *situation);

/* When the next refresh on the board's cadence is due, which may be in the past. */
int64_t refresh_due_ms(const struct board *board, const struct situation *situation);

bool refresh_is_ordered(const struct situation *situation);

/* Updates `situation->published`. `done` is false if it has to wait for the fold to end. */
const struct error *refresh(struct board *board, struct arena *arena, struct situation *situation,
                            bool *done);
