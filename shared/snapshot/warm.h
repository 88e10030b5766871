/* Fetching a new base's blocks before calls need them. */
#pragma once

#include "snapshot/cache.h"

/* Fetches in the background the parts of `blocks` that are cached of `like`, the base that it
 * replaces. It goes slowly enough not to delay calls, and stops if `blocks` is given up. */
void warm_start(struct cache *cache, struct blocks *blocks, const struct blocks *like);

/* How long to give replicas for that. */
int64_t warm_duration_ms(const Base *base);
