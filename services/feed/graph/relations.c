/* An edge is in up to three slots: the user's, the target's, and its page's. Making one goes:
 *
 *  1. target   reserve a seat
 *  2. user     store the edge, which does not count yet, and a chore for the rest
 *  3. page     take the seat, so that posts are delivered from now on
 *  4. target   count the page, and check again that the target is there and has no block
 *  5.          for a block: end the follows both ways
 *  6. user     make the edge count, and mark the inbox, so that the next read pulls earlier posts
 *
 * A follow is stored before it checks for a block, and a block before it looks for follows, so one
 * always sees the other. Ending an edge deletes it, with a chore for 3 and 4. */
#include "feed/graph/relations.h"

#include "base/limits.h"
#include "feed/chores.h"
#include "feed/graph/seats.h"
#include "feed/news/bulletin.h"

#include "begin_edge.lua.h"
#include "commit_edge.lua.h"
#include "end_edge.lua.h"

static size_t inbox_keys(struct arena *arena, const struct edge *edge, struct bytes *keys) {
    keys[0] = edge_key(arena, edge->relation, edge->user_id);
    keys[1] = job_keys(arena, &chore_job, shard_of_user(edge->user_id)).jobs;
    keys[2] = user_key(arena, KEY_INBOX, edge->user_id);
    return 3;
}

static size_t block_keys(struct arena *arena, const struct edge *edge, struct bytes *keys) {
    size_t count = inbox_keys(arena, edge, keys);
    keys[count - 1] = edge_key(arena, RELATION_BLOCK, edge->user_id);
    return count;
}

static void fail_open(struct edge *edges, size_t count, const struct error *error) {
    for (size_t i = 0; error && i < count; i++) {
        edges[i].error = edge_is_open(&edges[i]) ? error : edges[i].error;
    }
}

/* An edge to a user who is erased meanwhile was made, and ended by the erasure. */
static void refuse(struct arena *arena, struct edge *edge, int64_t refusal) {
    static const char *const verbs[RELATIONS] = {"follows", "mutes", "blocks"};
    edge->settled = true;
    if (refusal == SEAT_BLOCKED) {
        edge->error =
            error_new(arena, REASON_BLOCKED, "one of user_id and target_id blocks the other");
    } else if (refusal == SEAT_TARGET_CHANGING) {
        edge->error =
            error_new(arena, REASON_STORAGE_UNAVAILABLE, "target_id is being erased; try again");
    } else if (refusal == SEAT_LEFT) {
        edge->error =
            error_new(arena, REASON_STORAGE_UNAVAILABLE, "Redis has failed over; try again");
    } else if (refusal == SEAT_TOO_MANY) {
        edge->error = error_new(
            arena, REASON_LIMIT_REACHED, "user_id already %s %d others", verbs[edge->relation],
            edge->relation == RELATION_FOLLOW ? LIMIT_FOLLOWING : LIMIT_SHUNNED);
    }
}

const struct error *relations_drop_chores(struct redis *redis, struct arena *arena,
                                          const struct edge *edges, size_t count) {
    struct redis_command **commands = arena_alloc(arena, count * sizeof(struct redis_command *));
    size_t sent = 0;
    for (const struct edge *edge = edges; edge < edges + count; edge++) {
        if (edge_is_open(edge)) {
            struct job chore = {shard_of_user(edge->user_id), .id = edge_encode(arena, edge)};
            commands[sent++] = job_finish(redis, arena, &chore_job, chore);
        }
    }
    return redis_wait_all(commands, sent);
}

/* Tells watchers of readers who gain an author, and then drops the chores. */
static void conclude(struct feed *feed, struct arena *arena, struct edge *edges, size_t count) {
    struct news *news = arena_alloc(arena, count * sizeof *news);
    size_t news_count = 0;
    for (const struct edge *edge = edges; edge < edges + count; edge++) {
        news[news_count] = (struct news){NEWS_READER, {.author = user_hash(edge->user_id)}};
        news_count +=
            edge_is_open(edge) &&
            edge->relation == (edge->ending ? RELATION_MUTE : RELATION_FOLLOW) &&
            (news_count == 0 || news[news_count - 1].ref.author != news[news_count].ref.author);
    }
    fail_open(edges, count, bulletin_announce(feed->redis, arena, news, news_count));

    relations_drop_chores(feed->redis, arena, edges, count);
}

/* Ending. */

void relations_end(struct feed *feed, struct arena *arena, struct edge *edges, size_t count) {
    edges_run(feed->redis, arena, &(struct edge_script){&end_edge_lua, .keys = inbox_keys}, edges,
              count);
    /* If the rest fails, they have ended all the same, and their chores finish them. */
    struct edge *ended = arena_alloc(arena, count * sizeof *ended);
    size_t ended_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (edge_is_open(&edges[i]) && edges[i].reply->type == REPLY_STRING) {
            ended[ended_count] = edges[i];
            ended[ended_count].ending = true;
            edge_read(&ended[ended_count++], edges[i].reply->text);
        }
    }
    seats_update(feed->redis, arena, ended, ended_count);
    conclude(feed, arena, ended, ended_count);
}

static struct redis_command *ask_for(struct feed *feed, struct arena *arena,
                                     const struct edge *edge) {
    return redis_read(feed->redis, arena, "HGET", edge_key(arena, edge->relation, edge->user_id),
                      BYTES_LIST(edge->target_id));
}

/* The block is read last, so a chore that comes late ends no follow that was made after it. */
static const struct error *end_follows(struct feed *feed, struct arena *arena,
                                       const struct edge *block) {
    struct edge edges[] = {{RELATION_FOLLOW, block->user_id, .target_id = block->target_id},
                           {RELATION_FOLLOW, block->target_id, .target_id = block->user_id},
                           *block};
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < G_N_ELEMENTS(edges); i++) {
        const struct reply *stored = nullptr;
        error = redis_wait(ask_for(feed, arena, &edges[i]), &stored);
        edge_read(&edges[i], stored->text);
        edges[i].settled = edges[i].seat == 0;
    }
    if (error || edges[2].seat != block->seat) {
        return error;
    }
    relations_end(feed, arena, edges, 2);
    return edges_first_error(edges, 2);
}

/* Making. */

static void finish_making(struct feed *feed, struct arena *arena, struct edge *edges,
                          size_t count) {
    seats_update(feed->redis, arena, edges, count);
    int64_t *refusals = ARENA_NEW(arena, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        struct edge edge = edges[i];
        refusals[i] = edge_is_open(&edge) ? edge.reply->integer : 0;
        if (refusals[i] != 0) {
            relations_end(feed, arena, &edge, 1);
            edges[i].error = edge.error;
            /* Unless a failover gave the seat out twice, it was left by a call that ended this
             * edge. */
            bool had_ended =
                refusals[i] == SEAT_LEFT && !edge.error && edge.reply->type != REPLY_STRING;
            refusals[i] = had_ended ? 0 : refusals[i];
        } else if (edge_is_open(&edge) && edge.relation == RELATION_BLOCK) {
            edges[i].error = end_follows(feed, arena, &edge);
        }
    }
    edges_run(feed->redis, arena, &(struct edge_script){&commit_edge_lua, .keys = inbox_keys},
              edges, count);
    conclude(feed, arena, edges, count);
    for (size_t i = 0; i < count; i++) {
        if (refusals[i] != 0 && !edges[i].error) {
            refuse(arena, &edges[i], refusals[i]);
        }
    }
}

/* Sets each edge's target, and settles those that are there already. One that is to an erased user
 * who had the same id is ended. */
static const struct error *look_up(struct feed *feed, struct arena *arena, struct edge *edges,
                                   size_t count) {
    struct redis_command **asked = ARENA_NEW(arena, struct redis_command *, count);
    struct author *targets = arena_alloc(arena, count * sizeof *targets);
    size_t open = 0;
    for (size_t i = 0; i < count; i++) {
        if (edge_is_open(&edges[i])) {
            asked[i] = ask_for(feed, arena, &edges[i]);
            targets[open++].id = edges[i].target_id;
        }
    }
    const struct error *error = authors_resolve(feed->redis, arena, targets, open, true);
    for (size_t i = 0; !error && i < count; i++) {
        if (asked[i]) {
            const struct reply *stored = nullptr;
            error = redis_wait(asked[i], &stored);
            struct edge old = edges[i];
            edges[i].target = targets++->number;
            edges[i].settled = edge_read(&old, stored->text) && old.target == edges[i].target;
            if (old.seat != 0 && old.target != edges[i].target) {
                relations_end(feed, arena, &old, 1);
                edges[i].error = error_before_writing(arena, old.error);
            }
        }
    }
    return error;
}

void relations_make(struct feed *feed, struct arena *arena, struct edge *edges, size_t count) {
    const struct error *error = redis_await_room(feed->redis, count);
    fail_open(edges, count, error ? error : look_up(feed, arena, edges, count));

    seats_reserve(feed->redis, arena, edges, count);
    for (struct edge *edge = edges; edge < edges + count; edge++) {
        if (edge_is_open(edge) && edge->reply->integer < 0) {
            refuse(arena, edge, edge->reply->integer);
        } else if (edge_is_open(edge)) {
            edge->seat = (uint64_t)edge->reply->integer;
        }
        edge->error = error_before_writing(arena, edge->error);
    }

    edges_run(feed->redis, arena, &(struct edge_script){&begin_edge_lua, .keys = block_keys}, edges,
              count);
    bool *begun = ARENA_NEW(arena, bool, count);
    for (size_t i = 0; i < count; i++) {
        if (edge_is_open(&edges[i]) && edges[i].reply->type != REPLY_STRING) {
            refuse(arena, &edges[i], edges[i].reply->integer);
        } else if (edge_is_open(&edges[i])) {
            edges[i].settled = edge_read(&edges[i], edges[i].reply->text);
            begun[i] = true;
        }
    }

    finish_making(feed, arena, edges, count);
    for (size_t i = 0; i < count; i++) {
        edges[i].error = begun[i] ? error_after_writing(arena, edges[i].error) : edges[i].error;
    }
}

/* After a failover the sides may disagree. It stands if its user has it and no side has ended it.
 */
const struct error *relations_finish(struct feed *feed, struct arena *arena, struct edge *edge) {
    const struct reply *reply = nullptr;
    const struct error *error = redis_wait(ask_for(feed, arena, edge), &reply);
    if (error) {
        return error;
    }
    struct edge stored = *edge;
    edge_read(&stored, reply->text);
    bool stands = stored.target == edge->target && stored.seat == edge->seat;
    if (!stands) {
        edge->ending = true;
        seats_update(feed->redis, arena, edge, 1);
        conclude(feed, arena, edge, 1);
    } else if (edge->ending) {
        relations_end(feed, arena, edge, 1);
    } else {
        finish_making(feed, arena, edge, 1);
    }
    return edge->settled ? nullptr : edge->error;
}
