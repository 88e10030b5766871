/* Limits how many bases are built at once, which bounds memory. Each size of board has lanes of
 * its own, so a small one never waits for a huge one. */
#pragma once

#include "loop/fiber.h"

enum { LANE_CLASSES = 3 };

/* Zeroed, they are free. */
struct lanes {
    struct lane_class {
        size_t busy;
        struct latch freed;
    } classes[LANE_CLASSES];
};

/* Holds a lane as long as `arena`. */
const struct error *lanes_enter(struct lanes *lanes, struct arena *arena, size_t members);
