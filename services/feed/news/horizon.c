#include "feed/news/horizon.h"

#include "base/metrics.h"
#include "loop/group.h"

enum {
    CHECK_EVERY_MS = 1000,
    /* After a failover, a shard's clock may be this much behind what it was. */
    CLOCK_SKEW_US = 1'000'000,
};

struct horizon {
    struct redis *redis;
    const struct job_kind *deliveries;
    struct group checker;
    int64_t us; /* 0 until it is known. */
    uint64_t era;
    struct latch wanted;
    struct latch checked;
};

/* An answer that spans a failover may be partly the old primary's, so it is asked again. */
static void check(struct horizon *horizon, struct arena *arena) {
    struct job_backlog backlog;
    uint64_t era = 0;
    do {
        era = redis_era(horizon->redis);
        if (job_backlog(horizon->redis, arena, horizon->deliveries, &backlog)) {
            return;
        }
    } while (era != redis_era(horizon->redis));
    horizon->us = backlog.done_before_us - CLOCK_SKEW_US;
    horizon->era = era;
    metric_set(METRIC_PENDING_POSTS, (double)backlog.count);
    metric_set(METRIC_DELIVERY_LAG, (double)backlog.oldest_age_ms / 1000);
}

static void keep_checking(void *context) {
    struct horizon *horizon = context;
    do {
        struct arena *arena = arena_new();
        check(horizon, arena);
        latch_pulse(&horizon->checked);
        arena_free(arena);
    } while (!latch_wait_for(&horizon->wanted, CHECK_EVERY_MS));
}

static void stop(void *horizon) {
    group_stop(&((struct horizon *)horizon)->checker);
}

struct horizon *horizon_follow(struct arena *arena, struct redis *redis,
                               const struct job_kind *deliveries) {
    struct horizon *horizon = ARENA_NEW(arena, struct horizon, 1);
    horizon->redis = redis;
    horizon->deliveries = deliveries;
    group_spawn(&horizon->checker, keep_checking, horizon);
    arena_defer(arena, stop, horizon);
    return horizon;
}

static bool is_known(const struct horizon *horizon) {
    return horizon->us != 0 && horizon->era == redis_era(horizon->redis);
}

const struct error *horizon_get(struct horizon *horizon, struct arena *arena, struct ref *ref) {
    const struct error *error = nullptr;
    if (!is_known(horizon)) {
        latch_pulse(&horizon->wanted);
        error = latch_wait(&horizon->checked);
    }
    *ref = (struct ref){(uint64_t)horizon->us * STAMPS_PER_US, 0};
    return error || is_known(horizon) ? error
                                      : error_new(arena, REASON_STORAGE_UNAVAILABLE,
                                                  "Redis is unavailable: it is not answering");
}
