/* Most authors have little to add to a page. So each is first asked for its few newest posts,
 * which is a single short string, and only those whose last one got in are asked for more. */
#include "feed/timelines.h"

#include <glib.h>

enum { GROWTH = 4 };

struct cursor {
    uint64_t author;
    struct ref before; /* All the author's wanted posts from here on have been offered. */
    bool more;
    struct redis_command *command;
};

struct pull {
    struct redis *redis;
    struct arena *arena;
    struct selection *selection;
    struct cursor *cursors;
    size_t count;
    GArray *found;
};

static void ask_newest(struct pull *pull, bool popular) {
    for (struct cursor *cursor = pull->cursors; cursor < pull->cursors + pull->count; cursor++) {
        cursor->command = (popular ? redis_read_shared : redis_read)(
            pull->redis, pull->arena, "GET", author_key(pull->arena, KEY_NEWEST, cursor->author),
            BYTES_NONE);
    }
}

static void ask_older(struct pull *pull, size_t limit) {
    struct arena *arena = pull->arena;
    for (struct cursor *cursor = pull->cursors; cursor < pull->cursors + pull->count; cursor++) {
        bool same_stamp_is_older = cursor->author < cursor->before.author;
        struct bytes bound =
            bytes_join(arena, BYTES_LIST(same_stamp_is_older ? BYTES("[") : BYTES("("),
                                         bytes_of_number(arena, cursor->before.stamp, STAMP_SIZE)));
        cursor->command = redis_read(
            pull->redis, arena, "ZREVRANGEBYLEX", author_key(arena, KEY_TIMELINE, cursor->author),
            BYTES_LIST(bound, BYTES("-"), BYTES("LIMIT"), BYTES("0"), bytes_decimal(arena, limit)));
    }
}

/* The reply is an array of stamps, or one string of them. It is cut short if it has `limit`. */
static void take_stamps(struct pull *pull, struct cursor *cursor, const struct reply *reply,
                        size_t limit) {
    size_t count = reply->count + reply->text.size / STAMP_SIZE;
    cursor->more = count >= limit;
    for (size_t i = 0; i < count && selection_wants_older(pull->selection, cursor->before); i++) {
        struct bytes stamp = reply->count
                                 ? reply->items[i].text
                                 : (struct bytes){reply->text.data + i * STAMP_SIZE, STAMP_SIZE};
        struct ref ref = {bytes_get_number(stamp.data, stamp.size), cursor->author};
        if (ref_newer(cursor->before, ref)) {
            cursor->before = ref;
            g_array_append_val(pull->found, ref);
        }
    }
}

/* Leaves in the pull only the authors who may have more to give. */
static const struct error *take_replies(struct pull *pull, size_t limit) {
    struct cursor *end = pull->cursors + pull->count;
    for (struct cursor *cursor = pull->cursors; cursor < end; cursor++) {
        const struct reply *reply = NULL;
        const struct error *error = redis_wait(cursor->command, &reply);
        if (error) {
            return error;
        }
        take_stamps(pull, cursor, reply, limit);
        /* Often enough to raise the bar for the next authors, seldom enough to merge cheaply. */
        if (pull->found->len >= pull->selection->room || cursor + 1 == end) {
            selection_offer(pull->selection, pull->arena, (void *)pull->found->data,
                            pull->found->len);
            g_array_set_size(pull->found, 0);
        }
    }
    pull->count = 0;
    for (struct cursor *cursor = pull->cursors; cursor < end; cursor++) {
        if (cursor->more && selection_wants_older(pull->selection, cursor->before)) {
            pull->cursors[pull->count++] = *cursor;
        }
    }
    return NULL;
}

const struct error *timelines_pull(struct redis *redis, struct arena *arena,
                                   struct author_set authors, bool popular,
                                   struct selection *selection) {
    const struct error *error = redis_await_room(redis, authors.count);
    if (error) {
        return error;
    }
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct ref));
    struct cursor *cursors = arena_alloc(arena, authors.count * sizeof *cursors);
    for (size_t i = 0; i < authors.count; i++) {
        cursors[i] = (struct cursor){.author = authors.numbers[i], .before = selection->before};
    }
    struct pull pull = {redis, arena, selection, cursors, authors.count, found};
    ask_newest(&pull, popular);
    error = take_replies(&pull, NEWEST_STAMPS);
    for (size_t limit = selection->room / MAX(pull.count, 1) + 1; !error && pull.count > 0;) {
        limit = MIN(limit * GROWTH, selection->room);
        ask_older(&pull, limit);
        error = take_replies(&pull, limit);
    }
    return error;
}
