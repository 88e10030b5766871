/* Reads use plain commands, which cost Redis far less than scripts. A member is in exactly one
 * cell, so a hit is always right. A miss is right only if the partition has not split since this
 * replica last looked, which is checked afterwards. */
#include "ranking/store/score_layout.h"

/* Leaves in `lookups` those that found nothing. */
static const struct error *look_in_cells(struct arena *arena, struct lookup *lookups,
                                         size_t *count) {
    struct lookup *end = lookups + *count;
    for (struct lookup *lookup = lookups; lookup < end; lookup++) {
        lookup->cells = lookup->partition->cells;
        uint32_t cell = member_cell(lookup->partition, lookup->hash, lookup->cells);
        struct bytes key =
            (lookup->metadata ? metadata_key : cell_key)(arena, lookup->partition, cell);
        lookup->command = redis_read(lookup->scores->store.redis, arena, "HGET", key,
                                     BYTES_LIST(lookup->row->row.member));
    }
    const struct error *error = nullptr;
    *count = 0;
    for (struct lookup *lookup = lookups; !error && lookup < end; lookup++) {
        const struct reply *stored = nullptr;
        error = redis_wait(lookup->command, &stored);
        if (lookup->metadata) {
            *lookup->metadata = stored->text;
        } else if (!error) {
            error = score_decode(arena, lookup->scores->store, stored->text, lookup->row);
        }
        if (stored->type != REPLY_STRING) {
            lookups[(*count)++] = *lookup;
        }
    }
    return error;
}

/* Leaves in `lookups` those that may have looked in the wrong cell. */
static const struct error *confirm_misses(struct arena *arena, struct lookup *lookups,
                                          size_t *count) {
    struct lookup *end = lookups + *count;
    for (struct lookup *lookup = lookups; lookup < end; lookup++) {
        lookup->command = partition_ask_cells(lookup->partition, arena);
    }
    const struct error *error = nullptr;
    *count = 0;
    for (struct lookup *lookup = lookups; !error && lookup < end; lookup++) {
        uint32_t cells_now = 0;
        error = partition_take_cells(lookup->partition, lookup->command, &cells_now);
        if (member_cell(lookup->partition, lookup->hash, cells_now) !=
            member_cell(lookup->partition, lookup->hash, lookup->cells)) {
            lookups[(*count)++] = *lookup;
        }
    }
    return error;
}

const struct error *scores_look_up(struct arena *arena, struct lookup *lookups, size_t count) {
    const struct error *error =
        count ? redis_await_room(lookups[0].scores->store.redis, count) : nullptr;
    for (struct lookup *lookup = lookups; lookup < lookups + count; lookup++) {
        lookup->hash = member_hash(lookup->row->row.member);
        lookup->partition = partition_of(lookup->scores, lookup->hash);
    }
    while (!error && count > 0) {
        error = look_in_cells(arena, lookups, &count);
        error = error ? error : confirm_misses(arena, lookups, &count);
    }
    return error;
}

const struct error *scores_get(struct scores *scores, struct arena *arena, struct live_row *rows,
                               size_t count) {
    struct lookup *lookups = arena_alloc(arena, count * sizeof *lookups);
    for (size_t i = 0; i < count; i++) {
        lookups[i] = (struct lookup){scores, .row = &rows[i]};
    }
    return scores_look_up(arena, lookups, count);
}
