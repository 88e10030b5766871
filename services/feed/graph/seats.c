#include "feed/graph/seats.h"

#include "feed/chores.h"

#include "reserve_seat.lua.h"
#include "tally.lua.h"
#include "update_seat.lua.h"

enum {
    PAGES_PER_TALLY = 100,
    NUMBER_SIZE = 4,
    OUTCOME_SIZE = 5,
};

static uint64_t page_of(const struct edge *edge) {
    return (edge->seat - 1) / SEATS_PER_PAGE;
}

static struct bytes numbered(struct arena *arena, uint64_t author, uint64_t number) {
    return bytes_join(
        arena, BYTES_LIST(bytes_decimal(arena, author), BYTES("."), bytes_decimal(arena, number)));
}

struct bytes seats_field(struct arena *arena, enum relation relation) {
    return bytes_join(arena, BYTES_LIST(BYTES("seats"), bytes_decimal(arena, relation)));
}

static size_t shard_of_page(uint64_t author, uint64_t page) {
    return (shard_of_author(author) + page) % FEED_SHARDS;
}

struct bytes seats_page_key(struct arena *arena, enum relation relation, uint64_t author,
                            uint64_t page) {
    static const char *const kinds[RELATIONS] = {"followers:", "muters:", "blockers:"};
    return shard_key(arena, shard_of_page(author, page), bytes_of(kinds[relation]),
                     numbered(arena, author, page));
}

static struct bytes left_key(struct arena *arena, struct bytes page_key) {
    return bytes_join(arena, BYTES_LIST(page_key, BYTES(":left")));
}

static struct bytes tally_key(struct arena *arena, uint64_t author, uint64_t page) {
    return page < PAGES_PER_TALLY ? author_key(arena, KEY_AUTHOR, author)
                                  : shard_key(arena, shard_of_author(author), BYTES("tally:"),
                                              numbered(arena, author, page / PAGES_PER_TALLY));
}

static size_t target_keys(struct arena *arena, const struct edge *edge, struct bytes *keys) {
    keys[0] = author_key(arena, KEY_AUTHOR, edge->target);
    keys[1] = edge_key(arena, RELATION_BLOCK, edge->target_id);
    return 2;
}

void seats_reserve(struct redis *redis, struct arena *arena, struct edge *edges, size_t count) {
    edges_run(redis, arena, &(struct edge_script){&reserve_seat_lua, .keys = target_keys}, edges,
              count);
}

static size_t page_keys(struct arena *arena, const struct edge *edge, struct bytes *keys) {
    keys[0] = seats_page_key(arena, edge->relation, edge->target, page_of(edge));
    keys[1] = left_key(arena, keys[0]);
    keys[2] = job_keys(arena, &chore_job, shard_of_page(edge->target, page_of(edge))).done;
    return 3;
}

static size_t tally_keys(struct arena *arena, const struct edge *edge, struct bytes *keys) {
    size_t count = target_keys(arena, edge, keys);
    keys[count] = tally_key(arena, edge->target, page_of(edge));
    keys[count + 1] = job_keys(arena, &chore_job, shard_of_author(edge->target)).done;
    return count + 2;
}

static struct bytes tally_argument(struct arena *arena, const struct edge *edge) {
    return bytes_join(
        arena, BYTES_LIST(bytes_of_number(arena, page_of(edge), NUMBER_SIZE),
                          bytes_of_number(arena, (uint64_t)edge->reply->integer, OUTCOME_SIZE),
                          edge_encode(arena, edge)));
}

/* The erasure may have cleared these pages already, so what was just written is taken back. */
static void tidy_erased(struct redis *redis, struct arena *arena, struct edge *edges,
                        size_t count) {
    struct redis_command **commands = ARENA_NEW(arena, struct redis_command *, 2 * count);
    for (size_t i = 0; i < count; i++) {
        if (edge_is_open(&edges[i]) && edges[i].reply->integer == SEAT_TARGET_GONE) {
            struct bytes page =
                seats_page_key(arena, edges[i].relation, edges[i].target, page_of(&edges[i]));
            struct bytes place =
                bytes_of_number(arena, (edges[i].seat - 1) % SEATS_PER_PAGE, SEAT_IN_PAGE_SIZE);
            commands[2 * i] =
                redis_write(redis, arena, "HDEL", page,
                            BYTES_LIST(bytes_join(arena, BYTES_LIST(place, edges[i].user_id))));
            commands[2 * i + 1] =
                redis_write(redis, arena, "UNLINK", left_key(arena, page), BYTES_NONE);
        }
    }
    for (size_t i = 0; i < count; i++) {
        edges[i].error = commands[2 * i] ? redis_wait_all(&commands[2 * i], 2) : edges[i].error;
    }
}

void seats_update(struct redis *redis, struct arena *arena, struct edge *edges, size_t count) {
    struct bytes window = bytes_signed_decimal(arena, redis_failover_window_ms(redis));
    edges_run(redis, arena, &(struct edge_script){&update_seat_lua, page_keys, .last = window},
              edges, count);
    edges_run(redis, arena, &(struct edge_script){&tally_lua, tally_keys, tally_argument, window},
              edges, count);
    tidy_erased(redis, arena, edges, count);
}

const struct error *seats_delete_page(struct redis *redis, struct arena *arena,
                                      enum relation relation, uint64_t author, uint64_t page) {
    struct bytes key = seats_page_key(arena, relation, author, page);
    struct redis_command *commands[] = {
        redis_write(redis, arena, "UNLINK", key, BYTES_NONE),
        redis_write(redis, arena, "UNLINK", left_key(arena, key), BYTES_NONE),
        redis_write(redis, arena, "UNLINK", tally_key(arena, author, page), BYTES_NONE),
    };
    return redis_wait_all(commands, G_N_ELEMENTS(commands));
}
