#include "feed/posts/posts.h"

#include "base/metrics.h"
#include "base/random.h"
#include "feed/chores.h"
#include "feed/news/bulletin.h"
#include "feed/news/copies.h"

#include "delete_post.lua.h"
#include "edit_post.lua.h"

enum { EDIT_TIME_SIZE = 6 };

/* `stored` is followed by a NUL. */
static void read_post(struct bytes stored, struct post *post) {
    post->author_id = nullptr;
    if (stored.size > EDIT_TIME_SIZE) {
        struct bytes rest = bytes_after(stored, EDIT_TIME_SIZE);
        post->edit_ms = (int64_t)bytes_get_number(stored.data, EDIT_TIME_SIZE);
        post->author_id = rest.data;
        post->body = bytes_after(rest, MIN(strlen(rest.data) + 1, rest.size));
    }
}

/* Other calls are likely to want a pull author's post at the same moment. */
static struct redis_command *ask_for(struct feed *feed, struct arena *arena, struct ref ref) {
    bool shared = bulletin_is_pull_author(feed->bulletin, ref.author);
    metric_add(METRIC_POST_MISSES, 1);
    return (shared ? redis_read_shared : redis_read)(
        feed->redis, arena, "HGET", author_key(arena, KEY_POSTS, ref.author),
        BYTES_LIST(bytes_of_number(arena, ref.stamp, STAMP_SIZE)));
}

const struct error *posts_fetch(struct feed *feed, struct arena *arena, struct post *posts,
                                size_t count) {
    struct redis_command **asked = ARENA_NEW(arena, struct redis_command *, count);
    uint64_t moment = copies_moment(feed->copies);
    metric_add(METRIC_POST_READS, count);
    for (size_t i = 0; i < count; i++) {
        struct ref ref = posts[i].ref;
        struct bytes copy;
        if (copies_get(feed->copies, ref, &copy)) {
            read_post(bytes_copy(arena, copy), &posts[i]);
        } else {
            asked[i] = ask_for(feed, arena, ref);
        }
    }
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < count; i++) {
        if (asked[i]) {
            const struct reply *stored = nullptr;
            error = redis_wait(asked[i], &stored);
            read_post(stored->text, &posts[i]);
            if (posts[i].author_id) {
                copies_put(feed->copies, posts[i].ref, stored->text, moment);
            }
        }
    }
    return error;
}

/* It is announced even if there is no post: this may be the retry of a deletion that died. */
const struct error *posts_revise(struct feed *feed, struct arena *arena, const struct bytes *body,
                                 struct post *post) {
    uint64_t author = post->ref.author;
    struct news news = {NEWS_REVISED, post->ref};
    struct bytes nonce = bytes_of_number(arena, random_id(), sizeof(uint64_t));
    struct job chore = {shard_of_author(author),
                        .id = bytes_join(arena, BYTES_LIST(news_encode(arena, news), nonce))};
    const struct reply *stored = nullptr;
    const struct error *error =
        redis_wait(redis_eval(feed->redis, arena, body ? &edit_post_lua : &delete_post_lua,
                              BYTES_LIST(author_key(arena, KEY_POSTS, author),
                                         job_keys(arena, &chore_job, chore.shard).jobs,
                                         author_key(arena, KEY_TIMELINE, author),
                                         author_key(arena, KEY_NEWEST, author)),
                              BYTES_LIST(bytes_of_number(arena, post->ref.stamp, STAMP_SIZE),
                                         chore.id, body ? *body : BYTES(""))),
                   &stored);
    read_post(stored->text, post);
    error =
        error ? error : error_after_writing(arena, bulletin_announce(feed->redis, arena, &news, 1));
    if (!error) {
        redis_wait(job_finish(feed->redis, arena, &chore_job, chore), nullptr);
    }
    return error;
}
