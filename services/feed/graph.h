/* Who follows whom. */
#pragma once

#include "feed/feed.h"

struct edge {
    struct bytes user_id;
    struct bytes target_id;
    const struct error *error; /* An edge that has one at the start is skipped. */
};

/* Follows, or unfollows, each edge. Each succeeds or fails alone. */
void graph_change(struct feed *feed, struct arena *arena, bool follow, struct edge *edges,
                  size_t count);

/* Finishes a change whose call died halfway. */
extern const struct job_kind mirror_job;

struct user_counts {
    int64_t followers;
    int64_t following;
    int64_t posts;
};

const struct error *graph_count(struct feed *feed, struct arena *arena, struct bytes user_id,
                                struct user_counts *counts);
