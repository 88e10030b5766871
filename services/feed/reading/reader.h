/* The feed rule: which posts a reader sees, and where they come from. */
#pragma once

#include "feed/feed.h"
#include "feed/inbox/inbox.h"

struct reader {
    struct feed *feed;
    struct arena *arena;
    struct inbox inbox;
    struct author_set pull_authors;
    struct ref horizon; /* It sees every post up to here. */
};

const struct error *reader_open(struct feed *feed, struct arena *arena, struct bytes user_id,
                                struct reader *reader);

/* One who sees only this author's posts. */
const struct error *reader_open_author(struct feed *feed, struct arena *arena, struct bytes user_id,
                                       struct reader *reader);

/* Fills a selection that is empty. Some of its references may be to deleted posts. */
const struct error *reader_select(const struct reader *reader, struct selection *selection);
