#include "feed/posts.h"

#include "base/limits.h"
#include "feed/authors.h"
#include "feed/delivery.h"
#include "feed/post_cache.h"
#include "feed/registry.h"

#include "publish.lua.h"

#include <glib.h>

/* What publish.lua did. */
enum { STORED, QUEUED, REPEATED };

struct draft {
    const struct post *post;
    uint64_t author;
    struct bytes request_id;
};

static const struct error *store(struct feed *feed, struct arena *arena, struct draft draft,
                                 bool registered, const struct reply **reply) {
    struct bytes user_id = draft.post->author_id;
    const struct bytes keys[] = {
        user_key(arena, KEY_USER, user_id),
        author_key(arena, KEY_AUTHOR, draft.author),
        author_key(arena, KEY_TIMELINE, draft.author),
        author_key(arena, KEY_FOLLOWERS, draft.author),
        user_key(arena, KEY_INBOX, user_id),
        job_keys(arena, &delivery_job, shard_of_author(draft.author)).jobs,
        author_key(arena, KEY_NEWEST, draft.author),
        bytes_join(arena, BYTES_LIST(user_key(arena, KEY_REQUEST, user_id), BYTES("\x1f"),
                                     draft.request_id)),
    };
    size_t key_count = G_N_ELEMENTS(keys) - (draft.request_id.size == 0);
    return redis_wait(
        redis_eval(feed->redis, arena, &publish_lua, (struct bytes_list){keys, key_count},
                   BYTES_LIST(bytes_of_number(arena, draft.author, AUTHOR_SIZE), draft.post->body,
                              bytes_decimal(arena, (uint64_t)feed->fanout_threshold),
                              bytes_decimal(arena, registered),
                              bytes_decimal(arena, LIMIT_REQUEST_ID_SECONDS),
                              bytes_decimal(arena, NEWEST_STAMPS))),
        reply);
}

static const struct error *register_and_store(struct feed *feed, struct arena *arena,
                                              struct draft draft, const struct reply **reply) {
    const struct error *error =
        store(feed, arena, draft, registry_has(feed->registry, draft.author), reply);
    if (error || (*reply)->type != REPLY_NIL) {
        return error;
    }
    error = registry_add(feed->registry, arena, draft.author);
    return error ? error : store(feed, arena, draft, true, reply);
}

const struct error *posts_publish(struct feed *feed, struct arena *arena, struct bytes request_id,
                                  struct post *post, bool *pulled) {
    struct registry_question question = registry_ask(feed->registry, arena);
    struct author author = {.id = post->author_id};
    const struct reply *reply = NULL;
    const struct error *error = authors_resolve(feed->redis, arena, &author, 1, true);
    error = error ? error : registry_learn(feed->registry, arena, question);
    error = error ? error
                  : register_and_store(feed, arena, (struct draft){post, author.number, request_id},
                                       &reply);
    if (error) {
        return error;
    }
    struct bytes stamp = reply_at(reply, 0)->text;
    struct ref ref = {bytes_get_number(stamp.data, stamp.size), author.number};
    post->ref = ref;
    *pulled = reply_at(reply, 1)->integer;
    int64_t fate = reply_at(reply, 2)->integer;
    if (fate == QUEUED) {
        job_runner_add(feed->deliveries, (struct job){.shard = shard_of_author(ref.author),
                                                      .id = ref_encode(arena, ref)});
    }
    return fate == REPEATED ? posts_fetch(feed, arena, &ref, 1, post, &(size_t){0}) : NULL;
}

const struct error *posts_fetch(struct feed *feed, struct arena *arena, const struct ref *refs,
                                size_t count, struct post *posts, size_t *found) {
    struct post *wanted = &posts[*found];
    struct redis_command **commands = ARENA_NEW(arena, struct redis_command *, count);
    for (size_t i = 0; i < count; i++) {
        wanted[i].ref = refs[i];
        if (!post_cache_get(feed->post_cache, arena, &wanted[i])) {
            commands[i] = redis_read(
                feed->redis, arena, "HMGET", author_key(arena, KEY_AUTHOR, refs[i].author),
                BYTES_LIST(BYTES("id"), bytes_of_number(arena, refs[i].stamp, STAMP_SIZE)));
        }
    }
    const struct error *error = NULL;
    for (size_t i = 0; !error && i < count; i++) {
        if (commands[i]) {
            const struct reply *reply = NULL;
            error = redis_wait(commands[i], &reply);
            if (reply_at(reply, 0)->type != REPLY_STRING ||
                reply_at(reply, 1)->type != REPLY_STRING) {
                continue;
            }
            wanted[i] = (struct post){refs[i], reply->items[0].text, reply->items[1].text};
            post_cache_add(feed->post_cache, &wanted[i]);
        }
        posts[(*found)++] = wanted[i];
    }
    return error;
}
