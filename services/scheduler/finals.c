#include "scheduler/finals.h"

#include "base/clock.h"
#include "scheduler/build.h"
#include "scheduler/rebuild.h"
#include "scheduler/register.h"

#include "abandon.lua.h"

enum { SOURCES_AT_ONCE = 32 };

struct sources {
    const struct workshop *workshop;
    struct subject *subjects;
    size_t count;
};

static const struct error *finalize_source(void *context, struct arena *arena, size_t index) {
    const struct sources *sources = context;
    struct shelf shelf = {sources->workshop->redis, sources->subjects[index]};
    return orders_await(shelf, arena, sources->workshop->roster, REQUEST_FINAL, &(Manifest){});
}

static const struct error *close_all(struct edition *edition, struct arena *arena) {
    struct sources sources = {.workshop = edition->workshop};
    const struct error *error =
        source_close(&edition->source, arena, &sources.subjects, &sources.count);
    return error ? error
                 : group_for_each(arena, sources.count, SOURCES_AT_ONCE, finalize_source, &sources);
}

/* Leaves the rebuild to be ended, with the checksum in its seal. */
static const struct error *rank_scores(struct rebuild *rebuild, struct edition *edition,
                                       struct arena *arena, struct published *current) {
    struct change_page present = {};
    const struct error *error =
        source_read_changes(&edition->source, arena, BYTES(""), false, &present);
    error = error ? error : rebuild_begin(rebuild, edition, arena, current, present.members);
    if (error) {
        return error;
    }
    struct final_rows *rows = final_rows_new(arena, edition, current->erasing, BYTES_NONE);
    error = build_from_source(&rebuild->draft, arena, &edition->source, present.members, rows,
                              &rebuild->next.manifest.base);
    final_rows_seal(rows, &rebuild->next.manifest.seal);
    rebuild->next.erased = current->erasing.size;
    return error;
}

/* A failover may have lost a version that is on the list, and the list takes only later ones. */
static const struct error *seal_next_version(struct rebuild *rebuild) {
    struct shelf shelf = rebuild->draft.shelf;
    Manifest *manifest = &rebuild->next.manifest;
    Seal listed;
    const struct error *error =
        register_last_seal(shelf.redis, rebuild->arena, shelf.subject, &listed);
    manifest->version = MAX(rebuild->current->manifest.version, listed.version) + 1;
    manifest->seal.version = manifest->version;
    manifest->seal.time_ms = clock_wall_ms();
    return error;
}

const struct error *final_make(struct edition *edition, struct arena *arena,
                               struct situation *situation) {
    const struct error *error =
        situation->orders.closing
            ? nullptr
            : request_build(edition->mirror.shelf, arena, REQUEST_FINAL, nullptr);
    error = error ? error : close_all(edition, arena);
    if (error) {
        return error;
    }
    struct rebuild rebuild = {.arena = arena};
    error = rank_scores(&rebuild, edition, arena, &situation->published);
    Manifest *manifest = &rebuild.next.manifest;
    /* An update applies until the period is final. */
    error = error ? error : source_describe(&edition->source, arena);
    if (!error &&
        (edition->source.fate != FATE_ALIVE || edition->source.recipe != manifest->recipe)) {
        error = error_new(arena, REASON_BUILD_SUPERSEDED, "the board changed meanwhile");
    }
    error = error ? error : seal_next_version(&rebuild);
    manifest->seal.as_of_ms = manifest->as_of_ms;
    manifest->seal.end_time_ms = edition->source.cadence.end_time_ms;
    manifest->seal.expire_ms = edition->source.expire_ms;
    return rebuild_end(&rebuild, error);
}

/* It waits for a snapshot of the new definition, after which no final of the old can be published.
 * The build is for the bans that were made while the log was closed. */
const struct error *final_abandon(struct edition *edition, struct arena *arena,
                                  const struct situation *situation) {
    const struct source *source = &edition->source;
    struct shelf shelf = edition->mirror.shelf;
    if (!situation->orders.closing || source->sources_end_ms <= clock_wall_ms() ||
        situation->published.manifest.recipe != source->recipe) {
        return nullptr;
    }
    const struct error *error = source_reopen(source, arena);
    error = error ? error : request_build(shelf, arena, REQUEST_FULL_BUILD, nullptr);
    return error ? error
                 : redis_wait(redis_eval(shelf.redis, arena, &abandon_lua,
                                         BYTES_LIST(manifest_key(shelf, arena)),
                                         BYTES_LIST(situation->published.stored)),
                              nullptr);
}

static void keep_seal(Manifest *manifest, const Seal *seal) {
    manifest->seal = *seal;
    manifest->version = seal->version;
    manifest->as_of_ms = seal->as_of_ms;
}

const struct error *final_repair(struct edition *edition, struct arena *arena,
                                 struct situation *situation, const Seal *seal) {
    rebuild_report_damage(edition, arena);
    struct rebuild rebuild = {.arena = arena};
    const struct error *error = rank_scores(&rebuild, edition, arena, &situation->published);
    if (!error &&
        memcmp(rebuild.next.manifest.seal.checksum, seal->checksum, sizeof seal->checksum) != 0) {
        error = error_new(
            arena, REASON_DAMAGED_DATA,
            "a final is damaged, and the scores no longer give it; restore Redis from a backup");
    }
    keep_seal(&rebuild.next.manifest, seal);
    return rebuild_end(&rebuild, error);
}

/* Leaves the rebuild to be ended, with the same seal but for its checksum. */
static const struct error *copy_final(struct rebuild *rebuild, struct edition *edition,
                                      struct arena *arena, struct published *current,
                                      struct bytes_list disqualified) {
    const struct error *error =
        rebuild_begin(rebuild, edition, arena, current, (size_t)current->manifest.rows);
    error = error ? error : mirror_load(&edition->mirror, arena, &current->manifest);
    if (error) {
        return error;
    }
    struct final_rows *rows = final_rows_new(arena, edition, current->erasing, disqualified);
    keep_seal(&rebuild->next.manifest, &current->manifest.seal);
    error = build_from_list(&rebuild->draft, arena, mirror_open(&edition->mirror, arena), rows,
                            &rebuild->next.manifest.base);
    final_rows_seal(rows, &rebuild->next.manifest.seal);
    rebuild->next.erased = current->erasing.size;
    return error;
}

static const struct error *has_any(struct edition *edition, struct arena *arena,
                                   const Manifest *manifest, struct bytes_list members, bool *any) {
    struct placed_row *found = ARENA_NEW(arena, struct placed_row, members.count);
    for (size_t i = 0; i < members.count; i++) {
        found[i].row.member = members.items[i];
    }
    const struct error *error = mirror_load(&edition->mirror, arena, manifest);
    const struct list *list = error ? nullptr : mirror_open(&edition->mirror, arena);
    error = error ? error : list->find(list, arena, found, members.count);
    for (size_t i = 0; !error && i < members.count; i++) {
        *any |= found[i].position != UNRANKED;
    }
    return error;
}

const struct error *final_amend(struct edition *edition, struct arena *arena,
                                struct situation *situation, struct bytes_list members,
                                const char *reason) {
    struct published *current = &situation->published;
    bool any = false;
    const struct error *error = has_any(edition, arena, &current->manifest, members, &any);
    if (!any) {
        return error;
    }
    struct rebuild rebuild;
    error = copy_final(&rebuild, edition, arena, current, members);
    Manifest *manifest = &rebuild.next.manifest;
    error = error ? error : seal_next_version(&rebuild);
    manifest->seal.disqualified = current->manifest.rows - manifest->base.rows;
    g_strlcpy(manifest->seal.reason, reason, sizeof manifest->seal.reason);
    return rebuild_end(&rebuild, error);
}
