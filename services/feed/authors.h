/* Author numbers: short names for users, so that a reference to a post is small. A number comes
 * from the id's hash rather than a counter, so it is the same after a restore. */
#pragma once

#include "redis/redis.h"

struct author {
    struct bytes id;
    uint64_t number;
    bool known;
};

/* Given each id, fills in the rest. With `enrol`, those not yet known get a number. */
const struct error *authors_resolve(struct redis *redis, struct arena *arena,
                                    struct author *authors, size_t count, bool enrol);
