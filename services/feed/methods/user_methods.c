#include "feed/methods/methods.h"

#include "base/check.h"
#include "base/limits.h"
#include "feed/graph/erasure.h"
#include "feed/graph/lists.h"
#include "feed/reading/ranks.h"
#include "rpc/page_token.h"

enum { USUAL_PAGE_SIZE = 100 };

const struct error *get_user(struct rpc_call *call) {
    const Rankfeed__V1__GetUserRequest *request = call->request;
    Rankfeed__V1__GetUserResponse *response = call->response;
    struct feed *feed = call->context;
    struct user_counts counts = {};
    const struct error *error = check_id(call->arena, "user_id", request->user_id);
    error = error ? error : lists_count(feed, call->arena, bytes_of(request->user_id), &counts);
    response->follower_count = counts.followers;
    response->following_count = counts.following;
    response->post_count = counts.posts;
    response->delivery = delivery_of(counts.followers >= feed->fanout_threshold);
    return error;
}

/* The fields that the listings' messages have in common. */
struct listing {
    int32_t page_size;
    const char *page_token;
    char ***user_ids;
    size_t *count;
    char **next_page_token;
};

#define LISTING(request, response)                                                                 \
    ((struct listing){(request)->page_size, (request)->page_token, &(response)->user_ids,          \
                      &(response)->n_user_ids, &(response)->next_page_token})

/* RELATIONS stands for the user's followers, or with no user for all authors. */
static const struct error *list(struct rpc_call *call, enum relation relation, const char *user,
                                struct listing listing) {
    struct arena *arena = call->arena;
    struct bytes user_id = bytes_of(user ? user : "");
    const struct bytes_list scope =
        BYTES_LIST(BYTES("users"), bytes_decimal(arena, relation), user_id);
    struct user_page page = {};
    PageToken token;
    const struct error *error = user ? check_id(arena, "user_id", user) : nullptr;
    error = error ? error
                  : check_page_size(arena, listing.page_size, USUAL_PAGE_SIZE, LIMIT_USERS_PAGE,
                                    &page.size);
    error = error ? error : page_token_read(arena, scope, listing.page_token, &token);
    if (error) {
        return error;
    }
    page.cursor = page_token_key(&token);
    error = !user                   ? lists_authors(call->context, arena, &page)
            : relation == RELATIONS ? lists_followers(call->context, arena, user_id, &page)
                                    : lists_targets(call->context, arena, relation, user_id, &page);
    *listing.user_ids = page.ids;
    *listing.count = page.count;
    if (!error && page.cursor.size > 0) {
        PageToken next = page_token_at(page.cursor);
        *listing.next_page_token = page_token_write(arena, scope, &next);
    }
    return error;
}

const struct error *list_followers(struct rpc_call *call) {
    const Rankfeed__V1__ListFollowersRequest *request = call->request;
    Rankfeed__V1__ListFollowersResponse *response = call->response;
    return list(call, RELATIONS, request->user_id, LISTING(request, response));
}

const struct error *list_following(struct rpc_call *call) {
    const Rankfeed__V1__ListFollowingRequest *request = call->request;
    Rankfeed__V1__ListFollowingResponse *response = call->response;
    return list(call, RELATION_FOLLOW, request->user_id, LISTING(request, response));
}

const struct error *list_muted(struct rpc_call *call) {
    const Rankfeed__V1__ListMutedRequest *request = call->request;
    Rankfeed__V1__ListMutedResponse *response = call->response;
    return list(call, RELATION_MUTE, request->user_id, LISTING(request, response));
}

const struct error *list_blocked(struct rpc_call *call) {
    const Rankfeed__V1__ListBlockedRequest *request = call->request;
    Rankfeed__V1__ListBlockedResponse *response = call->response;
    return list(call, RELATION_BLOCK, request->user_id, LISTING(request, response));
}

const struct error *list_authors(struct rpc_call *call) {
    const Rankfeed__V1__ListAuthorsRequest *request = call->request;
    Rankfeed__V1__ListAuthorsResponse *response = call->response;
    return list(call, RELATIONS, nullptr, LISTING(request, response));
}

const struct error *get_following_ranking(struct rpc_call *call) {
    const Rankfeed__V1__GetFollowingRankingRequest *request = call->request;
    const struct error *error = check_id(call->arena, "user_id", request->user_id);
    error = error ? error : check_id(call->arena, "board_id", request->board_id);
    return error ? error : ranks_of_following(call->context, call->arena, request, call->response);
}

const struct error *erase_user(struct rpc_call *call) {
    const Rankfeed__V1__EraseUserRequest *request = call->request;
    const struct error *error = check_id(call->arena, "user_id", request->user_id);
    return error ? error : erasure_run(call->context, call->arena, bytes_of(request->user_id));
}
