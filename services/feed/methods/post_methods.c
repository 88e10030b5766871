#include "feed/methods/methods.h"

#include "base/check.h"
#include "base/limits.h"
#include "feed/news/bulletin.h"
#include "feed/publishing/delivery.h"
#include "feed/publishing/publish.h"

Rankfeed__V1__Post *post_message(struct arena *arena, const struct post *post) {
    Rankfeed__V1__Post *message = message_new(arena, &rankfeed__v1__post__descriptor);
    message->id = ref_to_id(arena, post->ref);
    message->author_id = message_string(post->author_id);
    message->body = message_bytes(post->body);
    message->create_time = message_timestamp(arena, ref_time_ms(post->ref));
    message->edit_time = post->edit_ms ? message_timestamp(arena, post->edit_ms) : nullptr;
    return message;
}

static const struct error *check_body(struct arena *arena, ProtobufCBinaryData body) {
    return body.len <= LIMIT_POST_BYTES
               ? nullptr
               : error_new(arena, REASON_INVALID_ARGUMENT, "body has %zu bytes; the limit is %d",
                           body.len, LIMIT_POST_BYTES);
}

static struct draft checked_draft(struct arena *arena,
                                  const Rankfeed__V1__PublishRequest *request) {
    struct draft draft = {{.author_id = request->author_id, .body = bytes_of_field(request->body)},
                          .request_id = bytes_of(request->request_id)};
    const struct error *error = check_id(arena, "author_id", request->author_id);
    error = error ? error : check_optional_id(arena, "request_id", request->request_id);
    error = error ? error : check_body(arena, request->body);
    error = error ? error
                  : message_read_timestamp(arena, "create_time", request->create_time,
                                           &draft.import_ms);
    if (!error && request->create_time && draft.import_ms <= 0) {
        error =
            error_new(arena, REASON_INVALID_ARGUMENT, "create_time is not after the start of 1970");
    }
    draft.error = error;
    return draft;
}

static const struct error *fetch_now(struct rpc_call *call, struct post *posts, size_t count) {
    struct feed *feed = call->context;
    const struct error *error =
        bulletin_learn(feed->bulletin, call->arena, bulletin_ask(feed->bulletin, call->arena));
    return error ? error : posts_fetch(feed, call->arena, posts, count);
}

const struct error *publish(struct rpc_call *call) {
    const Rankfeed__V1__PublishRequest *request = call->request;
    Rankfeed__V1__PublishResponse *response = call->response;
    struct draft draft = checked_draft(call->arena, request);
    publish_all(call->context, call->arena, &draft, 1);
    if (!draft.error && draft.repeated) {
        draft.post = (struct post){.ref = draft.post.ref};
        draft.error = fetch_now(call, &draft.post, 1);
        draft.post.author_id = request->author_id;
    }
    response->post = post_message(call->arena, &draft.post);
    response->delivery = delivery_of(draft.pulled);
    return draft.error;
}

static Rankfeed__V1__PublishResult *result_of(struct arena *arena, const struct draft *draft) {
    Rankfeed__V1__PublishResult *result =
        message_new(arena, &rankfeed__v1__publish_result__descriptor);
    if (draft->error) {
        result->code = (int32_t)draft->error->code;
        result->message = message_string(draft->error->message);
        result->reason = message_string(error_reason_name(draft->error->reason));
    } else {
        result->post = post_message(
            arena, &(struct post){draft->post.ref, .author_id = draft->post.author_id});
        result->delivery = delivery_of(draft->pulled);
        result->repeated = draft->repeated;
    }
    return result;
}

const struct error *batch_publish(struct rpc_call *call) {
    const Rankfeed__V1__BatchPublishRequest *request = call->request;
    Rankfeed__V1__BatchPublishResponse *response = call->response;
    struct arena *arena = call->arena;
    const struct error *error = check_count(arena, "posts", request->n_posts, LIMIT_BATCH_ITEMS);
    if (error) {
        return error;
    }
    struct draft *drafts = ARENA_NEW(arena, struct draft, request->n_posts);
    for (size_t i = 0; i < request->n_posts; i++) {
        drafts[i] = checked_draft(arena, request->posts[i]);
    }
    publish_all(call->context, arena, drafts, request->n_posts);
    response->results = ARENA_NEW(arena, Rankfeed__V1__PublishResult *, request->n_posts);
    for (; response->n_results < request->n_posts; response->n_results++) {
        response->results[response->n_results] = result_of(arena, &drafts[response->n_results]);
    }
    return nullptr;
}

const struct error *get_posts(struct rpc_call *call) {
    const Rankfeed__V1__GetPostsRequest *request = call->request;
    Rankfeed__V1__GetPostsResponse *response = call->response;
    struct arena *arena = call->arena;
    size_t count = request->n_post_ids;
    const struct error *error =
        check_ids(arena, "post_ids", request->post_ids, count, LIMIT_FEED_PAGE);
    if (error) {
        return error;
    }
    struct post *posts = ARENA_NEW(arena, struct post, count);
    for (size_t i = 0; i < count; i++) {
        posts[i].ref = ref_of_id(request->post_ids[i]);
    }
    error = fetch_now(call, posts, count);
    response->posts = ARENA_NEW(arena, Rankfeed__V1__Post *, count);
    response->missing_post_ids = ARENA_NEW(arena, char *, count);
    for (size_t i = 0; i < count; i++) {
        if (posts[i].author_id) {
            response->posts[response->n_posts++] = post_message(arena, &posts[i]);
        } else {
            response->missing_post_ids[response->n_missing_post_ids++] = request->post_ids[i];
        }
    }
    return error;
}

const struct error *edit_post(struct rpc_call *call) {
    const Rankfeed__V1__EditPostRequest *request = call->request;
    Rankfeed__V1__EditPostResponse *response = call->response;
    struct post post = {.ref = ref_of_id(request->post_id)};
    struct bytes body = bytes_of_field(request->body);
    const struct error *error = check_id(call->arena, "post_id", request->post_id);
    error = error ? error : check_body(call->arena, request->body);
    error = error ? error : posts_revise(call->context, call->arena, &body, &post);
    if (!error && !post.author_id) {
        return error_new(call->arena, REASON_POST_NOT_FOUND, "post_id \"%s\" names no post",
                         request->post_id);
    }
    response->post = post_message(call->arena, &post);
    return error;
}

const struct error *delete_post(struct rpc_call *call) {
    const Rankfeed__V1__DeletePostRequest *request = call->request;
    Rankfeed__V1__DeletePostResponse *response = call->response;
    struct post post = {.ref = ref_of_id(request->post_id)};
    const struct error *error = check_id(call->arena, "post_id", request->post_id);
    error = error ? error : posts_revise(call->context, call->arena, nullptr, &post);
    response->deleted = post.author_id != nullptr;
    return error;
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
