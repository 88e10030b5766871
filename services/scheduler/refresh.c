/* The steps are: read the manifest, note the source's digest, scan, store, and swap the manifest
 * if it is still the one first read. A scan that publishes therefore began after its parent was
 * published, so snapshots never go back in time, however many schedulers run. */
#include "scheduler/refresh.h"

#include "base/clock.h"
#include "base/log.h"
#include "scheduler/build.h"

static void log_build(struct arena *arena, const struct source *source, const Manifest *manifest) {
    uint64_t took_ms = (uint64_t)MAX(clock_wall_ms() - manifest->as_of_ms, 0);
    LOG(LOG_DEBUG, "published a snapshot", "board", source->board_id, "version",
        bytes_decimal(arena, (uint64_t)manifest->version).data, "members",
        bytes_decimal(arena, (uint64_t)manifest->base.rows).data, "ms",
        bytes_decimal(arena, took_ms).data);
}

static const struct error *read_parent(struct redis *redis, struct arena *arena,
                                       struct source *source, Manifest *parent,
                                       struct bytes *stored) {
    /* The manifest's key needs the incarnation, but the digest must be newer than the manifest. */
    for (;;) {
        uint64_t assumed = source->incarnation;
        const struct error *error =
            assumed ? manifest_read(redis, arena, assumed, source->cadence, parent, stored) : NULL;
        error = error ? error : source_describe(source, arena);
        if (error || (assumed && source->incarnation == assumed)) {
            return error;
        }
    }
}

static bool is_needed(const struct refresh *wanted, const struct source *source,
                      const Manifest *current) {
    if (wanted->reason == REFRESH_IF_DUE) {
        return source->digest != current->source_digest &&
               source->as_of_ms >= current->as_of_ms + source->cadence.interval_ms;
    }
    /* The next version may have been under way already, but the one after it began later. */
    return current->version < wanted->at_request.version + 2 ||
           (wanted->reason == REFRESH_FULL && current->base.id == wanted->at_request.base.id);
}

const struct error *refresh(struct redis *redis, struct arena *arena, struct source *source,
                            const struct refresh *wanted, Manifest *manifest) {
    Manifest parent;
    struct bytes stored_parent;
    const struct error *error = read_parent(redis, arena, source, &parent, &stored_parent);
    if (error) {
        return error;
    }
    *manifest = parent;
    if (!is_needed(wanted, source, &parent)) {
        return NULL;
    }

    struct ledger ledger = {redis, source->incarnation};
    manifest->version++;
    manifest->as_of_ms = source->as_of_ms;
    manifest->source_digest = source->digest;
    manifest->has_base = true;
    if (source->digest != parent.source_digest || wanted->reason == REFRESH_FULL) {
        error = build_base(ledger, source, arena, &manifest->base);
    }
    error = error ? error : ledger_publish(ledger, arena, &parent, stored_parent, manifest);
    if (!error) {
        log_build(arena, source, manifest);
    }
    return error;
}
