/* Background work that survives crashes.
 *
 * The script that makes a job necessary also records it (job.lua), so neither exists without the
 * other. Its creator holds it under a lease and works in bounded steps, saving a cursor after
 * each. When a lease runs out, any replica takes the job over from that cursor, and the old
 * holder stops at its next checkpoint. A step may therefore run twice, and must be harmless to
 * repeat.
 *
 *     TAG NAME           sorted set: job id, by creation time
 *     TAG NAME:leases    hash: job id -> lease end:8  cursor:8  holder:8     absent at first
 *     TAG NAME:done      sorted set: job id, by the time that it finished
 *
 * On a Cluster one node can fail over and lose what a job wrote to it, while the job's own node
 * knows it as finished. So a kind of job may be remembered for a while, and done again then.
 */
#pragma once

#include "redis/redis.h"

struct job {
    size_t shard;
    struct bytes id;
    uint64_t cursor; /* 0 before the first step. A step that leaves it 0 was the last. */
    bool is_repeat;  /* The step may have been begun before, and cut short. */
    size_t weight;   /* What a step costs, against the kind's `usual_weight`. 0: that. */
};

struct job_kind {
    const char *name;

    /* A job is recorded in the slot of the data that it is about. */
    size_t shards;
    struct bytes (*shard_tag)(struct arena *arena, size_t shard);

    /* Takes a step of each job. If it fails, all of them are tried again. */
    const struct error *(*step)(void *context, struct arena *arena, struct job *jobs, size_t count);

    size_t steps_at_once;
    /* The jobs that are waiting go into one step until they weigh this much. 0: one at a time. */
    size_t step_weight;
    size_t usual_weight;
    bool redone_after_failover;
};

struct job_keys {
    struct bytes jobs;
    struct bytes leases;
    struct bytes done;
};

struct job_keys job_keys(struct arena *arena, const struct job_kind *kind, size_t shard);

/* For a job that its creator has done without a runner. */
struct redis_command *job_finish(struct redis *redis, struct arena *arena,
                                 const struct job_kind *kind, struct job job);

/* Records again those that are remembered as done, and restarts those that are under way. */
const struct error *job_redo(struct redis *redis, struct arena *arena, const struct job_kind *kind);

/* Times are by the clock of each shard's node. */
struct job_backlog {
    int64_t count;
    int64_t oldest_age_ms;
    int64_t done_before_us; /* Every job that was recorded before this is finished. */
};

/* Across all replicas. */
const struct error *job_backlog(struct redis *redis, struct arena *arena,
                                const struct job_kind *kind, struct job_backlog *backlog);
