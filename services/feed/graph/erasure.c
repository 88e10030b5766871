#include "feed/graph/erasure.h"

#include "feed/chores.h"
#include "feed/graph/relations.h"
#include "feed/graph/seats.h"
#include "feed/news/bulletin.h"

#include "erase_user.lua.h"

#define KEY_ERASED BYTES("erased:")
#define KEY_ERASING BYTES("erasing:")

enum {
    EDGES_AT_ONCE = 500,
    STEPS_IN_THE_CALL = 20,
};

struct erasure {
    struct feed *feed;
    struct arena *arena;
    struct author user;
};

static struct bytes set_aside_key(const struct erasure *erasure, enum relation relation) {
    struct arena *arena = erasure->arena;
    return bytes_join(arena, BYTES_LIST(author_key(arena, KEY_ERASED, erasure->user.number),
                                        BYTES("."), bytes_decimal(arena, relation)));
}

static struct news news_of(const struct erasure *erasure) {
    return (struct news){NEWS_ERASED, {.author = erasure->user.number}};
}

static const struct error *give_up_seats(const struct erasure *erasure, enum relation relation) {
    struct redis *redis = erasure->feed->redis;
    struct arena *arena = erasure->arena;
    struct bytes key = set_aside_key(erasure, relation);
    const struct reply *stored = nullptr;
    const struct error *error =
        redis_wait(redis_read(redis, arena, "HGETALL", key, BYTES_NONE), &stored);
    size_t count = stored->count / 2;
    struct edge *edges = ARENA_NEW(arena, struct edge, count);
    for (size_t i = 0; i < count; i++) {
        edges[i] =
            (struct edge){relation, erasure->user.id, stored->items[2 * i].text, .ending = true};
        edge_read(&edges[i], stored->items[2 * i + 1].text);
    }
    for (size_t first = 0; !error && first < count; first += EDGES_AT_ONCE) {
        seats_update(redis, arena, edges + first, MIN(EDGES_AT_ONCE, count - first));
        error = edges_first_error(edges + first, MIN(EDGES_AT_ONCE, count - first));
        /* They had no chores of their own, but after a failover they may need them. */
        if (!error && redis_failover_window_ms(redis) > 0) {
            error = relations_drop_chores(redis, arena, edges + first,
                                          MIN(EDGES_AT_ONCE, count - first));
        }
    }
    return error || count == 0
               ? error
               : redis_wait(redis_write(redis, arena, "UNLINK", key, BYTES_NONE), nullptr);
}

static const struct error *make_unseen(const struct erasure *erasure) {
    struct redis *redis = erasure->feed->redis;
    struct arena *arena = erasure->arena;
    struct news news = news_of(erasure);
    const struct error *error = bulletin_announce(redis, arena, &news, 1);
    for (enum relation relation = 0; !error && relation < RELATIONS; relation++) {
        error = give_up_seats(erasure, relation);
    }
    struct bytes note = user_key(arena, KEY_ERASING, erasure->user.id);
    return error ? error
                 : redis_wait(redis_write(redis, arena, "UNLINK", note, BYTES_NONE), nullptr);
}

static const struct error *clear_page(const struct erasure *erasure, enum relation relation,
                                      uint64_t page) {
    struct redis *redis = erasure->feed->redis;
    struct arena *arena = erasure->arena;
    uint64_t author = erasure->user.number;
    const struct reply *taken = nullptr;
    const struct error *error =
        redis_wait(redis_read(redis, arena, "HKEYS", seats_page_key(arena, relation, author, page),
                              BYTES_NONE),
                   &taken);
    size_t count = taken->count;
    struct edge *edges = ARENA_NEW(arena, struct edge, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t seat = page * SEATS_PER_PAGE + seats_place_in_page(taken->items[i].text) + 1;
        edges[i] = (struct edge){relation, seats_occupant(taken->items[i].text), erasure->user.id,
                                 .target = author, .seat = seat};
    }
    relations_end(erasure->feed, arena, edges, count);
    error = error ? error : edges_first_error(edges, count);
    return error ? error : seats_delete_page(redis, arena, relation, author, page);
}

/* The pages are counted through all relations, from 0. Past the last, it ends the erasure. */
static const struct error *clear_nth_page(const struct erasure *erasure, uint64_t page,
                                          bool *ended) {
    struct redis *redis = erasure->feed->redis;
    struct arena *arena = erasure->arena;
    struct bytes record = author_key(arena, KEY_ERASED, erasure->user.number);
    for (enum relation relation = 0; relation < RELATIONS; relation++) {
        const struct reply *seats = nullptr;
        const struct error *error = redis_wait(
            redis_read(redis, arena, "HGET", record, BYTES_LIST(seats_field(arena, relation))),
            &seats);
        uint64_t pages = seats_pages((uint64_t)reply_number(seats));
        if (error || page < pages) {
            return error ? error : clear_page(erasure, relation, page);
        }
        page -= pages;
    }
    *ended = true;
    return redis_wait(redis_write(redis, arena, "UNLINK", record, BYTES_NONE), nullptr);
}

const struct error *erasure_step(struct feed *feed, struct arena *arena, struct job *job) {
    const struct erasure erasure = {
        feed, arena, {bytes_after(job->id, NEWS_SIZE), ref_get(news_ref_in(job->id)).author}};
    bool ended = false;
    const struct error *error = job->cursor == 0
                                    ? make_unseen(&erasure)
                                    : clear_nth_page(&erasure, job->cursor - 1, &ended);
    job->cursor = error ? job->cursor : ended ? 0 : job->cursor + 1;
    return error;
}

static struct redis_command *send_erasure(struct erasure *erasure, struct job *chore) {
    struct arena *arena = erasure->arena;
    struct bytes id = erasure->user.id;
    bool enrolled = erasure->user.number != NO_AUTHOR;
    uint64_t number = erasure->user.number = enrolled ? erasure->user.number : author_invent(id);
    *chore =
        (struct job){shard_of_user(id),
                     .id = bytes_join(arena, BYTES_LIST(news_encode(arena, news_of(erasure)), id))};
    return redis_eval(
        erasure->feed->redis, arena, &erase_user_lua,
        BYTES_LIST(user_key(arena, KEY_USER, id), user_key(arena, KEY_ERASING, id),
                   job_keys(arena, &chore_job, chore->shard).jobs,
                   roll_key(arena, roll_part_of(id)), author_key(arena, KEY_AUTHOR, number),
                   author_key(arena, KEY_ERASED, number), edge_key(arena, RELATION_FOLLOW, id),
                   set_aside_key(erasure, RELATION_FOLLOW), edge_key(arena, RELATION_MUTE, id),
                   set_aside_key(erasure, RELATION_MUTE), edge_key(arena, RELATION_BLOCK, id),
                   set_aside_key(erasure, RELATION_BLOCK), user_key(arena, KEY_INBOX, id),
                   author_key(arena, KEY_POSTS, number), author_key(arena, KEY_TIMELINE, number),
                   author_key(arena, KEY_NEWEST, number), author_key(arena, KEY_IMPORTS, number)),
        BYTES_LIST(bytes_of_number(arena, number, AUTHOR_SIZE), bytes_decimal(arena, enrolled),
                   chore->id, id));
}

/* This may be the retry of a call that died, and whose chore nobody has taken over yet. */
static const struct error *catch_up(struct erasure erasure) {
    const struct reply *number = nullptr;
    const struct error *error =
        redis_wait(redis_read(erasure.feed->redis, erasure.arena, "GET",
                              user_key(erasure.arena, KEY_ERASING, erasure.user.id), BYTES_NONE),
                   &number);
    erasure.user.number = bytes_get_number(number->text.data, number->text.size);
    return erasure.user.number == NO_AUTHOR
               ? error
               : error_after_writing(erasure.arena, make_unseen(&erasure));
}

static const struct error *begin(struct erasure *erasure, struct job *chore) {
    const struct error *error = nullptr;
    for (bool begun = false; !error && !begun;) {
        const struct reply *reply = nullptr;
        error = catch_up(*erasure);
        error =
            error ? error
                  : authors_resolve(erasure->feed->redis, erasure->arena, &erasure->user, 1, false);
        error = error ? error : redis_wait(send_erasure(erasure, chore), &reply);
        begun = reply && reply->integer == 1;
    }
    return error;
}

const struct error *erasure_run(struct feed *feed, struct arena *arena, struct bytes user_id) {
    struct job chore = {};
    const struct error *error = begin(&(struct erasure){feed, arena, {.id = user_id}}, &chore);
    error = error ? error : error_after_writing(arena, erasure_step(feed, arena, &chore));
    if (error) {
        return error;
    }
    for (size_t steps = 0; !error && chore.cursor != 0 && steps < STEPS_IN_THE_CALL; steps++) {
        error = erasure_step(feed, arena, &chore);
    }
    if (chore.cursor == 0) {
        redis_wait(job_finish(feed->redis, arena, &chore_job, chore), nullptr);
    } else {
        job_runner_add(feed->chores, chore);
    }
    return nullptr;
}
