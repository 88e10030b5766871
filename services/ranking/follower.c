#include "ranking/follower.h"

#include "base/clock.h"

#include <inttypes.h>

enum {
    RENEW_AFTER_MS = MANIFEST_LEASE_MS / 4,
    COMPLAINT_PAUSE_MS = 1000,
    THRASHING_MS = 10000,
};

struct follower {
    struct group *background;
    struct bytes board_id;
    struct mirror mirror;

    struct update *update; /* The one under way, if any. */
    uint64_t updates_begun;
    uint64_t confirmed_by; /* The update that last found the mirror current, and its time. */
    int64_t confirmed_ms;
    int64_t reloaded_ms; /* When deltas last had to be fetched again after eviction. */

    const char *complaint;
    uint64_t complaint_base;
    int64_t complaint_ms;
};

/* Those who waited for it hold it, and with it the snapshot that it loaded. */
struct update {
    struct follower *follower;
    struct arena *arena;
    struct latch done;
    const struct error *error;
};

struct follower *follower_new(struct cache *cache, struct group *background, struct bytes board_id,
                              uint64_t incarnation) {
    struct follower *follower = g_rc_box_new0(struct follower);
    follower->background = background;
    follower->board_id = (struct bytes){g_strndup(board_id.data, board_id.size), board_id.size};
    mirror_init(&follower->mirror, cache, incarnation);
    return follower;
}

static void clear_follower(void *context) {
    struct follower *follower = context;
    mirror_clear(&follower->mirror);
    g_free((char *)follower->board_id.data);
}

void follower_release(struct follower *follower) {
    g_rc_box_release_full(follower, clear_follower);
}

/* Telling the scheduler. */

static void send_complaint(void *context) {
    struct follower *follower = context;
    struct arena *arena = arena_new();
    manifest_complain(follower->mirror.shelf, arena, follower->board_id, follower->complaint,
                      follower->complaint_base);
    arena_free(arena);
    follower_release(follower);
}

static bool just_complained(const struct follower *follower, const char *complaint,
                            uint64_t base_id) {
    return g_strcmp0(follower->complaint, complaint) == 0 && follower->complaint_base == base_id &&
           clock_steady_ms() < follower->complaint_ms + COMPLAINT_PAUSE_MS;
}

static void complain(struct follower *follower, const char *complaint, uint64_t base_id) {
    if (!just_complained(follower, complaint, base_id) &&
        !just_complained(follower, COMPLAINT_DAMAGED, base_id)) {
        follower->complaint = complaint;
        follower->complaint_base = base_id;
        follower->complaint_ms = clock_steady_ms();
        group_spawn(follower->background, send_complaint, g_rc_box_acquire(follower));
    }
}

static void check_for_damage(void *context) {
    struct follower *follower = context;
    struct blocks *blocks = follower->mirror.blocks;
    if (blocks->damaged) {
        blocks->damaged = false;
        complain(follower, COMPLAINT_DAMAGED, blocks->base.id);
    }
}

/* Updating. */

static bool is_thrashing(struct follower *follower) {
    if (mirror_is_loaded(&follower->mirror)) {
        return false;
    }
    int64_t before_ms = follower->reloaded_ms;
    follower->reloaded_ms = clock_steady_ms();
    return follower->reloaded_ms < before_ms + THRASHING_MS;
}

static const struct error *load_current(struct follower *follower, struct arena *arena) {
    struct mirror *mirror = &follower->mirror;
    bool thrashing = is_thrashing(follower);
    struct published published;
    const struct error *error = manifest_read(mirror->shelf, arena, &published);
    if (error) {
        return error;
    }
    uint64_t base_id = published.manifest.base.id;
    error = published.damaged ? snapshot_unreadable(arena)
                              : mirror_load(mirror, arena, &published.manifest);
    if (error && error->reason == REASON_SNAPSHOT_UNREADABLE) {
        complain(follower, COMPLAINT_DAMAGED, base_id);
        /* Or every call would fetch all the deltas again. */
        fiber_sleep(MANIFEST_LEASE_MS);
    }
    if (error) {
        return error;
    }
    mirror_expect(mirror, &published.upcoming);
    if (mirror->chain &&
        (thrashing || chain_size(mirror->chain) > mirror->cache->budget.limit / 4)) {
        complain(follower, COMPLAINT_CROWDED, base_id);
    }
    return NULL;
}

static void clear_update(void *context) {
    struct update *update = context;
    arena_free(update->arena);
    follower_release(update->follower);
}

static void release_update(void *update) {
    g_rc_box_release_full(update, clear_update);
}

static void run_update(void *context) {
    struct update *update = context;
    struct follower *follower = update->follower;
    int64_t asked_ms = clock_steady_ms();
    uint64_t number = ++follower->updates_begun;
    update->error = load_current(follower, update->arena);
    if (!update->error) {
        follower->confirmed_ms = asked_ms;
        follower->confirmed_by = number;
    }
    follower->update = NULL;
    latch_open(&update->done);
    release_update(update);
}

static struct update *start_update(struct follower *follower) {
    if (!follower->update) {
        follower->update = g_rc_box_new(struct update);
        *follower->update = (struct update){g_rc_box_acquire(follower), arena_new(), {0}, NULL};
        group_spawn(follower->background, run_update, follower->update);
    }
    return follower->update;
}

static const struct error *await_update(struct follower *follower, struct arena *arena) {
    struct update *update = g_rc_box_acquire(start_update(follower));
    arena_defer(arena, release_update, update);
    const struct error *error = latch_wait(&update->done);
    return error ? error : update->error;
}

const struct error *follower_get(struct follower *follower, struct arena *arena,
                                 int64_t min_version, struct snapshot *snapshot) {
    const struct mirror *mirror = &follower->mirror;
    int64_t start_ms = clock_steady_ms();
    uint64_t earlier_updates = follower->updates_begun;
    while (start_ms >= follower->confirmed_ms + MANIFEST_LEASE_MS || !mirror_is_loaded(mirror) ||
           (mirror->manifest.version < min_version && follower->confirmed_by <= earlier_updates)) {
        const struct error *error = await_update(follower, arena);
        if (error) {
            return error;
        }
    }
    if (mirror->manifest.version < min_version) {
        return error_new(arena, REASON_VERSION_NOT_PUBLISHED,
                         "min_version is %" PRId64 ", but the newest snapshot is %" PRId64,
                         min_version, mirror->manifest.version);
    }
    if (start_ms >= follower->confirmed_ms + RENEW_AFTER_MS) {
        start_update(follower);
    }
    arena_defer(arena, check_for_damage, follower);
    *snapshot = (struct snapshot){mirror->manifest, mirror_open(mirror, arena)};
    return NULL;
}
