/* Posts that this replica has read lately. A post never changes, and its reference is never used
 * again, so a copy cannot be wrong; whether a reader should see it is decided before it is looked
 * up. The oldest copies make room for new ones. */
#pragma once

#include "feed/posts.h"

struct post_cache;

/* Freed with `arena`. */
struct post_cache *post_cache_new(struct arena *arena, size_t budget_bytes);

/* Given the reference, fills in the rest with copies in `arena`. */
bool post_cache_get(const struct post_cache *cache, struct arena *arena, struct post *post);

void post_cache_add(struct post_cache *cache, const struct post *post);
