#include "feed/methods/methods.h"

#include "base/check.h"
#include "base/limits.h"
#include "feed/graph/relations.h"

static struct edge checked_edge(struct arena *arena, enum relation relation, const char *user_id,
                                const char *target_id) {
    const struct error *error = check_id(arena, "user_id", user_id);
    error = error ? error : check_id(arena, "target_id", target_id);
    if (!error && strcmp(user_id, target_id) == 0) {
        error = error_new(arena, REASON_INVALID_ARGUMENT,
                          "target_id is the same as user_id; users always see their own posts");
    }
    return (struct edge){relation, bytes_of(user_id), bytes_of(target_id), .error = error};
}

static const struct error *make(struct rpc_call *call, enum relation relation, const char *user_id,
                                const char *target_id) {
    struct edge edge = checked_edge(call->arena, relation, user_id, target_id);
    relations_make(call->context, call->arena, &edge, 1);
    return edge.error;
}

static const struct error *end(struct rpc_call *call, enum relation relation, const char *user_id,
                               const char *target_id) {
    struct edge edge = checked_edge(call->arena, relation, user_id, target_id);
    relations_end(call->context, call->arena, &edge, 1);
    return edge.error;
}

const struct error *follow(struct rpc_call *call) {
    const Rankfeed__V1__FollowRequest *request = call->request;
    return make(call, RELATION_FOLLOW, request->user_id, request->target_id);
}

const struct error *unfollow(struct rpc_call *call) {
    const Rankfeed__V1__UnfollowRequest *request = call->request;
    return end(call, RELATION_FOLLOW, request->user_id, request->target_id);
}

const struct error *mute(struct rpc_call *call) {
    const Rankfeed__V1__MuteRequest *request = call->request;
    return make(call, RELATION_MUTE, request->user_id, request->target_id);
}

const struct error *unmute(struct rpc_call *call) {
    const Rankfeed__V1__UnmuteRequest *request = call->request;
    return end(call, RELATION_MUTE, request->user_id, request->target_id);
}

const struct error *block(struct rpc_call *call) {
    const Rankfeed__V1__BlockRequest *request = call->request;
    return make(call, RELATION_BLOCK, request->user_id, request->target_id);
}

const struct error *unblock(struct rpc_call *call) {
    const Rankfeed__V1__UnblockRequest *request = call->request;
    return end(call, RELATION_BLOCK, request->user_id, request->target_id);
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
        edges[i] = checked_edge(arena, RELATION_FOLLOW, request->follows[i]->user_id,
                                request->follows[i]->target_id);
    }
    relations_make(call->context, arena, edges, count);

    response->n_results = count;
    response->results = ARENA_NEW(arena, Rankfeed__V1__FollowResult *, count);
    for (size_t i = 0; i < count; i++) {
        response->results[i] = message_new(arena, &rankfeed__v1__follow_result__descriptor);
        if (edges[i].error) {
            response->results[i]->code = (int32_t)edges[i].error->code;
            response->results[i]->message = message_string(edges[i].error->message);
            response->results[i]->reason =
                message_string(error_reason_name(edges[i].error->reason));
        }
    }
    return nullptr;
}
