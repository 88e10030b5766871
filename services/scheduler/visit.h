/* One look at an edition, which does whatever is due: a refresh, a fold, a final, a purge. */
#pragma once

#include "base/clock.h"
#include "scheduler/edition.h"

struct outlook {
    bool failed;
    bool outage;      /* The failure was in reaching Redis or ranking. */
    bool active;      /* It is still on the agenda, so a renewal of its mark is no news. */
    int64_t fresh_ms; /* If it is refreshed on a cadence, when it last lacked no write. Or 0. */
    int64_t next_ms;  /* When to come again unasked, or NEVER_MS. */
};

struct outlook visit(struct edition *edition);
