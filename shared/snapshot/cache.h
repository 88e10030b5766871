/* A replica's copies of blocks, fetched from Redis when first needed and kept under a budget. */
#pragma once

#include "loop/group.h"
#include "redis/redis.h"
#include "snapshot/blocks.h"
#include "snapshot/budget.h"

struct cache {
    struct redis *redis;
    struct budget budget;
    struct group warmers;
};

/* Every base must have been released before `arena` is freed. */
struct cache *cache_new(struct arena *arena, struct redis *redis, size_t budget_bytes);

/* The blocks of a base, with one reference. Releasing the last frees what was cached. */
struct blocks *cache_open(struct cache *cache, const Base *base);
struct blocks *cache_retain(struct blocks *blocks);
void cache_release(void *blocks);

/* Moves what is cached to a later revision of the same base, which has nothing yet. */
void cache_hand_over(struct blocks *from, struct blocks *to, GHashTable *changed_numbers);

size_t cache_references(const struct blocks *blocks);
bool cache_holds(const struct blocks *blocks, size_t number);
