#include "feed/recovery.h"

#include "feed/chores.h"
#include "feed/graph/erasure.h"
#include "feed/graph/relations.h"
#include "feed/news/bulletin.h"

static const struct error *take_step(void *context, struct arena *arena, struct job *job, size_t) {
    struct feed feed = *(struct feed *)context;
    feed.redis = feed.background_redis;
    struct edge edge;
    if (edge_decode(job->id, &edge)) {
        return relations_finish(&feed, arena, &edge);
    }
    struct news news;
    if (!news_decode(job->id, &news)) {
        return error_new(arena, REASON_DAMAGED_DATA, "a job is damaged");
    }
    return news.kind == NEWS_ERASED ? erasure_step(&feed, arena, job)
                                    : bulletin_announce(feed.redis, arena, &news, 1);
}

struct job_runner *recovery_start(struct arena *arena, struct feed *feed) {
    struct job_kind *kind = arena_copy(arena, &chore_job, sizeof chore_job);
    kind->step = take_step;
    return job_runner_start(arena, feed->background_redis, kind, feed);
}
