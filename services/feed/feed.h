/* What a feed replica holds. It is the context of every call and job. */
#pragma once

#include "job/job.h"
#include "redis/redis.h"
#include "rpc/client.h"

struct feed {
    struct redis *redis;
    struct redis *background_redis; /* So that calls do not queue behind deliveries. */
    struct rpc_client *ranking;
    struct registry *registry;
    struct post_cache *post_cache;
    struct job_runner *deliveries;

    int64_t fanout_threshold;
    int64_t inbox_size;
    int64_t inactive_after_ms;
};
