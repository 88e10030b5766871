#include "job/job.h"

#include "backlog.lua.h"

struct job_keys job_keys(struct arena *arena, const struct job_kind *kind, size_t shard) {
    struct bytes jobs =
        bytes_join(arena, BYTES_LIST(kind->shard_tag(arena, shard), bytes_of(kind->name)));
    return (struct job_keys){jobs, bytes_join(arena, BYTES_LIST(jobs, BYTES(":leases")))};
}

/* In this order, nobody renews the lease afterwards. */
struct redis_command *job_finish(struct redis *redis, struct arena *arena,
                                 const struct job_kind *kind, struct job job) {
    struct job_keys keys = job_keys(arena, kind, job.shard);
    redis_write(redis, arena, "ZREM", keys.jobs, BYTES_LIST(job.id));
    return redis_write(redis, arena, "HDEL", keys.leases, BYTES_LIST(job.id));
}

const struct error *job_backlog(struct redis *redis, struct arena *arena,
                                const struct job_kind *kind, struct job_backlog *backlog) {
    struct redis_command **asked = ARENA_NEW(arena, struct redis_command *, kind->shards);
    for (size_t shard = 0; shard < kind->shards; shard++) {
        asked[shard] = redis_eval(redis, arena, &backlog_lua,
                                  BYTES_LIST(job_keys(arena, kind, shard).jobs), BYTES_NONE);
    }
    *backlog = (struct job_backlog){.done_before_us = INT64_MAX};
    const struct error *error = NULL;
    for (size_t shard = 0; !error && shard < kind->shards; shard++) {
        const struct reply *reply = NULL;
        error = redis_wait(asked[shard], &reply);
        int64_t oldest_us = reply_at(reply, 2)->integer;
        int64_t age_us = reply_at(reply, 1)->integer - oldest_us;
        backlog->count += reply_at(reply, 0)->integer;
        backlog->oldest_age_ms = MAX(backlog->oldest_age_ms, (age_us + 999) / 1000);
        backlog->done_before_us = MIN(backlog->done_before_us, oldest_us);
    }
    return error;
}
