/* Author numbers: short names for users, so that a reference to a post is small. They are random,
 * so none comes back after a restore, or when an erased id is used again. */
#pragma once

#include "feed/keys.h"
#include "redis/redis.h"

/* No user has this number. */
enum { NO_AUTHOR = 0 };

struct author {
    struct bytes id;
    uint64_t number;
};

/* A number that the user could have. */
uint64_t author_invent(struct bytes id);

/* Given each id, fills in its number. With `enrol`, those that have none get one. */
const struct error *authors_resolve(struct redis *redis, struct arena *arena,
                                    struct author *authors, size_t count, bool enrol);

/* Author numbers in rising order. */
struct author_set {
    uint64_t *numbers;
    size_t count;
};

void author_set_sort(struct author_set set);

/* Returns `set.count` if the author is not in it. */
size_t author_set_find(struct author_set set, uint64_t author);

static inline bool author_set_has(struct author_set set, uint64_t author) {
    return author_set_find(set, author) < set.count;
}

struct author_set author_set_without(struct arena *arena, struct author_set set,
                                     struct author_set removed);
