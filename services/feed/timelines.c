/* Most authors have little to add to a page, so each is first asked for a few posts, and only
 * those whose last one got in are asked for more. */
#include "feed/timelines.h"

#include <glib.h>

enum {
    FEWEST_PER_AUTHOR = 4,
    GROWTH = 4,
};

struct cursor {
    uint64_t author;
    struct ref before;
    struct redis_command *command;
    const struct reply *stamps;
};

static struct bytes upper_bound(struct arena *arena, const struct cursor *cursor) {
    if (cursor->before.stamp == REF_AFTER_ALL.stamp) {
        return BYTES("+");
    }
    bool same_stamp_is_older = cursor->author < cursor->before.author;
    return bytes_join(arena, BYTES_LIST(same_stamp_is_older ? BYTES("[") : BYTES("("),
                                        bytes_of_number(arena, cursor->before.stamp, STAMP_SIZE)));
}

static const struct error *offer_replies(struct arena *arena, struct cursor *cursors, size_t count,
                                         struct selection *selection) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const struct error *error = redis_wait(cursors[i].command, &cursors[i].stamps);
        if (error) {
            return error;
        }
        total += cursors[i].stamps->count;
    }
    struct ref *refs = arena_alloc(arena, total * sizeof *refs);
    struct ref *next = refs;
    for (struct cursor *cursor = cursors; cursor < cursors + count; cursor++) {
        for (size_t i = 0; i < cursor->stamps->count; i++) {
            struct bytes stamp = cursor->stamps->items[i].text;
            cursor->before = (struct ref){bytes_get_number(stamp.data, stamp.size), cursor->author};
            *next++ = cursor->before;
        }
    }
    selection_offer(selection, arena, refs, total);
    return NULL;
}

const struct error *timelines_pull(struct redis *redis, struct arena *arena,
                                   struct author_set authors, bool popular,
                                   struct selection *selection) {
    size_t count = authors.count;
    struct cursor *cursors = arena_alloc(arena, count * sizeof *cursors);
    for (size_t i = 0; i < count; i++) {
        cursors[i] = (struct cursor){.author = authors.numbers[i], .before = selection->before};
    }
    /* A power of two, so that readers of one author tend to send the same command. */
    size_t fair_share = (selection->room - selection->count) / MAX(count, 1);
    size_t limit = MAX((size_t)1 << g_bit_storage(fair_share), FEWEST_PER_AUTHOR);

    const struct error *error = NULL;
    for (; !error && count > 0; limit *= GROWTH) {
        limit = MIN(limit, selection->room);
        struct cursor *end = cursors + count;
        struct bytes most = bytes_decimal(arena, limit);
        for (struct cursor *cursor = cursors; cursor < end; cursor++) {
            cursor->command = (popular ? redis_read_shared : redis_read)(
                redis, arena, "ZREVRANGEBYLEX", author_key(arena, KEY_TIMELINE, cursor->author),
                BYTES_LIST(upper_bound(arena, cursor), BYTES("-"), BYTES("LIMIT"), BYTES("0"),
                           most));
        }
        error = offer_replies(arena, cursors, count, selection);
        count = 0;
        for (struct cursor *cursor = cursors; !error && cursor < end; cursor++) {
            if (cursor->stamps->count == limit &&
                selection_wants_older(selection, cursor->before)) {
                cursors[count++] = *cursor;
            }
        }
    }
    return error;
}
