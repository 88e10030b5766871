/* The feed rule: which posts a reader sees, and where they come from. */
#pragma once

#include "feed/feed.h"
#include "feed/inbox/inbox.h"

struct viewer {
    struct feed *feed;
    struct arena *arena;
    struct inbox inbox;
    struct author_set pull_authors;
    struct ref horizon; /* It sees every post up to here. */
};

const struct error *viewer_open(struct feed *feed, struct arena *arena, struct bytes user_id,
                                struct viewer *viewer);

/* One who sees only this author's posts. */
const struct error *viewer_open_author(struct feed *feed, struct arena *arena, struct bytes user_id,
                                       struct viewer *viewer);

/* Fills a selection that is empty. Some of its references may be to deleted posts. */
const struct error *viewer_select(const struct viewer *viewer, struct selection *selection);
