/* Pages of posts, going back in time or coming forward. */
#pragma once

#include "feed/posts/posts.h"
#include "feed/reading/progress.h"
#include "feed/reading/viewer.h"

struct page {
    size_t size;
    struct post *posts;
    size_t count;
    bool more;
};

/* The newest posts that are older than `before`. Unless `progress` is null, this is the first page,
 * and it is set to where polls go on from this page and those after it. */
const struct error *page_read(const struct viewer *viewer, struct ref before, struct page *page,
                              struct progress *progress);

/* The oldest posts that have not been given. Moves `progress` past them. */
const struct error *page_poll(const struct viewer *viewer, struct progress *progress,
                              struct page *page);

/* As if all that the reader can see had been given. */
const struct error *page_progress_now(const struct viewer *viewer, struct progress *progress);
