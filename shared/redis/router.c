/* A single Redis, or the primary that Sentinels name, is a cluster of one slot. The owners are
 * looked up at intervals, since a primary that has been replaced may go on answering, and at once
 * when a command is redirected or a connection is lost. */
#include "redis/router.h"

#include "base/log.h"
#include "redis/command.h"
#include "redis/connection.h"
#include "redis/slot.h"

enum {
    LOOK_PAUSE_MS = 100,
    SENTINEL_WAIT_MS = 100,
    CLUSTER_WAIT_MS = 900,
    FEW_COMMANDS = 128,
};

struct connection *router_connection(struct redis *redis, const char *address) {
    struct connection *connection = g_hash_table_lookup(redis->connections, address);
    return connection ? connection : connection_new(redis, address);
}

/* Slots that move between primaries lose nothing. One that had none has probably been promoted. */
void router_set_owner(struct redis *redis, size_t slot, struct connection *owner) {
    struct connection *old = redis->owners[slot];
    if (old && owner->slots == 0) {
        LOG(LOG_INFO, "Redis has a new primary", "redis", owner->address, "before", old->address);
        redis->era++;
        redis->failovers++;
    }
    if (old) {
        old->slots--;
    }
    owner->slots++;
    redis->owners[slot] = owner;
}

void router_report(struct redis *redis, const char *address, const struct error *error,
                   char **last_cause) {
    if (error && redis->opening && error->reason == REASON_STORAGE_REFUSED) {
        redis->refusal = error_copy(redis->arena, error);
    } else if (error && g_strcmp0(*last_cause, error->message) != 0) {
        LOG(LOG_WARNING, "cannot use Redis", "redis", address, "cause", error->message);
    }
    g_free(*last_cause);
    *last_cause = error ? g_strdup(error->message) : nullptr;
}

struct census {
    size_t owners;
    size_t connected;
    size_t untried;
};

static struct census take_census(const struct redis *redis) {
    struct census census = {};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, redis->connections);
    for (void *value = nullptr; g_hash_table_iter_next(&iterator, nullptr, &value);) {
        const struct connection *connection = value;
        census.owners += connection->slots > 0;
        census.connected += connection->slots > 0 && connection->link;
        census.untried += !connection->tried;
    }
    return census;
}

static void look(struct redis *redis) {
    struct arena *arena = arena_new();
    struct slot_map map;
    /* Whoever names an owner that cannot be reached may be cut off with it. */
    const struct error *error =
        scout_look(redis->scout, arena, !redis_wholly_connected(redis), &map);
    router_report(redis, redis->target.seeds[0], error, &redis->scout_failure);
    for (const struct slot_range *range = map.ranges;
         !fiber_cancelled() && range && range < map.ranges + map.count; range++) {
        struct connection *owner = router_connection(redis, range->address);
        for (size_t slot = range->first; slot <= MIN(range->last, redis->slot_count - 1); slot++) {
            router_set_owner(redis, slot, owner);
        }
    }
    arena_free(arena);
}

static void keep_looking(void *context) {
    struct redis *redis = context;
    int64_t wait_ms = redis_is_cluster(redis) ? CLUSTER_WAIT_MS : SENTINEL_WAIT_MS;
    while (!fiber_sleep(LOOK_PAUSE_MS) &&
           !latch_wait_for(&redis->doubted, redis_wholly_connected(redis) ? wait_ms : 0)) {
        look(redis);
    }
}

static void destroy(void *context) {
    struct redis *redis = context;
    group_stop(&redis->fibers);
    g_hash_table_unref(redis->shared_reads);
    g_hash_table_unref(redis->connections);
    g_string_free(redis->wire, TRUE);
    g_free(redis->scout_failure);
}

const struct error *redis_open(struct arena *arena, const struct redis_options *options,
                               struct redis **opened) {
    struct redis *redis = *opened = ARENA_NEW(arena, struct redis, 1);
    const struct error *error = target_parse(arena, options, &redis->target);
    if (error) {
        return error;
    }
    redis->arena = arena;
    redis->scout = scout_new(arena, &redis->target);
    redis->connections = g_hash_table_new(g_str_hash, g_str_equal);
    redis->slot_count = redis->target.deployment == DEPLOYMENT_CLUSTER ? CLUSTER_SLOTS : 1;
    redis->owners = ARENA_NEW(arena, struct connection *, redis->slot_count);
    redis->wire = g_string_new(nullptr);
    redis->shared_reads =
        g_hash_table_new_full(bytes_table_hash, bytes_table_equal, nullptr, shared_read_release);
    arena_defer(arena, destroy, redis);

    redis->opening = true;
    look(redis);
    while (take_census(redis).untried > 0) {
        latch_wait_out(&redis->dialled);
    }
    redis->opening = false;
    if (redis->target.deployment != DEPLOYMENT_SINGLE) {
        group_spawn(&redis->fibers, keep_looking, redis);
    }
    return redis->refusal;
}

bool redis_connected(const struct redis *redis) {
    return take_census(redis).connected > 0;
}

bool redis_wholly_connected(const struct redis *redis) {
    struct census census = take_census(redis);
    return census.connected > 0 && census.connected == census.owners;
}

uint64_t redis_era(const struct redis *redis) {
    return redis->era;
}

uint64_t redis_failovers(const struct redis *redis) {
    return redis->failovers;
}

bool redis_is_cluster(const struct redis *redis) {
    return redis->slot_count > 1;
}

int64_t redis_failover_window_ms(const struct redis *redis) {
    return redis_is_cluster(redis) ? redis->target.options.failover_window_ms : 0;
}

const struct error *redis_await_room(struct redis *redis, size_t commands) {
    const struct error *error = nullptr;
    while (!error && commands > FEW_COMMANDS && redis->backlog > ROOMY_BACKLOG) {
        error = latch_wait(&redis->has_room);
    }
    return error;
}
