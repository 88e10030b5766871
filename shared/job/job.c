#include "job/job.h"

#include "backlog.lua.h"
#include "finish.lua.h"
#include "redo.lua.h"

struct job_keys job_keys(struct arena *arena, const struct job_kind *kind, size_t shard) {
    struct bytes jobs =
        bytes_join(arena, BYTES_LIST(kind->shard_tag(arena, shard), bytes_of(kind->name)));
    return (struct job_keys){jobs, bytes_join(arena, BYTES_LIST(jobs, BYTES(":leases"))),
                             bytes_join(arena, BYTES_LIST(jobs, BYTES(":done")))};
}

struct redis_command *job_finish(struct redis *redis, struct arena *arena,
                                 const struct job_kind *kind, struct job job) {
    struct job_keys keys = job_keys(arena, kind, job.shard);
    int64_t window_ms = kind->redone_after_failover ? redis_failover_window_ms(redis) : 0;
    return redis_eval(redis, arena, &finish_lua, BYTES_LIST(keys.jobs, keys.leases, keys.done),
                      BYTES_LIST(job.id, bytes_signed_decimal(arena, window_ms)));
}

const struct error *job_redo(struct redis *redis, struct arena *arena,
                             const struct job_kind *kind) {
    const struct error *error = nullptr;
    uint64_t cursor = 0;
    for (size_t shard = 0; !error && shard < kind->shards;) {
        struct job_keys keys = job_keys(arena, kind, shard);
        const struct reply *reply = nullptr;
        error = redis_wait(redis_eval(redis, arena, &redo_lua,
                                      BYTES_LIST(keys.jobs, keys.leases, keys.done),
                                      BYTES_LIST(bytes_decimal(arena, cursor))),
                           &reply);
        cursor = (uint64_t)reply_number(reply_at(reply, 0));
        shard += cursor == 0 && reply_at(reply, 1)->integer == 0;
    }
    return error;
}

const struct error *job_backlog(struct redis *redis, struct arena *arena,
                                const struct job_kind *kind, struct job_backlog *backlog) {
    struct redis_command **asked = ARENA_NEW(arena, struct redis_command *, kind->shards);
    for (size_t shard = 0; shard < kind->shards; shard++) {
        asked[shard] = redis_eval(redis, arena, &backlog_lua,
                                  BYTES_LIST(job_keys(arena, kind, shard).jobs), BYTES_NONE);
    }
    *backlog = (struct job_backlog){.done_before_us = INT64_MAX};
    const struct error *error = nullptr;
    for (size_t shard = 0; !error && shard < kind->shards; shard++) {
        const struct reply *reply = nullptr;
        error = redis_wait(asked[shard], &reply);
        int64_t oldest_us = reply_at(reply, 2)->integer;
        int64_t age_us = reply_at(reply, 1)->integer - oldest_us;
        backlog->count += reply_at(reply, 0)->integer;
        backlog->oldest_age_ms = MAX(backlog->oldest_age_ms, (age_us + 999) / 1000);
        backlog->done_before_us = MIN(backlog->done_before_us, oldest_us);
    }
    return error;
}
