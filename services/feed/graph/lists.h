/* Reading the graph. */
#pragma once

#include "feed/feed.h"
#include "feed/graph/edge.h"

struct user_counts {
    int64_t followers;
    int64_t following;
    int64_t posts;
};

const struct error *lists_count(struct feed *feed, struct arena *arena, struct bytes user_id,
                                struct user_counts *counts);

struct user_page {
    size_t size;
    struct bytes cursor; /* Empty before the first page, and after the last. */
    char **ids;
    size_t count;
};

/* Whom the user follows, mutes or blocks, in order of id. */
const struct error *lists_targets(struct feed *feed, struct arena *arena, enum relation relation,
                                  struct bytes user_id, struct user_page *page);

/* The latest first. */
const struct error *lists_followers(struct feed *feed, struct arena *arena, struct bytes user_id,
                                    struct user_page *page);

const struct error *lists_authors(struct feed *feed, struct arena *arena, struct user_page *page);
