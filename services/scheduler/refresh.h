/* Bringing an edition's snapshot up to date: by deltas if it can, and otherwise by a full build. */
#pragma once

#include "scheduler/edition.h"
#include "scheduler/orders.h"

/* When the next refresh on the board's cadence is due, which may be in the past. */
int64_t refresh_due_ms(const struct edition *edition, const struct situation *situation);

/* Whether one is due whatever the cadence says. */
bool refresh_is_ordered(const struct edition *edition, const struct situation *situation);

/* Updates `situation->published`. `done` is false if it has to wait for the fold to end. */
const struct error *refresh(struct edition *edition, struct arena *arena,
                            struct situation *situation, bool *done);
