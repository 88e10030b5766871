/* An edge is stored in two slots, so a change takes three steps:
 *
 *  1. follow.lua, in the follower's slot, is the change itself. It gives the edge a version and
 *     records a job, whose id says it all:  version:7  "+" or "-"  target:6  follower's id
 *  2. mirror.lua, in the target's slot, updates the followers unless they have a newer version.
 *  3. confirm.lua, in the follower's slot, marks the edge as mirrored and finishes the job.
 *
 * The call does all three. If it dies after the first, the job does the rest, and until then the
 * follower's reads pull that author's posts. */
#include "feed/graph.h"

#include "base/limits.h"
#include "feed/authors.h"
#include "feed/ref.h"

#include "confirm.lua.h"
#include "follow.lua.h"
#include "mirror.lua.h"

enum {
    TARGET_AT = STAMP_SIZE + 1,
    FOLLOWER_AT = TARGET_AT + AUTHOR_SIZE,
    TOO_MANY = 1,
};

static struct job_keys job_keys_of(struct arena *arena, struct bytes user_id) {
    return job_keys(arena, &mirror_job, shard_of_author(preferred_author(user_id)));
}

static const struct error *mirror_all(struct redis *redis, struct arena *arena,
                                      struct bytes_list jobs) {
    struct redis_command **commands = ARENA_NEW(arena, struct redis_command *, jobs.count);
    for (size_t i = 0; i < jobs.count; i++) {
        uint64_t target = bytes_get_number(jobs.items[i].data + TARGET_AT, AUTHOR_SIZE);
        commands[i] = redis_eval(redis, arena, &mirror_lua,
                                 BYTES_LIST(author_key(arena, KEY_FOLLOWERS, target)),
                                 BYTES_LIST(jobs.items[i]));
    }
    const struct error *error = redis_wait_all(commands, jobs.count);
    for (size_t i = 0; !error && i < jobs.count; i++) {
        struct bytes follower = bytes_after(jobs.items[i], FOLLOWER_AT);
        struct job_keys keys = job_keys_of(arena, follower);
        commands[i] =
            redis_eval(redis, arena, &confirm_lua,
                       BYTES_LIST(user_key(arena, KEY_FOLLOWING, follower), keys.jobs, keys.leases),
                       BYTES_LIST(jobs.items[i]));
    }
    return error ? error : redis_wait_all(commands, jobs.count);
}

static const struct error *mirror_step(void *context, struct arena *arena, struct job *job) {
    struct feed *feed = context;
    if (job->id.size <= FOLLOWER_AT) {
        return error_new(arena, REASON_DAMAGED_DATA, "a follow's job is damaged");
    }
    return mirror_all(feed->background_redis, arena, BYTES_LIST(job->id));
}

const struct job_kind mirror_job = {"mirrors", FEED_SHARDS, shard_tag, mirror_step};

static struct redis_command *send_change(struct feed *feed, struct arena *arena, bool follow,
                                         struct bytes user_id, uint64_t target) {
    return redis_eval(
        feed->redis, arena, &follow_lua,
        BYTES_LIST(user_key(arena, KEY_USER, user_id), user_key(arena, KEY_FOLLOWING, user_id),
                   user_key(arena, KEY_INBOX, user_id), job_keys_of(arena, user_id).jobs),
        BYTES_LIST(bytes_of_number(arena, target, AUTHOR_SIZE), follow ? BYTES("+") : BYTES("-"),
                   user_id, bytes_decimal(arena, LIMIT_FOLLOWING)));
}

/* Returns the jobs that the changes recorded. */
static struct bytes_list change_all(struct feed *feed, struct arena *arena, bool follow,
                                    struct edge **edges, const struct author *targets,
                                    size_t count) {
    struct redis_command **commands = ARENA_NEW(arena, struct redis_command *, count);
    for (size_t i = 0; i < count; i++) {
        if (targets[i].known) {
            commands[i] = send_change(feed, arena, follow, edges[i]->user_id, targets[i].number);
        }
    }
    struct bytes *jobs = arena_alloc(arena, count * sizeof *jobs);
    size_t job_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!commands[i]) {
            continue;
        }
        const struct reply *reply = NULL;
        edges[i]->error = redis_wait(commands[i], &reply);
        if (reply->type == REPLY_STRING) {
            jobs[job_count++] = reply->text;
        } else if (reply->integer == TOO_MANY) {
            edges[i]->error = error_new(arena, REASON_LIMIT_REACHED,
                                        "user_id already follows %d others", LIMIT_FOLLOWING);
        }
    }
    return (struct bytes_list){jobs, job_count};
}

void graph_change(struct feed *feed, struct arena *arena, bool follow, struct edge *edges,
                  size_t count) {
    struct edge **valid = ARENA_NEW(arena, struct edge *, count);
    struct author *targets = ARENA_NEW(arena, struct author, count);
    size_t valid_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!edges[i].error) {
            targets[valid_count].id = edges[i].target_id;
            valid[valid_count++] = &edges[i];
        }
    }
    const struct error *error = redis_await_room(feed->redis, valid_count);
    error = error ? error : authors_resolve(feed->redis, arena, targets, valid_count, follow);
    if (error) {
        for (size_t i = 0; i < valid_count; i++) {
            valid[i]->error = error;
        }
        return;
    }
    /* If mirroring fails, the changes stand all the same, and their jobs finish them. */
    mirror_all(feed->redis, arena, change_all(feed, arena, follow, valid, targets, valid_count));
}

static const struct error *await_count(struct redis_command *command, int64_t *count) {
    const struct reply *reply = NULL;
    const struct error *error = redis_wait(command, &reply);
    *count = reply->integer;
    return error;
}

const struct error *graph_count(struct feed *feed, struct arena *arena, struct bytes user_id,
                                struct user_counts *counts) {
    *counts = (struct user_counts){0};
    struct redis_command *following =
        redis_read(feed->redis, arena, "HLEN", user_key(arena, KEY_FOLLOWING, user_id), BYTES_NONE);
    struct author author = {.id = user_id};
    const struct error *error = authors_resolve(feed->redis, arena, &author, 1, false);
    error = error ? error : await_count(following, &counts->following);
    if (error || !author.known) {
        return error;
    }
    struct redis_command *followers =
        redis_read(feed->redis, arena, "ZCOUNT", author_key(arena, KEY_FOLLOWERS, author.number),
                   BYTES_LIST(BYTES("1"), BYTES("+inf")));
    struct redis_command *posts = redis_read(
        feed->redis, arena, "ZCARD", author_key(arena, KEY_TIMELINE, author.number), BYTES_NONE);
    error = await_count(followers, &counts->followers);
    return error ? error : await_count(posts, &counts->posts);
}
