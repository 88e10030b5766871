#include "job/job.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/random.h"
#include "loop/group.h"

#include "backlog.lua.h"
#include "checkpoint.lua.h"
#include "claim.lua.h"

enum {
    WORKERS = 32,
    CLAIM_INTERVAL_MS = 1000,
    JOBS_PER_CLAIM = 128,
    SURELY_HELD_MS = 2000, /* Less than the lease in job.lua. */
    /* Past this, jobs wait in Redis alone until some replica has room for them. */
    MOST_HELD = 50000,
    CURSOR_SIZE = 8,
};

struct job_runner {
    struct redis *redis;
    const struct job_kind *kind;
    void *context;
    struct bytes holder;
    GHashTable *held; /* By id. */
    GQueue waiting;
    GQueue running;
    struct group fibers;
    size_t workers;
};

struct held_job {
    struct job job;
    int64_t renewed_ms;
    GList link;
    char id[];
};

struct job_keys job_keys(struct arena *arena, const struct job_kind *kind, size_t shard) {
    struct bytes jobs =
        bytes_join(arena, BYTES_LIST(kind->shard_tag(arena, shard), bytes_of(kind->name)));
    return (struct job_keys){jobs, bytes_join(arena, BYTES_LIST(jobs, BYTES(":leases")))};
}

static struct redis_command *send_checkpoint(struct job_runner *runner, struct arena *arena,
                                             struct held_job *held, bool finished) {
    struct job_keys keys = job_keys(arena, runner->kind, held->job.shard);
    held->renewed_ms = clock_steady_ms();
    return redis_eval(runner->redis, arena, &checkpoint_lua, BYTES_LIST(keys.jobs, keys.leases),
                      BYTES_LIST(held->job.id,
                                 bytes_of_number(arena, held->job.cursor, CURSOR_SIZE),
                                 runner->holder, bytes_decimal(arena, finished)));
}

static const struct error *checkpoint(struct job_runner *runner, struct arena *arena,
                                      struct held_job *held, bool finished, bool *more) {
    const struct reply *reply = NULL;
    const struct error *error = redis_wait(send_checkpoint(runner, arena, held, finished), &reply);
    *more = reply->integer == 1;
    return error;
}

/* Or two replicas could take a long step from each other for ever. */
static void renew_long_steps(struct job_runner *runner) {
    struct arena *arena = arena_new();
    struct redis_command *renewals[WORKERS];
    size_t count = 0;
    for (GList *link = runner->running.head; link; link = link->next) {
        struct held_job *held = link->data;
        if (clock_steady_ms() - held->renewed_ms > CLAIM_INTERVAL_MS / 2) {
            renewals[count++] = send_checkpoint(runner, arena, held, false);
        }
    }
    redis_wait_all(renewals, count);
    arena_free(arena);
}

/* Returns whether there is more to do. After a failure the lease runs out, and it is claimed. */
static bool run_step(struct job_runner *runner, struct arena *arena, struct held_job *held) {
    bool more = true;
    const struct error *error = NULL;
    if (clock_steady_ms() - held->renewed_ms > SURELY_HELD_MS) {
        /* It has waited so long that a replica with less to do may have taken it. */
        error = checkpoint(runner, arena, held, false, &more);
    }
    if (more) {
        struct job job = held->job;
        g_queue_push_tail_link(&runner->running, &held->link);
        error = runner->kind->step(runner->context, arena, &job);
        g_queue_unlink(&runner->running, &held->link);
        held->job = job;
        held->job.is_repeat = false;
        error = error ? error : checkpoint(runner, arena, held, held->job.cursor == 0, &more);
    }
    if (error && error->code != CODE_UNAVAILABLE) {
        LOG(LOG_WARNING, "a background job will be tried again", "kind", runner->kind->name,
            "cause", error->message);
    }
    return !error && more;
}

static void work(void *context) {
    struct job_runner *runner = context;
    while (runner->waiting.head && !fiber_cancelled()) {
        struct held_job *held = g_queue_pop_head_link(&runner->waiting)->data;
        struct arena *arena = arena_new();
        if (run_step(runner, arena, held)) {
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
    *held = (struct held_job){.job = job, .renewed_ms = clock_steady_ms(), .link.data = held};
    held->job.id.data = memcpy(held->id, job.id.data, job.id.size);
    g_hash_table_insert(runner->held, &held->job.id, held);
    g_queue_push_tail_link(&runner->waiting, &held->link);
    if (runner->workers < WORKERS) {
        runner->workers++;
        group_spawn(&runner->fibers, work, runner);
    }
}

/* Leaves in `shards` those that have jobs past these, and returns how many they are. */
static size_t claim_page(struct job_runner *runner, struct arena *arena, size_t first,
                         size_t *shards, size_t count) {
    struct redis_command **claims = ARENA_NEW(arena, struct redis_command *, count);
    for (size_t i = 0; i < count; i++) {
        struct job_keys keys = job_keys(arena, runner->kind, shards[i]);
        claims[i] = redis_eval(runner->redis, arena, &claim_lua, BYTES_LIST(keys.jobs, keys.leases),
                               BYTES_LIST(bytes_decimal(arena, first),
                                          bytes_decimal(arena, first + JOBS_PER_CLAIM - 1),
                                          runner->holder));
    }
    size_t unfinished = 0;
    for (size_t i = 0; i < count; i++) {
        const struct reply *reply = NULL;
        redis_wait(claims[i], &reply);
        for (size_t j = 1; j < reply->count; j++) {
            struct bytes cursor = reply_at(&reply->items[j], 1)->text;
            job_runner_add(runner, (struct job){shards[i], reply_at(&reply->items[j], 0)->text,
                                                bytes_get_number(cursor.data, cursor.size), true});
        }
        if (reply_at(reply, 0)->integer == JOBS_PER_CLAIM) {
            shards[unfinished++] = shards[i];
        }
    }
    return unfinished;
}

static void claim_abandoned(struct job_runner *runner) {
    size_t count = runner->kind->shards;
    g_autofree size_t *shards = g_new(size_t, count);
    for (size_t i = 0; i < count; i++) {
        shards[i] = i;
    }
    for (size_t first = 0; count > 0 && g_hash_table_size(runner->held) < MOST_HELD / 2;
         first += JOBS_PER_CLAIM) {
        struct arena *arena = arena_new();
        count = claim_page(runner, arena, first, shards, count);
        arena_free(arena);
    }
}

static void keep_claiming(void *context) {
    struct job_runner *runner = context;
    while (!fiber_sleep(CLAIM_INTERVAL_MS)) {
        if (redis_connected(runner->redis)) {
            renew_long_steps(runner);
            claim_abandoned(runner);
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
    runner->holder = bytes_of_number(arena, random_id(), sizeof(uint64_t));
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
