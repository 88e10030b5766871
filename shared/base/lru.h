/* A table that drops the entries which have gone unused the longest. */
#pragma once

#include "base/bytes.h"

struct lru;

struct lru_limits {
    size_t most_entries;
    int64_t idle_ms;
};

/* Releases what is left when `arena` is freed. */
struct lru *lru_new(struct arena *arena, struct lru_limits limits, void (*release)(void *value));

/* Null if there is none. */
void *lru_get(struct lru *lru, struct bytes key);

/* Copies the key, and releases the value that it had. */
void lru_put(struct lru *lru, struct bytes key, void *value);
