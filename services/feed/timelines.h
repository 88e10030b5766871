/* Pulling posts from their authors' own lists, which are the truth. */
#pragma once

#include "feed/ref.h"
#include "redis/redis.h"

/* Offers the selection all of these authors' posts that it could want. Set `popular` if other
 * readers are likely to ask for the same at the same time. */
const struct error *timelines_pull(struct redis *redis, struct arena *arena,
                                   struct author_set authors, bool popular,
                                   struct selection *selection);
