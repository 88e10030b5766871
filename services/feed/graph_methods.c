#include "feed/methods.h"

#include "base/check.h"
#include "base/limits.h"
#include "feed/graph.h"

static struct edge checked_edge(struct arena *arena, const char *user_id, const char *target_id) {
    const struct error *error = check_id(arena, "user_id", user_id);
    error = error ? error : check_id(arena, "target_id", target_id);
    if (!error && strcmp(user_id, target_id) == 0) {
        error = error_new(arena, REASON_INVALID_ARGUMENT,
                          "target_id is the same as user_id; users always see their own posts");
    }
    return (struct edge){bytes_of(user_id), bytes_of(target_id), error};
}

const struct error *follow(struct rpc_call *call) {
    const Rankfeed__V1__FollowRequest *request = call->request;
    struct edge edge = checked_edge(call->arena, request->user_id, request->target_id);
    graph_change(call->context, call->arena, true, &edge, 1);
    return edge.error;
}

const struct error *unfollow(struct rpc_call *call) {
    const Rankfeed__V1__UnfollowRequest *request = call->request;
    struct edge edge = checked_edge(call->arena, request->user_id, request->target_id);
    graph_change(call->context, call->arena, false, &edge, 1);
    return edge.error;
}

const struct error *batch_follow(struct rpc_call *call) {
    const Rankfeed__V1__BatchFollowRequest *request = call->request;
    Rankfeed__V1__BatchFollowResponse *response = call->response;
    struct arena *arena = call->arena;
    size_t count = request->n_follows;
    const struct error *error = check_count(arena, "follows", count, LIMIT_BATCH_ITEMS);
    if (error) {
        return error;
    }

    struct edge *edges = ARENA_NEW(arena, struct edge, count);
    for (size_t i = 0; i < count; i++) {
        edges[i] =
            checked_edge(arena, request->follows[i]->user_id, request->follows[i]->target_id);
    }
    graph_change(call->context, arena, true, edges, count);

    response->n_results = count;
    response->results = ARENA_NEW(arena, Rankfeed__V1__FollowResult *, count);
    for (size_t i = 0; i < count; i++) {
        response->results[i] = message_new(arena, &rankfeed__v1__follow_result__descriptor);
        if (edges[i].error) {
            response->results[i]->code = (int32_t)edges[i].error->code;
            response->results[i]->message = message_string(edges[i].error->message);
        }
    }
    return NULL;
}

const struct error *get_user(struct rpc_call *call) {
    const Rankfeed__V1__GetUserRequest *request = call->request;
    Rankfeed__V1__GetUserResponse *response = call->response;
    struct feed *feed = call->context;

    struct user_counts counts;
    const struct error *error = check_id(call->arena, "user_id", request->user_id);
    error = error ? error : graph_count(feed, call->arena, bytes_of(request->user_id), &counts);
    if (error) {
        return error;
    }
    response->follower_count = counts.followers;
    response->following_count = counts.following;
    response->post_count = counts.posts;
    response->delivery = delivery_of(counts.followers >= feed->fanout_threshold);
    return NULL;
}
