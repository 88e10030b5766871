#include "feed/graph/lists.h"

#include "feed/graph/seats.h"
#include "rpc/message.h"

#include <stdlib.h>

enum {
    SEAT_CURSOR_SIZE = 8,
    MOST_PAGES_LOOKED_AT = 64,
    ROLL_PARTS = 1 << ROLL_PART_BITS,
    MOST_PARTS_AT_ONCE = 128,
};

const struct error *lists_count(struct feed *feed, struct arena *arena, struct bytes user_id,
                                struct user_counts *counts) {
    struct author author = {.id = user_id};
    const struct error *error = authors_resolve(feed->redis, arena, &author, 1, false);
    if (error) {
        return error;
    }
    struct redis_command *asked[] = {
        redis_read(feed->redis, arena, "HGET", author_key(arena, KEY_AUTHOR, author.number),
                   BYTES_LIST(BYTES("followers"))),
        redis_read(feed->redis, arena, "HLEN", edge_key(arena, RELATION_FOLLOW, user_id),
                   BYTES_NONE),
        redis_read(feed->redis, arena, "ZCARD", author_key(arena, KEY_TIMELINE, author.number),
                   BYTES_NONE),
    };
    int64_t *results[] = {&counts->followers, &counts->following, &counts->posts};
    for (size_t i = 0; !error && i < G_N_ELEMENTS(asked); i++) {
        const struct reply *reply = nullptr;
        error = redis_wait(asked[i], &reply);
        *results[i] = reply->type == REPLY_STRING ? reply_number(reply) : reply->integer;
    }
    return error;
}

static int compare_targets(const void *a, const void *b) {
    return bytes_compare(((const struct author *)a)->id, ((const struct author *)b)->id);
}

/* An erased user's edges are ended in the background, so they may still be here. */
static const struct error *add_existing(struct feed *feed, struct arena *arena,
                                        const struct author *targets, size_t count,
                                        struct user_page *page) {
    struct redis_command **asked = ARENA_NEW(arena, struct redis_command *, count);
    const struct error *error = redis_await_room(feed->redis, count);
    for (size_t i = 0; !error && i < count; i++) {
        asked[i] = redis_read(feed->redis, arena, "EXISTS",
                              author_key(arena, KEY_AUTHOR, targets[i].number), BYTES_NONE);
    }
    for (size_t i = 0; !error && i < count; i++) {
        const struct reply *exists = nullptr;
        error = redis_wait(asked[i], &exists);
        if (exists->integer == 1) {
            page->ids[page->count++] = message_string(targets[i].id.data);
        }
    }
    return error;
}

const struct error *lists_targets(struct feed *feed, struct arena *arena, enum relation relation,
                                  struct bytes user_id, struct user_page *page) {
    const struct reply *edges = nullptr;
    const struct error *error = redis_wait(
        redis_read(feed->redis, arena, "HGETALL", edge_key(arena, relation, user_id), BYTES_NONE),
        &edges);
    struct author *targets = ARENA_NEW(arena, struct author, edges->count / 2);
    size_t count = 0;
    for (size_t i = 0; i + 1 < edges->count; i += 2) {
        struct edge edge;
        if (edge_read(&edge, edges->items[i + 1].text) &&
            bytes_compare(edges->items[i].text, page->cursor) > 0) {
            targets[count++] = (struct author){edges->items[i].text, edge.target};
        }
    }
    qsort(targets, count, sizeof *targets, compare_targets);

    page->ids = ARENA_NEW(arena, char *, MIN(count, page->size));
    size_t done = 0;
    while (!error && done < count && page->count < page->size) {
        size_t wanted = MIN(count - done, page->size - page->count);
        error = add_existing(feed, arena, targets + done, wanted, page);
        done += wanted;
    }
    page->cursor = done > 0 && done < count ? targets[done - 1].id : BYTES("");
    return error;
}

static int compare_fields(const void *a, const void *b) {
    return bytes_compare(((const struct reply *)b)->text, ((const struct reply *)a)->text);
}

/* Takes followers from the page of seat `*next`, from there down, and lowers that. A cursor is a
 * seat, and perhaps the occupant at which to go on. */
static const struct error *read_seats(struct feed *feed, struct arena *arena, uint64_t author,
                                      uint64_t *next, struct bytes occupant,
                                      struct user_page *page) {
    uint64_t number = (*next - 1) / SEATS_PER_PAGE;
    const struct reply *taken = nullptr;
    const struct error *error =
        redis_wait(redis_read(feed->redis, arena, "HKEYS",
                              seats_page_key(arena, RELATION_FOLLOW, author, number), BYTES_NONE),
                   &taken);
    if (taken->count > 1) {
        qsort(taken->items, taken->count, sizeof *taken->items, compare_fields);
    }
    for (size_t i = 0; i < taken->count && page->cursor.size == 0; i++) {
        uint64_t seat = number * SEATS_PER_PAGE + seats_place_in_page(taken->items[i].text) + 1;
        struct bytes id = seats_occupant(taken->items[i].text);
        if (seat > *next || (seat == *next && occupant.size && bytes_compare(id, occupant) > 0)) {
            continue;
        }
        if (page->count == page->size) {
            page->cursor =
                bytes_join(arena, BYTES_LIST(bytes_of_number(arena, seat, SEAT_CURSOR_SIZE), id));
        } else {
            page->ids[page->count++] = message_string(id.data);
        }
    }
    *next = number * SEATS_PER_PAGE;
    return error;
}

const struct error *lists_followers(struct feed *feed, struct arena *arena, struct bytes user_id,
                                    struct user_page *page) {
    struct author author = {.id = user_id};
    const struct reply *seats = nullptr;
    const struct error *error = authors_resolve(feed->redis, arena, &author, 1, false);
    error = error ? error
                  : redis_wait(redis_read(feed->redis, arena, "HGET",
                                          author_key(arena, KEY_AUTHOR, author.number),
                                          BYTES_LIST(seats_field(arena, RELATION_FOLLOW))),
                               &seats);
    if (error) {
        return error;
    }
    uint64_t next = (uint64_t)reply_number(seats);
    struct bytes occupant = BYTES("");
    if (page->cursor.size >= SEAT_CURSOR_SIZE) {
        next = MIN(next, bytes_get_number(page->cursor.data, SEAT_CURSOR_SIZE));
        occupant = bytes_after(page->cursor, SEAT_CURSOR_SIZE);
    }
    page->cursor = BYTES("");
    page->ids = ARENA_NEW(arena, char *, page->size);
    for (size_t looked = 0; !error && next > 0 && page->cursor.size == 0; looked++) {
        if (looked == MOST_PAGES_LOOKED_AT) {
            page->cursor = bytes_of_number(arena, next, SEAT_CURSOR_SIZE);
        } else {
            error = read_seats(feed, arena, author.number, &next,
                               looked == 0 ? occupant : BYTES(""), page);
        }
    }
    return error;
}

static struct redis_command *ask_roll(struct redis *redis, struct arena *arena, size_t part,
                                      struct bytes after, size_t most) {
    return redis_read(redis, arena, "ZRANGEBYLEX", roll_key(arena, part),
                      BYTES_LIST(bytes_join(arena, BYTES_LIST(BYTES("("), after)), BYTES("+"),
                                 BYTES("LIMIT"), BYTES("0"), bytes_decimal(arena, most)));
}

/* The cursor is the last id given. Parts may be empty or huge, so ever more are read at once. */
const struct error *lists_authors(struct feed *feed, struct arena *arena, struct user_page *page) {
    size_t wanted = page->size + 1;
    size_t part = page->cursor.size ? roll_part_of(page->cursor) : 0;
    page->ids = ARENA_NEW(arena, char *, wanted);
    const struct error *error = nullptr;
    for (size_t at_once = 1; !error && part < ROLL_PARTS && page->count < wanted;
         at_once = MIN(2 * at_once, MOST_PARTS_AT_ONCE)) {
        struct redis_command *asked[MOST_PARTS_AT_ONCE];
        size_t count = MIN(at_once, ROLL_PARTS - part);
        for (size_t i = 0; i < count; i++) {
            asked[i] = ask_roll(feed->redis, arena, part++, page->cursor, wanted - page->count);
            page->cursor = BYTES("");
        }
        for (size_t i = 0; !error && i < count; i++) {
            const struct reply *ids = nullptr;
            error = redis_wait(asked[i], &ids);
            for (size_t j = 0; j < ids->count && page->count < wanted; j++) {
                page->ids[page->count++] = message_string(ids->items[j].text.data);
            }
        }
    }
    if (page->count == wanted) {
        page->cursor = bytes_of(page->ids[--page->count - 1]);
    }
    return error;
}
