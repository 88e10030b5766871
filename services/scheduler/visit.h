/* One look at a board, which does whatever is due: a refresh, a fold, a sweep. */
#pragma once

#include "scheduler/board.h"

#define NEVER INT64_MAX

struct outlook {
    bool failed;
    bool outage;     /* The failure was in reaching Redis or ranking. */
    bool active;     /* It is still on the agenda, so a renewal of its mark is no news. */
    int64_t next_ms; /* When to come again unasked, or NEVER. */
};

struct outlook visit(struct board *board);
