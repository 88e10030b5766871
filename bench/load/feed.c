/* The feed's workloads. Each takes its users, in turn, from the file of ids. */
#include "load/load.h"

#include "loop/fiber.h"

#include "rankfeed/v1/feed.pb-c.h"

enum {
    PAGE_SIZE = 20,
    BATCH_SIZE = 100,
    BODY_SIZE = 140,
    DELIVERY_POLL_MS = 100, /* Asking costs Rankfeed a script for each shard. */
    DEEP_PAGES = 60,
};

static Rankfeed__V1__PublishRequest *next_post(struct load *load, struct arena *arena) {
    Rankfeed__V1__PublishRequest *request =
        message_new(arena, &rankfeed__v1__publish_request__descriptor);
    request->author_id = next_id(load);
    request->body = message_bytes(
        (struct bytes){memset(arena_alloc(arena, BODY_SIZE), 'x', BODY_SIZE), BODY_SIZE});
    return request;
}

static const struct error *publish(struct load *load, struct arena *arena) {
    return call(load, arena, next_post(load, arena), nullptr);
}

static const struct error *publish_batch(struct load *load, struct arena *arena) {
    Rankfeed__V1__PublishRequest *posts[BATCH_SIZE];
    Rankfeed__V1__BatchPublishRequest request = RANKFEED__V1__BATCH_PUBLISH_REQUEST__INIT;
    request.posts = posts;
    while (request.n_posts < BATCH_SIZE && load->ids_taken < load->id_count) {
        posts[request.n_posts++] = next_post(load, arena);
    }
    const Rankfeed__V1__BatchPublishResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    bool right = !error && reply->n_results == request.n_posts;
    for (size_t i = 0; right && i < reply->n_results; i++) {
        right = reply->results[i]->code == 0;
    }
    return error ? error : expect(arena, right, "every post to be stored");
}

static bool follows(const Rankfeed__V1__Post *post, const Rankfeed__V1__Post *before) {
    return post->body.len == BODY_SIZE && (!before || strcmp(before->id, post->id) > 0);
}

static const struct error *read_page(struct load *load, struct arena *arena, char *user_id,
                                     char *token, size_t least,
                                     const Rankfeed__V1__GetFeedResponse **reply) {
    Rankfeed__V1__GetFeedRequest request = RANKFEED__V1__GET_FEED_REQUEST__INIT;
    request.user_id = user_id;
    request.page_size = PAGE_SIZE;
    request.page_token = token;
    const struct error *error = call(load, arena, &request, reply);
    bool right = !error && (*reply)->n_items >= least;
    for (size_t i = 0; right && i < (*reply)->n_items; i++) {
        right = follows((*reply)->items[i]->post, i ? (*reply)->items[i - 1]->post : nullptr);
    }
    return error ? error : expect(arena, right, "a page of posts, newest first");
}

static const struct error *read_full_page(struct load *load, struct arena *arena) {
    const Rankfeed__V1__GetFeedResponse *reply = nullptr;
    return read_page(load, arena, next_id(load), nullptr, PAGE_SIZE, &reply);
}

static const struct error *read_any_page(struct load *load, struct arena *arena) {
    const Rankfeed__V1__GetFeedResponse *reply = nullptr;
    return read_page(load, arena, next_id(load), nullptr, 0, &reply);
}

/* One call at a time. The first goes down past the inbox, and each later one reads the next page.
 */
static const struct error *read_deep_page(struct load *load, struct arena *arena) {
    const struct error *error = nullptr;
    for (size_t pages = load->token ? 1 : DEEP_PAGES; !error && pages > 0; pages--) {
        const Rankfeed__V1__GetFeedResponse *reply = nullptr;
        error = read_page(load, arena, load->ids[0], load->token, PAGE_SIZE, &reply);
        load->token = error ? nullptr : arena_printf(load->arena, "%s", reply->next_page_token);
    }
    return error;
}

static const struct error *read_author(struct load *load, struct arena *arena) {
    Rankfeed__V1__ListUserPostsRequest request = RANKFEED__V1__LIST_USER_POSTS_REQUEST__INIT;
    request.user_id = next_id(load);
    request.page_size = PAGE_SIZE;
    const Rankfeed__V1__ListUserPostsResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    bool right = !error;
    for (size_t i = 0; right && i < reply->n_posts; i++) {
        right = follows(reply->posts[i], i ? reply->posts[i - 1] : nullptr) &&
                strcmp(reply->posts[i]->author_id, request.user_id) == 0;
    }
    return error ? error : expect(arena, right, "the author's posts, newest first");
}

/* Of each ten ids, six read their feed, three have their posts read, and one posts. */
static const struct error *mix(struct load *load, struct arena *arena) {
    size_t place = load->ids_taken % 10;
    return (place < 6 ? read_any_page : place < 9 ? read_author : publish)(load, arena);
}

/* "probe" was the first to follow, and so is the last to be delivered to. */
static const struct error *await_visible(struct load *load, struct arena *arena) {
    const Rankfeed__V1__PublishResponse *made = nullptr;
    const struct error *error = call(load, arena, next_post(load, arena), &made);
    while (!error) {
        const Rankfeed__V1__GetFeedResponse *page = nullptr;
        error = read_page(load, arena, message_string("probe"), nullptr, 0, &page);
        if (!error && page->n_items > 0 && strcmp(page->items[0]->post->id, made->post->id) == 0) {
            break;
        }
        error = error ? error : fiber_sleep(1);
    }
    return error;
}

static bool has_no_post(void *, const void *message) {
    return ((const Rankfeed__V1__WatchFeedResponse *)message)->n_items == 0;
}

static const struct error *watch_for_a_post(struct load *load, struct arena *arena) {
    Rankfeed__V1__WatchFeedRequest request = RANKFEED__V1__WATCH_FEED_REQUEST__INIT;
    request.user_id = next_id(load);
    return rpc_listen(load->client, arena, &request.base, has_no_post, nullptr);
}

const struct workload feed_workloads[] = {
    {"publish", publish},
    {"publish-batch", publish_batch},
    {"feed", read_full_page},
    {"any-feed", read_any_page},
    {"deep-feed", read_deep_page},
    {"user-posts", read_author},
    {"mix", mix},
    {"visible-post", await_visible},
    {"watch", watch_for_a_post},
    {},
};

const struct error *await_deliveries(struct load *load, struct arena *arena) {
    Rankfeed__V1__GetDeliveryStatusRequest request =
        RANKFEED__V1__GET_DELIVERY_STATUS_REQUEST__INIT;
    const Rankfeed__V1__GetDeliveryStatusResponse *reply = nullptr;
    const struct error *error = nullptr;
    do {
        error = fiber_sleep(DELIVERY_POLL_MS);
        error = error ? error : call(load, arena, &request, &reply);
    } while (!error && reply->pending_posts > 0);
    return error;
}
