/* A sorted set of post ids for each inbox and each pull author, and a string for each post. It
 * is told who the pull authors are, by their names, and so never has to find out. */
#include "recipe/recipe.h"

#include "loop/group.h"

#include "rankfeed/v1/feed.pb-c.h"

#include <stdlib.h>

enum { DELIVERY_WORKERS = 32 };

struct feed {
    struct redis *redis;
    struct redis *background_redis;
    int64_t last_id;
    GQueue deliveries;
    int64_t pending;
    struct group workers;
};

struct delivery {
    struct arena *arena;
    struct bytes author;
    struct bytes id;
};

static bool is_pull_author(const char *id) {
    return g_str_has_prefix(id, "star:");
}

static const struct error *batch_follow(struct rpc_call *call) {
    const Rankfeed__V1__BatchFollowRequest *request = call->request;
    Rankfeed__V1__BatchFollowResponse *response = call->response;
    struct feed *feed = call->context;
    struct arena *arena = call->arena;
    struct redis_command **commands = ARENA_NEW(arena, struct redis_command *, request->n_follows);
    response->results = ARENA_NEW(arena, Rankfeed__V1__FollowResult *, request->n_follows);
    for (size_t i = 0; i < request->n_follows; i++) {
        struct bytes user = bytes_of(request->follows[i]->user_id);
        struct bytes target = bytes_of(request->follows[i]->target_id);
        commands[i] = is_pull_author(target.data)
                          ? redis_write(feed->redis, arena, "SADD",
                                        recipe_key(arena, "pulls:", user), BYTES_LIST(target))
                          : redis_write(feed->redis, arena, "SADD",
                                        recipe_key(arena, "followers:", target), BYTES_LIST(user));
        response->results[response->n_results++] =
            message_new(arena, &rankfeed__v1__follow_result__descriptor);
    }
    return redis_wait_all(commands, request->n_follows);
}

static void deliver(struct redis *redis, const struct delivery *delivery) {
    struct arena *arena = delivery->arena;
    const struct reply *followers = NULL;
    redis_wait(redis_read(redis, arena, "SMEMBERS",
                          recipe_key(arena, "followers:", delivery->author), BYTES_NONE),
               &followers);
    struct redis_command *last = NULL;
    for (size_t i = 0; i < followers->count; i++) {
        struct bytes inbox = recipe_key(arena, "inbox:", followers->items[i].text);
        redis_write(redis, arena, "ZADD", inbox, BYTES_LIST(delivery->id, delivery->id));
        last = redis_write(redis, arena, "ZREMRANGEBYRANK", inbox,
                           BYTES_LIST(BYTES("0"), BYTES("-801")));
    }
    if (last) {
        redis_wait(last, NULL);
    }
}

static void work(void *context) {
    struct feed *feed = context;
    for (struct delivery *delivery = NULL; (delivery = g_queue_pop_head(&feed->deliveries));) {
        deliver(feed->background_redis, delivery);
        arena_free(delivery->arena);
        feed->pending--;
    }
}

static void queue_delivery(struct feed *feed, struct bytes author, struct bytes id) {
    struct arena *arena = arena_new();
    struct delivery *delivery = ARENA_NEW(arena, struct delivery, 1);
    *delivery = (struct delivery){arena, bytes_copy(arena, author), bytes_copy(arena, id)};
    g_queue_push_tail(&feed->deliveries, delivery);
    feed->pending++;
    if (group_size(&feed->workers) < DELIVERY_WORKERS) {
        group_spawn(&feed->workers, work, feed);
    }
}

static const struct error *publish(struct rpc_call *call) {
    const Rankfeed__V1__PublishRequest *request = call->request;
    Rankfeed__V1__PublishResponse *response = call->response;
    struct feed *feed = call->context;
    struct arena *arena = call->arena;
    struct bytes author = bytes_of(request->author_id);
    feed->last_id = MAX(feed->last_id + 1, g_get_real_time());
    struct bytes id = bytes_decimal(arena, (uint64_t)feed->last_id);
    struct redis_command *commands[] = {
        redis_write(feed->redis, arena, "SET", recipe_key(arena, "post:", id),
                    BYTES_LIST(bytes_join(
                        arena, BYTES_LIST(author, BYTES("\0"), bytes_of_field(request->body))))),
        redis_write(feed->redis, arena, "ZADD", recipe_key(arena, "posts:", author),
                    BYTES_LIST(id, id)),
    };
    const struct error *error = redis_wait_all(commands, G_N_ELEMENTS(commands));
    bool pulled = is_pull_author(author.data);
    response->delivery =
        pulled ? RANKFEED__V1__DELIVERY__DELIVERY_PULL : RANKFEED__V1__DELIVERY__DELIVERY_PUSH;
    if (!error && !pulled) {
        queue_delivery(feed, author, id);
    }
    return error;
}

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
        *count = MIN(*count + 1, room);
        memmove(&ids[at + 1], &ids[at], (*count - 1 - at) * sizeof *ids);
        ids[at++] = list->items[i].text;
    }
}

static const struct error *newest_ids(struct redis *redis, struct arena *arena, struct bytes user,
                                      struct bytes *ids, size_t *count) {
    size_t room = *count;
    const struct bytes_list range = BYTES_LIST(BYTES("0"), bytes_decimal(arena, room - 1));
    struct redis_command *inbox =
        redis_read(redis, arena, "ZREVRANGE", recipe_key(arena, "inbox:", user), range);
    const struct reply *pulls = NULL;
    const struct error *error = redis_wait(
        redis_read(redis, arena, "SMEMBERS", recipe_key(arena, "pulls:", user), BYTES_NONE),
        &pulls);
    struct redis_command **lists = ARENA_NEW(arena, struct redis_command *, pulls->count + 1);
    lists[0] = inbox;
    for (size_t i = 0; i < pulls->count; i++) {
        lists[i + 1] = redis_read(redis, arena, "ZREVRANGE",
                                  recipe_key(arena, "posts:", pulls->items[i].text), range);
    }
    *count = 0;
    for (size_t i = 0; !error && i <= pulls->count; i++) {
        const struct reply *list = NULL;
        error = redis_wait(lists[i], &list);
        merge_newest(ids, count, room, list);
    }
    return error;
}

static const struct error *get_feed(struct rpc_call *call) {
    const Rankfeed__V1__GetFeedRequest *request = call->request;
    Rankfeed__V1__GetFeedResponse *response = call->response;
    struct feed *feed = call->context;
    struct arena *arena = call->arena;
    size_t count = (size_t)request->page_size;
    struct bytes *ids = ARENA_NEW(arena, struct bytes, count);
    const struct error *error =
        newest_ids(feed->redis, arena, bytes_of(request->user_id), ids, &count);
    if (error || count == 0) {
        return error;
    }
    struct bytes *keys = ARENA_NEW(arena, struct bytes, count);
    for (size_t i = 0; i < count; i++) {
        keys[i] = recipe_key(arena, "post:", ids[i]);
    }
    const struct reply *posts = NULL;
    error = redis_wait(
        redis_read(feed->redis, arena, "MGET", keys[0], (struct bytes_list){keys + 1, count - 1}),
        &posts);
    response->items = ARENA_NEW(arena, Rankfeed__V1__FeedItem *, count);
    for (size_t i = 0; i < posts->count; i++) {
        Rankfeed__V1__Post *post = message_new(arena, &rankfeed__v1__post__descriptor);
        post->id = message_string(ids[i].data);
        post->author_id = message_string(posts->items[i].text.data);
        post->body = message_bytes(bytes_after(posts->items[i].text, strlen(post->author_id) + 1));
        post->create_time = message_timestamp(arena, strtoll(ids[i].data, NULL, 10) / 1000);
        response->items[i] = message_new(arena, &rankfeed__v1__feed_item__descriptor);
        response->items[response->n_items++]->post = post;
    }
    return error;
}

static const struct error *get_delivery_status(struct rpc_call *call) {
    Rankfeed__V1__GetDeliveryStatusResponse *response = call->response;
    response->pending_posts = ((const struct feed *)call->context)->pending;
    return NULL;
}

static void stop(void *feed) {
    group_stop(&((struct feed *)feed)->workers);
}

const struct error *recipe_add_feed(const struct service *service) {
    static const struct rpc_method methods[] = {
        {.name = "BatchFollow", .handler = batch_follow},
        {.name = "Publish", .handler = publish},
        {.name = "GetFeed", .handler = get_feed},
        {.name = "GetDeliveryStatus", .handler = get_delivery_status},
        {0},
    };
    struct feed *feed = ARENA_NEW(service->arena, struct feed, 1);
    feed->redis = service->redis;
    rpc_server_add(service->server, (struct rpc_service){&rankfeed__v1__feed_service__descriptor,
                                                         methods, feed, NULL});
    const struct error *error =
        redis_open(service->arena, service->redis_options, &feed->background_redis);
    arena_defer(service->arena, stop, feed);
    return error;
}
