/* Finds out which primary has which slots, from a Sentinel or a Cluster node. It has a connection
 * of its own, so it never queues behind commands. Private to this directory. */
#pragma once

#include "redis/target.h"

/* Anything but a Cluster has the one slot 0. */
struct slot_range {
    size_t first;
    size_t last;
    const char *address;
};

struct slot_map {
    struct slot_range *ranges;
    size_t count;
};

struct scout;

/* It is closed with `arena`. */
struct scout *scout_new(struct arena *arena, const struct target *target);

/* Asks whoever answered last, or with `elsewhere` the next, and then the others. The error is like
 * link_open's. */
const struct error *scout_look(struct scout *scout, struct arena *arena, bool elsewhere,
                               struct slot_map *map);
