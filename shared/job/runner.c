#include "job/runner.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/random.h"
#include "loop/group.h"

#include "checkpoint.lua.h"
#include "claim.lua.h"

enum {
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
    uint64_t failovers; /* Those that have been seen to. */
};

struct held_job {
    struct job job;
    int64_t renewed_ms;
    int64_t began_ms; /* Of its step. */
    uint64_t era;     /* In another, Redis may have lost the steps that led to the cursor. */
    bool finished;
    GList link;
    char id[];
};

static struct redis_command *send_checkpoint(struct job_runner *runner, struct arena *arena,
                                             struct held_job *held) {
    struct job_keys keys = job_keys(arena, runner->kind, held->job.shard);
    held->renewed_ms = clock_steady_ms();
    return redis_eval(runner->redis, arena, &checkpoint_lua, BYTES_LIST(keys.jobs, keys.leases),
                      BYTES_LIST(held->job.id,
                                 bytes_of_number(arena, held->job.cursor, CURSOR_SIZE),
                                 runner->holder));
}

/* Or two replicas could take a long step from each other for ever. */
static void renew_long_steps(struct job_runner *runner) {
    struct arena *arena = arena_new();
    struct redis_command **renewals =
        ARENA_NEW(arena, struct redis_command *, runner->running.length);
    size_t count = 0;
    for (GList *link = runner->running.head; link; link = link->next) {
        struct held_job *held = link->data;
        if (clock_steady_ms() - MAX(held->renewed_ms, held->began_ms) > CLAIM_INTERVAL_MS / 2) {
            renewals[count++] = send_checkpoint(runner, arena, held);
        }
    }
    redis_wait_all(renewals, count);
    arena_free(arena);
}

/* The jobs of one step. After a failure their leases run out, and they are claimed. */
struct batch {
    struct job_runner *runner;
    struct arena *arena;
    struct held_job **held;
    size_t count;
    const struct error *error;
};

static void take_batch(struct batch *batch) {
    struct job_runner *runner = batch->runner;
    GArray *taken = arena_array(batch->arena, sizeof(struct held_job *));
    for (size_t weight = 0;
         runner->waiting.head && (taken->len == 0 || weight < runner->kind->step_weight);) {
        struct held_job *held = g_queue_pop_head_link(&runner->waiting)->data;
        if (held->era != redis_era(runner->redis)) {
            g_hash_table_remove(runner->held, &held->job.id);
            continue;
        }
        weight += held->job.weight ? held->job.weight : runner->kind->usual_weight;
        g_array_append_val(taken, held);
    }
    batch->held = (void *)taken->data;
    batch->count = taken->len;
}

/* Keeps those without a command, and those whose checkpoint finds them still ours. */
static void drop_others(struct batch *batch, struct redis_command **checkpoints) {
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct reply *ours = nullptr;
        const struct error *error = checkpoints[i] ? redis_wait(checkpoints[i], &ours) : nullptr;
        batch->error = batch->error ? batch->error : error;
        if (batch->held[i]->finished || batch->error || (ours && ours->integer != 1)) {
            g_hash_table_remove(batch->runner->held, &batch->held[i]->job.id);
        } else {
            batch->held[kept++] = batch->held[i];
        }
    }
    batch->count = kept;
}

/* Some have waited so long that a replica with less to do may have taken them. */
static void confirm_leases(struct batch *batch) {
    struct redis_command **checkpoints =
        ARENA_NEW(batch->arena, struct redis_command *, batch->count);
    int64_t now_ms = clock_steady_ms();
    for (size_t i = 0; i < batch->count; i++) {
        if (now_ms - batch->held[i]->renewed_ms > SURELY_HELD_MS) {
            checkpoints[i] = send_checkpoint(batch->runner, batch->arena, batch->held[i]);
        }
    }
    drop_others(batch, checkpoints);
}

static void take_step(struct batch *batch) {
    struct job_runner *runner = batch->runner;
    struct job *jobs = ARENA_NEW(batch->arena, struct job, batch->count);
    int64_t now_ms = clock_steady_ms();
    for (size_t i = 0; i < batch->count; i++) {
        jobs[i] = batch->held[i]->job;
        batch->held[i]->began_ms = now_ms;
        g_queue_push_tail_link(&runner->running, &batch->held[i]->link);
    }
    if (!batch->error && batch->count > 0) {
        batch->error = runner->kind->step(runner->context, batch->arena, jobs, batch->count);
    }
    struct redis_command **commands = ARENA_NEW(batch->arena, struct redis_command *, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        struct held_job *held = batch->held[i];
        g_queue_unlink(&runner->running, &held->link);
        held->job = jobs[i];
        held->job.is_repeat = false;
        held->finished = held->job.cursor == 0;
        commands[i] = batch->error ? nullptr
                      : held->finished
                          ? job_finish(runner->redis, batch->arena, runner->kind, held->job)
                          : send_checkpoint(runner, batch->arena, held);
    }
    drop_others(batch, commands);
}

static void work(void *context) {
    struct job_runner *runner = context;
    while (runner->waiting.head && !fiber_cancelled()) {
        struct batch batch = {runner, .arena = arena_new()};
        take_batch(&batch);
        confirm_leases(&batch);
        take_step(&batch);
        for (size_t i = 0; i < batch.count; i++) {
            g_queue_push_tail_link(&runner->waiting, &batch.held[i]->link);
        }
        if (batch.error && batch.error->code != CODE_UNAVAILABLE) {
            LOG(LOG_WARNING, "a background job will be tried again", "kind", runner->kind->name,
                "cause", batch.error->message);
        }
        arena_free(batch.arena);
    }
    runner->workers--;
}

void job_runner_add(struct job_runner *runner, struct job job) {
    if (g_hash_table_size(runner->held) >= MOST_HELD ||
        g_hash_table_contains(runner->held, &job.id)) {
        return;
    }
    struct held_job *held = g_malloc(sizeof *held + job.id.size);
    *held = (struct held_job){.job = job,
                              .renewed_ms = clock_steady_ms(),
                              .era = redis_era(runner->redis),
                              .link.data = held};
    held->job.id.data = memcpy(held->id, job.id.data, job.id.size);
    g_hash_table_insert(runner->held, &held->job.id, held);
    g_queue_push_tail_link(&runner->waiting, &held->link);
    if (runner->workers < runner->kind->steps_at_once) {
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
        const struct reply *reply = nullptr;
        redis_wait(claims[i], &reply);
        for (size_t j = 1; j < reply->count; j++) {
            struct bytes cursor = reply_at(&reply->items[j], 1)->text;
            job_runner_add(runner, (struct job){shards[i], reply_at(&reply->items[j], 0)->text,
                                                bytes_get_number(cursor.data, cursor.size),
                                                .is_repeat = true});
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

static void redo_after_failover(struct job_runner *runner) {
    uint64_t failovers = redis_failovers(runner->redis);
    if (runner->kind->redone_after_failover && redis_failover_window_ms(runner->redis) > 0 &&
        failovers != runner->failovers) {
        struct arena *arena = arena_new();
        runner->failovers =
            job_redo(runner->redis, arena, runner->kind) ? runner->failovers : failovers;
        arena_free(arena);
    }
}

static void keep_claiming(void *context) {
    struct job_runner *runner = context;
    while (!fiber_sleep(CLAIM_INTERVAL_MS)) {
        if (redis_connected(runner->redis)) {
            renew_long_steps(runner);
            redo_after_failover(runner);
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
    runner->held = g_hash_table_new_full(bytes_table_hash, bytes_table_equal, nullptr, g_free);
    group_spawn(&runner->fibers, keep_claiming, runner);
    arena_defer(arena, stop, runner);
    return runner;
}
