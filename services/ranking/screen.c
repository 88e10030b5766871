#include "ranking/screen.h"

struct screen screen_new(struct arena *arena, struct board *board, size_t most_named) {
    size_t slot_count = (size_t)1 << g_bit_storage(2 * most_named);
    return (struct screen){
        .arena = arena,
        .board = board,
        .named = arena_alloc(arena, most_named * sizeof(struct live_row)),
        .slots = ARENA_NEW(arena, uint32_t, slot_count),
        .slot_mask = slot_count - 1,
    };
}

struct live_row *screen_name(struct screen *screen, struct bytes member) {
    size_t slot = bytes_hash(member, screen->board->record.incarnation) & screen->slot_mask;
    for (; screen->slots[slot]; slot = (slot + 1) & screen->slot_mask) {
        struct live_row *named = &screen->named[screen->slots[slot] - 1];
        if (bytes_equal(named->row.member, member)) {
            return named;
        }
    }
    struct live_row *named = &screen->named[screen->named_count++];
    screen->slots[slot] = (uint32_t)screen->named_count;
    *named = (struct live_row){.row.member = member, .position = UNRANKED};
    return named;
}

void screen_name_all(struct screen *screen, char *const *ids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        screen_name(screen, bytes_of(ids[i]));
    }
}

const struct error *screen_splice(struct screen *screen, int64_t min_version) {
    if (min_version < 0) {
        return error_new(screen->arena, REASON_INVALID_ARGUMENT, "min_version is negative");
    }
    struct snapshot snapshot;
    const struct error *error =
        follower_get(screen->board->follower, screen->arena, min_version, &snapshot);
    if (error) {
        return error;
    }
    screen->manifest = snapshot.manifest;
    return splice_open(screen->arena, snapshot.list, screen->named, screen->named_count,
                       &screen->list);
}

const struct error *screen_load(struct screen *screen, int64_t min_version) {
    const struct error *error =
        scores_get(screen->board->scores, screen->arena, screen->named, screen->named_count);
    return error ? error : screen_splice(screen, min_version);
}

const struct error *screen_read(const struct screen *screen, struct window window,
                                struct row **rows) {
    *rows = arena_alloc(screen->arena, window.count * sizeof **rows);
    return screen->list->read(screen->list, screen->arena, window.first, *rows, window.count);
}

Rankfeed__V1__View *screen_view(const struct screen *screen) {
    return manifest_view(screen->arena, &screen->manifest, &screen->board->record.cadence,
                         screen->list->total);
}
