#include "job/job.h"

#include "base/log.h"
#include "loop/group.h"

#include "backlog.lua.h"
#include "checkpoint.lua.h"
#include "claim.lua.h"

enum {
    WORKERS = 32,
    CLAIM_INTERVAL_MS = 1000,
    CLAIMS_PER_SHARD = 64,
    /* Past this, jobs wait in Redis alone until some replica has room for them. */
    MOST_HELD = 50000,
    CURSOR_SIZE = 8,
};

struct job_runner {
    struct redis *redis;
    const struct job_kind *kind;
    void *context;
    GHashTable *held; /* By id. */
    GQueue waiting;
    struct group fibers;
    size_t workers;
};

struct held_job {
    struct job job;
    GList link;
    char id[];
};

struct job_keys job_keys(struct arena *arena, const struct job_kind *kind, size_t shard) {
    struct bytes jobs =
        bytes_join(arena, BYTES_LIST(kind->shard_tag(arena, shard), bytes_of(kind->name)));
    return (struct job_keys){jobs, bytes_join(arena, BYTES_LIST(jobs, BYTES(":leases")))};
}

/* Returns whether there is more to do. After a failure the lease runs out, and it is claimed. */
static bool run_step(struct job_runner *runner, struct arena *arena, struct job *job) {
    const struct error *error = runner->kind->step(runner->context, arena, job);
    const struct reply *more = NULL;
    if (!error) {
        struct job_keys keys = job_keys(arena, runner->kind, job->shard);
        error = redis_wait(
            redis_eval(runner->redis, arena, &checkpoint_lua, BYTES_LIST(keys.jobs, keys.leases),
                       BYTES_LIST(job->id, bytes_of_number(arena, job->cursor, CURSOR_SIZE))),
            &more);
    }
    if (error && error->code != CODE_UNAVAILABLE) {
        LOG(LOG_WARNING, "a background job will be tried again", "kind", runner->kind->name,
            "cause", error->message);
    }
    return !error && more->integer == 1;
}

static void work(void *context) {
    struct job_runner *runner = context;
    while (runner->waiting.head && !fiber_cancelled()) {
        struct held_job *held = g_queue_pop_head_link(&runner->waiting)->data;
        struct arena *arena = arena_new();
        if (run_step(runner, arena, &held->job)) {
            g_queue_push_tail_link(&runner->waiting, &held->link);
        } else {
            g_hash_table_remove(runner->held, &held->job.id);
        }
        arena_free(arena);
    }
    runner->workers--;
}

void job_runner_add(struct job_runner *runner, struct job job) {
    if (g_hash_table_size(runner->held) >= MOST_HELD ||
        g_hash_table_contains(runner->held, &job.id)) {
        return;
    }
    struct held_job *held = g_malloc(sizeof *held + job.id.size);
    *held = (struct held_job){.job = job, .link.data = held};
    held->job.id.data = memcpy(held->id, job.id.data, job.id.size);
    g_hash_table_insert(runner->held, &held->job.id, held);
    g_queue_push_tail_link(&runner->waiting, &held->link);
    if (runner->workers < WORKERS) {
        runner->workers++;
        group_spawn(&runner->fibers, work, runner);
    }
}

static void claim_abandoned(struct job_runner *runner, struct arena *arena) {
    size_t shards = runner->kind->shards;
    struct redis_command **claims = ARENA_NEW(arena, struct redis_command *, shards);
    for (size_t shard = 0; shard < shards; shard++) {
        struct job_keys keys = job_keys(arena, runner->kind, shard);
        claims[shard] =
            redis_eval(runner->redis, arena, &claim_lua, BYTES_LIST(keys.jobs, keys.leases),
                       BYTES_LIST(bytes_decimal(arena, CLAIMS_PER_SHARD)));
    }
    for (size_t shard = 0; shard < shards; shard++) {
        const struct reply *claimed = NULL;
        redis_wait(claims[shard], &claimed);
        for (size_t i = 0; i < claimed->count; i++) {
            struct bytes cursor = reply_at(&claimed->items[i], 1)->text;
            job_runner_add(runner, (struct job){shard, reply_at(&claimed->items[i], 0)->text,
                                                bytes_get_number(cursor.data, cursor.size)});
        }
    }
}

static void keep_claiming(void *context) {
    struct job_runner *runner = context;
    while (!fiber_sleep(CLAIM_INTERVAL_MS)) {
        if (g_hash_table_size(runner->held) < MOST_HELD / 2 && redis_connected(runner->redis)) {
            struct arena *arena = arena_new();
            claim_abandoned(runner, arena);
            arena_free(arena);
        }
    }
}

static void stop(void *context) {
    struct job_runner *runner = context;
    group_stop(&runner->fibers);
    g_hash_table_unref(runner->held);
}

struct job_runner *job_runner_start(struct arena *arena, struct redis *redis,
                                    const struct job_kind *kind, void *context) {
    struct job_runner *runner = ARENA_NEW(arena, struct job_runner, 1);
    runner->redis = redis;
    runner->kind = kind;
    runner->context = context;
    runner->held = g_hash_table_new_full(bytes_table_hash, bytes_table_equal, NULL, g_free);
    group_spawn(&runner->fibers, keep_claiming, runner);
    arena_defer(arena, stop, runner);
    return runner;
}

const struct error *job_backlog(struct redis *redis, struct arena *arena,
                                const struct job_kind *kind, struct job_backlog *backlog) {
    struct redis_command **asked = ARENA_NEW(arena, struct redis_command *, kind->shards);
    for (size_t shard = 0; shard < kind->shards; shard++) {
        asked[shard] = redis_eval(redis, arena, &backlog_lua,
                                  BYTES_LIST(job_keys(arena, kind, shard).jobs), BYTES_NONE);
    }
    *backlog = (struct job_backlog){0};
    const struct error *error = NULL;
    for (size_t shard = 0; !error && shard < kind->shards; shard++) {
        const struct reply *reply = NULL;
        error = redis_wait(asked[shard], &reply);
        backlog->count += reply_at(reply, 0)->integer;
        backlog->oldest_age_ms = MAX(backlog->oldest_age_ms, reply_at(reply, 1)->integer);
    }
    return error;
}
