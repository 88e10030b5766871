#include "feed/methods.h"

#include "base/check.h"
#include "base/limits.h"
#include "feed/delivery.h"
#include "feed/page.h"
#include "feed/ranks.h"
#include "rpc/page_token.h"

enum { USUAL_PAGE_SIZE = 20 };

/* In hexadecimal, so that ids sort as the posts do. */
static char *post_id(struct arena *arena, struct ref ref) {
    static const char digits[] = "0123456789abcdef";
    char encoded[REF_SIZE];
    ref_put(encoded, ref);
    char *id = ARENA_NEW(arena, char, 2 * REF_SIZE + 1);
    for (size_t i = 0; i < REF_SIZE; i++) {
        id[2 * i] = digits[(uint8_t)encoded[i] >> 4];
        id[2 * i + 1] = digits[(uint8_t)encoded[i] & 15];
    }
    return id;
}

static Rankfeed__V1__Post *message_of(struct arena *arena, const struct post *post) {
    Rankfeed__V1__Post *message = message_new(arena, &rankfeed__v1__post__descriptor);
    message->id = post_id(arena, post->ref);
    message->author_id = message_string(post->author_id.data);
    message->body = message_bytes(post->body);
    message->create_time = message_timestamp(arena, (int64_t)(post->ref.stamp / 1000));
    return message;
}

const struct error *publish(struct rpc_call *call) {
    const Rankfeed__V1__PublishRequest *request = call->request;
    Rankfeed__V1__PublishResponse *response = call->response;
    struct arena *arena = call->arena;
    if (request->body.len > LIMIT_POST_BYTES) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "body has %zu bytes; the limit is %d",
                         request->body.len, LIMIT_POST_BYTES);
    }

    struct post post = {.author_id = bytes_of(request->author_id),
                        .body = bytes_of_field(request->body)};
    bool pulled = false;
    const struct error *error = check_id(arena, "author_id", request->author_id);
    error = error ? error : check_optional_id(arena, "request_id", request->request_id);
    error =
        error ? error
              : posts_publish(call->context, arena, bytes_of(request->request_id), &post, &pulled);
    if (!error) {
        response->post = message_of(arena, &post);
        response->delivery = delivery_of(pulled);
    }
    return error;
}

static const struct error *read_token(struct arena *arena, struct bytes_list scope,
                                      const char *text, struct ref *before) {
    PageToken token;
    const struct error *error = page_token_read(arena, scope, text, &token);
    struct bytes key = page_token_key(&token);
    *before = key.size == REF_SIZE ? ref_get(key.data) : REF_AFTER_ALL;
    return error;
}

const struct error *get_feed(struct rpc_call *call) {
    const Rankfeed__V1__GetFeedRequest *request = call->request;
    Rankfeed__V1__GetFeedResponse *response = call->response;
    struct arena *arena = call->arena;
    const struct bytes user_id = bytes_of(request->user_id);
    const struct bytes_list scope = BYTES_LIST(BYTES("feed"), user_id, bytes_of(request->board_id));

    size_t size = 0;
    struct ref before;
    struct page page;
    const struct error *error = check_id(arena, "user_id", request->user_id);
    error = error ? error : check_optional_id(arena, "board_id", request->board_id);
    error =
        error ? error
              : check_page_size(arena, request->page_size, USUAL_PAGE_SIZE, LIMIT_FEED_PAGE, &size);
    error = error ? error : read_token(arena, scope, request->page_token, &before);
    error = error ? error : page_read(call->context, arena, user_id, before, size, &page);
    if (error) {
        return error;
    }

    response->n_items = page.count;
    response->items = ARENA_NEW(arena, Rankfeed__V1__FeedItem *, page.count);
    for (size_t i = 0; i < page.count; i++) {
        response->items[i] = message_new(arena, &rankfeed__v1__feed_item__descriptor);
        response->items[i]->post = message_of(arena, &page.posts[i]);
    }
    if (page.more) {
        PageToken token = page_token_at(ref_encode(arena, page.posts[page.count - 1].ref));
        response->next_page_token = page_token_write(arena, scope, &token);
    }
    if (*request->board_id) {
        ranks_add(call->context, arena, request, response);
    }
    return NULL;
}

const struct error *get_delivery_status(struct rpc_call *call) {
    Rankfeed__V1__GetDeliveryStatusResponse *response = call->response;
    struct feed *feed = call->context;

    struct job_backlog backlog;
    const struct error *error = job_backlog(feed->redis, call->arena, &delivery_job, &backlog);
    response->pending_posts = backlog.count;
    response->oldest_pending_age = message_duration(call->arena, backlog.oldest_age_ms);
    return error;
}
