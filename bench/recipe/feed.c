#include "recipe/feed.h"

enum {
    DELIVERY_WORKERS = 32,
    PUSHES_PER_TRIM = 10,
};

struct delivery {
    struct arena *arena;
    struct bytes author;
    struct bytes id;
};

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
        if (is_pull_author(feed, target.data)) {
            redis_write(feed->redis, arena, "SADD", recipe_key(arena, "pulls:", user),
                        BYTES_LIST(target));
        }
        commands[i] = redis_write(feed->redis, arena, "SADD",
                                  recipe_key(arena, "followers:", target), BYTES_LIST(user));
        response->results[response->n_results++] =
            message_new(arena, &rankfeed__v1__follow_result__descriptor);
    }
    return redis_wait_all(commands, request->n_follows);
}

static struct redis_command *push_to_list(struct redis *redis, const struct delivery *delivery,
                                          struct bytes reader) {
    struct bytes list = recipe_key(delivery->arena, "list:", reader);
    struct redis_command *push =
        redis_write(redis, delivery->arena, "LPUSH", list, BYTES_LIST(delivery->id));
    return g_random_int() % PUSHES_PER_TRIM ? push
                                            : redis_write(redis, delivery->arena, "LTRIM", list,
                                                          BYTES_LIST(BYTES("0"), BYTES("799")));
}

static struct redis_command *
push_to_sorted_set(struct redis *redis, const struct delivery *delivery, struct bytes reader) {
    struct bytes inbox = recipe_key(delivery->arena, "inbox:", reader);
    redis_write(redis, delivery->arena, "ZADD", inbox, BYTES_LIST(delivery->id, delivery->id));
    return redis_write(redis, delivery->arena, "ZREMRANGEBYRANK", inbox,
                       BYTES_LIST(BYTES("0"), BYTES("-801")));
}

static void deliver(const struct feed *feed, const struct delivery *delivery) {
    struct redis *redis = feed->background_redis;
    struct arena *arena = delivery->arena;
    const struct reply *followers = nullptr;
    redis_wait(redis_read(redis, arena, "SMEMBERS",
                          recipe_key(arena, "followers:", delivery->author), BYTES_NONE),
               &followers);
    struct redis_command *last = nullptr;
    for (size_t i = 0; i < followers->count; i++) {
        last = (feed->lists ? push_to_list : push_to_sorted_set)(redis, delivery,
                                                                 followers->items[i].text);
    }
    if (last) {
        redis_wait(last, nullptr);
    }
}

static void work(void *context) {
    struct feed *feed = context;
    for (struct delivery *delivery = nullptr; (delivery = g_queue_pop_head(&feed->deliveries));) {
        deliver(feed, delivery);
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

static const struct error *store(struct feed *feed, struct arena *arena,
                                 const Rankfeed__V1__PublishRequest *const *posts, size_t count) {
    struct bytes *ids = ARENA_NEW(arena, struct bytes, count);
    struct redis_command **commands = ARENA_NEW(arena, struct redis_command *, count);
    for (size_t i = 0; i < count; i++) {
        struct bytes author = bytes_of(posts[i]->author_id);
        feed->last_id = MAX(feed->last_id + 1, g_get_real_time());
        ids[i] = bytes_decimal(arena, (uint64_t)feed->last_id);
        redis_write(feed->redis, arena, "SET", recipe_key(arena, "post:", ids[i]),
                    BYTES_LIST(bytes_join(
                        arena, BYTES_LIST(author, BYTES("\0"), bytes_of_field(posts[i]->body)))));
        commands[i] = redis_write(feed->redis, arena, "ZADD", recipe_key(arena, "posts:", author),
                                  BYTES_LIST(ids[i], ids[i]));
    }
    const struct error *error = redis_wait_all(commands, count);
    for (size_t i = 0; !error && i < count; i++) {
        if (!is_pull_author(feed, posts[i]->author_id)) {
            queue_delivery(feed, bytes_of(posts[i]->author_id), ids[i]);
        }
    }
    return error;
}

static const struct error *publish(struct rpc_call *call) {
    const Rankfeed__V1__PublishRequest *request = call->request;
    return store(call->context, call->arena, &request, 1);
}

static const struct error *batch_publish(struct rpc_call *call) {
    const Rankfeed__V1__BatchPublishRequest *request = call->request;
    Rankfeed__V1__BatchPublishResponse *response = call->response;
    response->results = ARENA_NEW(call->arena, Rankfeed__V1__PublishResult *, request->n_posts);
    while (response->n_results < request->n_posts) {
        response->results[response->n_results++] =
            message_new(call->arena, &rankfeed__v1__publish_result__descriptor);
    }
    return store(call->context, call->arena, (const void *)request->posts, request->n_posts);
}

static const struct error *get_delivery_status(struct rpc_call *call) {
    Rankfeed__V1__GetDeliveryStatusResponse *response = call->response;
    response->pending_posts = ((const struct feed *)call->context)->pending;
    return nullptr;
}

static void stop(void *feed) {
    group_stop(&((struct feed *)feed)->workers);
}

const struct error *recipe_add_feed(const struct service *service, struct feed *feed) {
    static const struct rpc_method methods[] = {
        {"BatchFollow", batch_follow, .access = ACCESS_WRITE},
        {"Publish", publish, .access = ACCESS_WRITE},
        {"BatchPublish", batch_publish, .access = ACCESS_WRITE},
        {"GetFeed", get_feed, .access = ACCESS_READ},
        {"ListUserPosts", list_user_posts, .access = ACCESS_READ},
        {"GetDeliveryStatus", get_delivery_status, .access = ACCESS_READ},
        {},
    };
    feed->redis = service->redis;
    rpc_server_add(service->server, (struct rpc_service){&rankfeed__v1__feed_service__descriptor,
                                                         methods, feed, nullptr});
    const struct error *error =
        redis_open(service->arena, service->redis_options, &feed->background_redis);
    arena_defer(service->arena, stop, feed);
    return error;
}
