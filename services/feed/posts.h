/* Storing posts, and fetching them by reference. */
#pragma once

#include "feed/feed.h"
#include "feed/ref.h"

struct post {
    struct ref ref;
    struct bytes author_id; /* Followed by a NUL. */
    struct bytes body;
};

/* Given the author and the body, fills in the reference. A repeated `request_id` gives the first
 * post instead. `pulled` tells how it is delivered. */
const struct error *posts_publish(struct feed *feed, struct arena *arena, struct bytes request_id,
                                  struct post *post, bool *pulled);

/* Appends those that exist to the `found` in `posts`, which must have room for all. */
const struct error *posts_fetch(struct feed *feed, struct arena *arena, const struct ref *refs,
                                size_t count, struct post *posts, size_t *found);
