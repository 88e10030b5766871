/* The recipe's feed: a sorted set of post ids for each inbox and each author, and a string for each
 * post. Users are numbered from the most followed, and it is told how many of them are pull
 * authors, so it never has to find out. */
#pragma once

#include "loop/group.h"
#include "recipe/recipe.h"

#include "rankfeed/v1/feed.pb-c.h"

#include <stdlib.h>

struct feed {
    int64_t pull_authors;
    bool lists; /* Deliver to lists, which are cheaper to write. Nothing reads them. */

    struct redis *redis;
    struct redis *background_redis;
    int64_t last_id;
    GQueue deliveries;
    int64_t pending;
    struct group workers;
};

static inline bool is_pull_author(const struct feed *feed, const char *id) {
    return g_str_has_prefix(id, "player:") &&
           strtoll(id + strlen("player:"), nullptr, 10) < feed->pull_authors;
}

const struct error *recipe_add_feed(const struct service *service, struct feed *feed);

/* feed_reads.c */
rpc_handler get_feed, list_user_posts;
