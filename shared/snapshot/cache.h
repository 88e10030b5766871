/* A replica's copies of blocks, fetched from Redis when first needed and kept under a budget. */
#pragma once

#include "redis/redis.h"
#include "snapshot/blocks.h"

struct cache;

/* Every base must have been released before `arena` is freed. */
struct cache *cache_new(struct arena *arena, struct redis *redis, size_t budget_bytes);

/* The blocks of a base, with one reference. Releasing the last frees what was cached. */
struct blocks *cache_open(struct cache *cache, const Base *base);
struct blocks *cache_retain(struct blocks *blocks);
void cache_release(void *blocks);
