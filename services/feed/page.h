/* The feed rule: one page of the posts by a reader and by those the reader follows. */
#pragma once

#include "feed/posts.h"

struct page {
    struct post *posts;
    size_t count;
    bool more;
};

/* The newest `size` posts that are older than `before`. */
const struct error *page_read(struct feed *feed, struct arena *arena, struct bytes user_id,
                              struct ref before, size_t size, struct page *page);
