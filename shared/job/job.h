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
 */
#pragma once

#include "redis/redis.h"

struct job {
    size_t shard;
    struct bytes id;
    uint64_t cursor; /* 0 before the first step. A step that leaves it 0 was the last. */
    bool is_repeat;  /* The step may have been begun before, and cut short. */
};

struct job_kind {
    const char *name;

    /* A job is recorded in the slot of the data that it is about. */
    size_t shards;
    struct bytes (*shard_tag)(struct arena *arena, size_t shard);

    const struct error *(*step)(void *context, struct arena *arena, struct job *job);
};

struct job_keys {
    struct bytes jobs;
    struct bytes leases;
};

struct job_keys job_keys(struct arena *arena, const struct job_kind *kind, size_t shard);

struct job_runner;

/* Works in the background until `arena` is freed. Jobs take turns, a step each. */
struct job_runner *job_runner_start(struct arena *arena, struct redis *redis,
                                    const struct job_kind *kind, void *context);

/* Begins on a job that this replica has just recorded. */
void job_runner_add(struct job_runner *runner, struct job job);

struct job_backlog {
    int64_t count;
    int64_t oldest_age_ms;
};

/* Across all replicas. */
const struct error *job_backlog(struct redis *redis, struct arena *arena,
                                const struct job_kind *kind, struct job_backlog *backlog);
