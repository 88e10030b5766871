/* What a feed replica holds. It is the context of every call and job. */
#pragma once

#include "job/runner.h"
#include "rpc/client.h"

struct feed {
    struct redis *redis;
    struct redis *background_redis; /* So that calls do not queue behind deliveries. */
    struct rpc_client *ranking;
    struct copies *copies;
    struct watchers *watchers;
    struct bulletin *bulletin;
    struct horizon *horizon;
    struct job_runner *deliveries;
    struct job_runner *chores;

    int64_t fanout_threshold;
    int64_t inbox_size;
    int64_t inactive_after_ms;
};
