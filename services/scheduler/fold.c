#include "scheduler/fold.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"
#include "scheduler/build.h"
#include "snapshot/warm.h"

enum {
    /* A fold rewrites the base, so it waits until the deltas are a share of that. The most is what
     * a replica that has just started can load in a fraction of a second. */
    BASE_SHARE = 12,
    LEAST_THRESHOLD = 64 * 1024,
    MOST_THRESHOLD = 16 * 1024 * 1024,
    WEIGHT_OF_A_KEY = 4096,

    SWAP_ATTEMPTS = 20,
    RETRY_MS = 10000,
};

static size_t threshold(const Manifest *manifest) {
    return CLAMP(base_size(&manifest->base) / BASE_SHARE, LEAST_THRESHOLD, MOST_THRESHOLD);
}

size_t fold_weight(const Manifest *manifest) {
    return manifest->deltas.size + (size_t)manifest->deltas.count * WEIGHT_OF_A_KEY;
}

size_t fold_percent(const Manifest *manifest) {
    return 100 * fold_weight(manifest) / threshold(manifest);
}

size_t fold_most_weight(const Manifest *manifest) {
    return 2 * threshold(manifest);
}

struct fold {
    struct edition *edition;
    struct arena *arena;
    const struct list *list;
    uint64_t old_base_id;
    uint32_t scrubs;
    Deltas covered; /* The old base's deltas that the new base, or its own deltas, hold. */

    struct draft draft;
    Base base;
    Deltas deltas;
    int64_t build_ms;
};

static const struct error *read_current(struct fold *fold, struct published *current) {
    const struct error *error = manifest_read(fold->draft.shelf, fold->arena, current);
    if (!error && (current->manifest.base.id != fold->old_base_id ||
                   current->manifest.scrubs != fold->scrubs)) {
        return error_new(fold->arena, REASON_BUILD_SUPERSEDED,
                         "another base, or a scrub, came first");
    }
    return error;
}

static const struct error *build(struct fold *fold) {
    struct arena *lane = arena_new();
    const struct error *error =
        lanes_enter(&fold->edition->workshop->lanes, lane, (size_t)fold->list->total);
    error = error ? error : read_current(fold, &(struct published){});
    int64_t began_ms = clock_steady_ms();
    error = error ? error
                  : build_from_list(&fold->draft, fold->arena, fold->list, nullptr, &fold->base);
    fold->build_ms = clock_steady_ms() - began_ms;
    arena_free(lane);
    return error;
}

static const struct error *announce(struct fold *fold) {
    struct shelf shelf = fold->draft.shelf;
    struct arena *arena = fold->arena;
    const struct error *error = redis_wait(
        redis_write(shelf.redis, arena, "HSET", manifest_key(shelf, arena),
                    BYTES_LIST(BYTES("upcoming"), manifest_pack(arena, Base_fields, &fold->base))),
        nullptr);
    mirror_expect(&fold->edition->mirror, &fold->base);
    return error ? error : fiber_sleep(2 * MANIFEST_LEASE_MS + warm_duration_ms(&fold->base));
}

static const struct error *carry_over_deltas(struct fold *fold, const Manifest *manifest) {
    struct shelf shelf = fold->draft.shelf;
    struct bytes *deltas = nullptr;
    const struct error *error = chain_fetch(shelf, fold->arena, manifest, fold->covered, &deltas);
    if (error) {
        return error;
    }
    size_t count = manifest->deltas.count - fold->covered.count;
    fold->covered = manifest->deltas;
    fold->draft.deltas += count;
    error = ledger_reserve(&fold->draft, fold->arena);
    for (size_t i = 0; !error && i < count; i++) {
        struct bytes key = shelf_delta_key(shelf, fold->arena, fold->base.id, fold->deltas.count);
        fold->deltas = deltas_with(fold->deltas, deltas[i]);
        error = redis_wait(redis_write(shelf.redis, fold->arena, "SET", key, BYTES_LIST(deltas[i])),
                           nullptr);
    }
    return error;
}

static const struct error *try_swap(struct fold *fold) {
    struct published current;
    const struct error *error = read_current(fold, &current);
    error = error ? error : carry_over_deltas(fold, &current.manifest);
    struct publication next = {.manifest = current.manifest};
    next.manifest.base = fold->base;
    next.manifest.deltas = fold->deltas;
    next.manifest.base_build_ms = fold->build_ms;
    return error ? error : ledger_publish(fold->draft.shelf, fold->arena, &current, &next);
}

static const struct error *swap(struct fold *fold) {
    const struct error *error = nullptr;
    int attempts = 0;
    do {
        error = try_swap(fold);
    } while (error && error->reason == REASON_BUILD_SUPERSEDED && ++attempts < SWAP_ATTEMPTS);
    return error;
}

static void run_fold(void *context) {
    struct fold *fold = context;
    struct edition *edition = fold->edition;
    struct arena *arena = fold->arena;
    const struct error *error = edition_mark(edition, arena, MARK_ACTIVE);
    error = error ? error : build(fold);
    error = error ? error : announce(fold);
    error = error ? error : swap(fold);
    if (error) {
        ledger_abandon(&fold->draft, arena);
        mirror_expect(&edition->mirror, &(Base){});
        bool harmless = edition_handle_error(edition, arena, error, fold->old_base_id, 0);
        edition->next_fold_ms = harmless ? 0 : clock_steady_ms() + RETRY_MS;
    } else {
        metric_observe(METRIC_FOLD_TIME, 1000 * fold->build_ms);
        LOG(LOG_DEBUG, "folded a snapshot", "board", edition->source.subject.board_id, "members",
            bytes_decimal(arena, (uint64_t)fold->base.rows).data);
    }
    edition_mark(edition, arena, MARK_URGENT);
    arena_free(arena);
}

const struct error *fold_if_due(struct edition *edition, struct arena *arena,
                                const struct situation *situation) {
    const Manifest *manifest = &situation->published.manifest;
    bool crowded = situation->orders.crowded_base == manifest->base.id && manifest->deltas.count;
    if (group_size(&edition->fold) > 0 || clock_steady_ms() < edition->next_fold_ms ||
        (!crowded && fold_percent(manifest) < 100)) {
        return nullptr;
    }
    const struct error *error = mirror_load(&edition->mirror, arena, manifest);
    if (error) {
        return error;
    }
    struct arena *own = arena_new();
    struct fold *fold = arena_alloc(own, sizeof *fold);
    *fold = (struct fold){.edition = edition,
                          .arena = own,
                          .list = mirror_open(&edition->mirror, own),
                          .old_base_id = manifest->base.id,
                          .scrubs = manifest->scrubs,
                          .covered = manifest->deltas,
                          .draft = draft_new(edition->mirror.shelf)};
    group_spawn(&edition->fold, run_fold, fold);
    return nullptr;
}
