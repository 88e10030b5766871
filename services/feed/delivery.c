#include "feed/delivery.h"

#include "feed/inbox_store.h"

#include "followers.lua.h"

#include <glib.h>

enum { FOLLOWERS_PER_STEP = 512 };

static struct bytes_list split_lines(struct arena *arena, struct bytes text, size_t most) {
    struct bytes *lines = arena_alloc(arena, most * sizeof *lines);
    size_t count = 0;
    for (const char *end = NULL; count < most && (end = memchr(text.data, '\n', text.size));) {
        lines[count] = (struct bytes){text.data, (size_t)(end - text.data)};
        text = bytes_after(text, lines[count++].size + 1);
    }
    return (struct bytes_list){lines, count};
}

static const struct error *deliver_slice(void *context, struct arena *arena, struct job *job) {
    struct feed *feed = context;
    if (job->id.size != REF_SIZE) {
        return error_new(arena, REASON_DAMAGED_DATA, "a delivery job is damaged");
    }
    struct ref post = ref_get(job->id.data);
    const struct reply *slice = NULL;
    const struct error *error =
        redis_wait(redis_eval(feed->background_redis, arena, &followers_lua,
                              BYTES_LIST(author_key(arena, KEY_FOLLOWERS, post.author)),
                              BYTES_LIST(bytes_decimal(arena, MAX(job->cursor, 1)),
                                         bytes_decimal(arena, FOLLOWERS_PER_STEP))),
                   &slice);
    if (error) {
        return error;
    }
    job->cursor = (uint64_t)reply_at(slice, 1)->integer;
    return inbox_deliver(feed, arena, post,
                         split_lines(arena, reply_at(slice, 0)->text, FOLLOWERS_PER_STEP));
}

const struct job_kind delivery_job = {"deliveries", FEED_SHARDS, shard_tag, deliver_slice};
