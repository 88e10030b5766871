#include "recipe/feed.h"

/* Ids are times with equal numbers of digits, so no scores need be fetched to merge them. */
static void merge_newest(struct bytes *ids, size_t *count, size_t room, const struct reply *list) {
    size_t at = 0;
    for (size_t i = 0; i < list->count; i++) {
        while (at < *count && bytes_compare(ids[at], list->items[i].text) > 0) {
            at++;
        }
        if (at == room) {
            return;
        }
        if (at < *count && bytes_equal(ids[at], list->items[i].text)) {
            continue;
        }
        *count = MIN(*count + 1, room);
        memmove(&ids[at + 1], &ids[at], (*count - 1 - at) * sizeof *ids);
        ids[at++] = list->items[i].text;
    }
}

/* Merges the first list and those of `authors`. */
static const struct error *newest_ids(struct redis *redis, struct arena *arena,
                                      struct bytes first_key, struct redis_command *authors,
                                      struct bytes *ids, size_t *count) {
    size_t room = *count;
    const struct bytes_list range = BYTES_LIST(BYTES("0"), bytes_decimal(arena, room - 1));
    struct redis_command *first = redis_read(redis, arena, "ZREVRANGE", first_key, range);
    const struct reply *pulls = &(struct reply){};
    const struct error *error = authors ? redis_wait(authors, &pulls) : nullptr;
    struct redis_command **lists = ARENA_NEW(arena, struct redis_command *, pulls->count + 1);
    lists[0] = first;
    for (size_t i = 0; i < pulls->count; i++) {
        lists[i + 1] = redis_read(redis, arena, "ZREVRANGE",
                                  recipe_key(arena, "posts:", pulls->items[i].text), range);
    }
    *count = 0;
    for (size_t i = 0; !error && i <= pulls->count; i++) {
        const struct reply *list = nullptr;
        error = redis_wait(lists[i], &list);
        merge_newest(ids, count, room, list);
    }
    return error;
}

static const struct error *read_posts(struct redis *redis, struct arena *arena,
                                      struct bytes first_key, struct redis_command *authors,
                                      Rankfeed__V1__Post ***posts, size_t *count) {
    struct bytes *ids = ARENA_NEW(arena, struct bytes, *count);
    const struct error *error = newest_ids(redis, arena, first_key, authors, ids, count);
    if (error || *count == 0) {
        *count = 0;
        return error;
    }
    struct bytes *keys = ARENA_NEW(arena, struct bytes, *count);
    for (size_t i = 0; i < *count; i++) {
        keys[i] = recipe_key(arena, "post:", ids[i]);
    }
    const struct reply *stored = nullptr;
    error = redis_wait(
        redis_read(redis, arena, "MGET", keys[0], (struct bytes_list){keys + 1, *count - 1}),
        &stored);
    *count = stored->count;
    *posts = ARENA_NEW(arena, Rankfeed__V1__Post *, *count);
    for (size_t i = 0; i < *count; i++) {
        Rankfeed__V1__Post *post = message_new(arena, &rankfeed__v1__post__descriptor);
        post->id = message_string(ids[i].data);
        post->author_id = message_string(stored->items[i].text.data);
        post->body = message_bytes(bytes_after(stored->items[i].text, strlen(post->author_id) + 1));
        post->create_time = message_timestamp(arena, strtoll(ids[i].data, nullptr, 10) / 1000);
        (*posts)[i] = post;
    }
    return error;
}

const struct error *get_feed(struct rpc_call *call) {
    const Rankfeed__V1__GetFeedRequest *request = call->request;
    Rankfeed__V1__GetFeedResponse *response = call->response;
    struct feed *feed = call->context;
    struct arena *arena = call->arena;
    struct bytes user = bytes_of(request->user_id);
    struct redis_command *authors = feed->pull_authors
                                        ? redis_read(feed->redis, arena, "SMEMBERS",
                                                     recipe_key(arena, "pulls:", user), BYTES_NONE)
                                        : nullptr;
    Rankfeed__V1__Post **posts = nullptr;
    response->n_items = (size_t)request->page_size;
    const struct error *error = read_posts(feed->redis, arena, recipe_key(arena, "inbox:", user),
                                           authors, &posts, &response->n_items);
    response->items = ARENA_NEW(arena, Rankfeed__V1__FeedItem *, response->n_items);
    for (size_t i = 0; i < response->n_items; i++) {
        response->items[i] = message_new(arena, &rankfeed__v1__feed_item__descriptor);
        response->items[i]->post = posts[i];
    }
    return error;
}

const struct error *list_user_posts(struct rpc_call *call) {
    const Rankfeed__V1__ListUserPostsRequest *request = call->request;
    Rankfeed__V1__ListUserPostsResponse *response = call->response;
    struct feed *feed = call->context;
    response->n_posts = (size_t)request->page_size;
    return read_posts(feed->redis, call->arena,
                      recipe_key(call->arena, "posts:", bytes_of(request->user_id)), nullptr,
                      &response->posts, &response->n_posts);
}
