/* Pulling posts from their authors' own lists, which are the truth. */
#pragma once

#include "feed/authors.h"
#include "feed/feed.h"
#include "feed/selection.h"

enum pull_demand {
    PULL_ALL_STORED,
    PULL_ALL_HEARD_OF, /* Those that are pending may be left out, so the replica's copies will do.
                        */
};

/* Offers the selection all of these authors' posts that it could want. */
const struct error *timelines_pull(struct feed *feed, struct arena *arena,
                                   struct author_set authors, enum pull_demand demand,
                                   struct selection *selection);
