#include "ranking/boards/follower.h"

#include "base/clock.h"
#include "snapshot/requests.h"

enum {
    RENEW_AFTER_MS = MANIFEST_LEASE_MS / 4,
    COMPLAINT_PAUSE_MS = 1000,
    THRASHING_MS = 10000,
};

struct follower {
    struct group *background;
    struct mirror mirror;
    struct bytes erasing;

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

struct follower *follower_new(struct cache *cache, struct group *background,
                              struct subject subject) {
    struct follower *follower = g_rc_box_new0(struct follower);
    follower->background = background;
    mirror_init(&follower->mirror, cache, subject);
    return follower;
}

static void clear_follower(void *context) {
    struct follower *follower = context;
    mirror_clear(&follower->mirror);
    g_free((char *)follower->erasing.data);
}

void follower_release(struct follower *follower) {
    g_rc_box_release_full(follower, clear_follower);
}

/* Telling the scheduler. */

static void send_complaint(void *context) {
    struct follower *follower = context;
    struct arena *arena = arena_new();
    request_new_base(follower->mirror.shelf, arena, follower->complaint, follower->complaint_base);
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
    mirror_revise(mirror, &published.manifest.base, published.blanked);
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
    g_free((char *)follower->erasing.data);
    follower->erasing = published.erasing;
    follower->erasing.data = g_memdup2(published.erasing.data, published.erasing.size);
    mirror_expect(mirror, &published.upcoming);
    if (mirror->chain &&
        (thrashing || chain_size(mirror->chain) > mirror->cache->budget.limit / 4)) {
        complain(follower, COMPLAINT_CROWDED, base_id);
    }
    return nullptr;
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
    follower->update = nullptr;
    latch_open(&update->done);
    release_update(update);
}

static struct update *start_update(struct follower *follower) {
    if (!follower->update) {
        follower->update = g_rc_box_new(struct update);
        *follower->update = (struct update){g_rc_box_acquire(follower), arena_new(), {}, nullptr};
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

static bool falls_short(const Manifest *manifest, struct demand demand) {
    return demand.latest || manifest->version < demand.min_version ||
           (demand.final && !manifest_is_final(manifest));
}

const struct error *follower_get(struct follower *follower, struct arena *arena,
                                 struct demand demand, struct snapshot *snapshot) {
    const struct mirror *mirror = &follower->mirror;
    int64_t start_ms = clock_steady_ms();
    uint64_t earlier_updates = follower->updates_begun;
    while (start_ms >= follower->confirmed_ms + MANIFEST_LEASE_MS || !mirror_is_loaded(mirror) ||
           (falls_short(&mirror->manifest, demand) && follower->confirmed_by <= earlier_updates)) {
        const struct error *error = await_update(follower, arena);
        if (error) {
            return error;
        }
    }
    if (start_ms >= follower->confirmed_ms + RENEW_AFTER_MS) {
        start_update(follower);
    }
    arena_defer(arena, check_for_damage, follower);
    snapshot->manifest = mirror->manifest;
    snapshot->list = mirror_open(mirror, arena);
    snapshot->erasing = follower->erasing.size ? bytes_copy(arena, follower->erasing) : BYTES("");
    return nullptr;
}

const struct error *follower_go_back(struct follower *follower, struct arena *arena, Deltas deltas,
                                     const struct list **list) {
    return mirror_open_earlier(&follower->mirror, arena, deltas, list);
}
