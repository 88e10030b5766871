/* Storing new posts. */
#pragma once

#include "feed/posts/posts.h"

struct draft {
    struct post post; /* Given its author and its body. */
    struct bytes request_id;
    int64_t import_ms; /* 0: it is published now. */

    const struct error *error; /* A draft that has one at the start is skipped. */
    bool pulled;
    bool repeated; /* Then the reference is that of the first post. */
};

/* Each succeeds or fails alone, and one author's are stored in order. */
void publish_all(struct feed *feed, struct arena *arena, struct draft *drafts, size_t count);
