/* Putting a new base in place of a snapshot, with no refresh meanwhile. */
#pragma once

#include "scheduler/edition.h"
#include "scheduler/ledger.h"
#include "scheduler/orders.h"

struct rebuild {
    struct edition *edition;
    struct arena *arena;
    struct published *current;
    int64_t began_ms;

    /* For the caller to build, and to finish. It is the next version, as of the beginning. */
    struct draft draft;
    struct publication next;
};

/* Stops any fold, and waits for a lane, which it holds as long as `arena`. */
const struct error *rebuild_begin(struct rebuild *rebuild, struct edition *edition,
                                  struct arena *arena, struct published *current, size_t members);

/* Publishes it, or after an error gives it up. */
const struct error *rebuild_end(struct rebuild *rebuild, const struct error *error);

void rebuild_report_damage(const struct edition *edition, struct arena *arena);
