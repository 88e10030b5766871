/* The feed's other methods. Those on two users take two ids at a time. */
#include "load/load.h"

#include "rankfeed/v1/feed.pb-c.h"

static const struct error *follow(struct load *load, struct arena *arena) {
    Rankfeed__V1__FollowRequest begin = RANKFEED__V1__FOLLOW_REQUEST__INIT;
    Rankfeed__V1__UnfollowRequest end = RANKFEED__V1__UNFOLLOW_REQUEST__INIT;
    begin.user_id = end.user_id = next_id(load);
    begin.target_id = end.target_id = next_id(load);
    const struct error *error = call(load, arena, &begin, nullptr);
    return error ? error : call(load, arena, &end, nullptr);
}

static const struct error *mute(struct load *load, struct arena *arena) {
    Rankfeed__V1__MuteRequest begin = RANKFEED__V1__MUTE_REQUEST__INIT;
    Rankfeed__V1__UnmuteRequest end = RANKFEED__V1__UNMUTE_REQUEST__INIT;
    begin.user_id = end.user_id = next_id(load);
    begin.target_id = end.target_id = next_id(load);
    const struct error *error = call(load, arena, &begin, nullptr);
    return error ? error : call(load, arena, &end, nullptr);
}

static const struct error *block(struct load *load, struct arena *arena) {
    Rankfeed__V1__BlockRequest begin = RANKFEED__V1__BLOCK_REQUEST__INIT;
    Rankfeed__V1__UnblockRequest end = RANKFEED__V1__UNBLOCK_REQUEST__INIT;
    begin.user_id = end.user_id = next_id(load);
    begin.target_id = end.target_id = next_id(load);
    const struct error *error = call(load, arena, &begin, nullptr);
    return error ? error : call(load, arena, &end, nullptr);
}

static const struct error *get_user(struct load *load, struct arena *arena) {
    Rankfeed__V1__GetUserRequest request = RANKFEED__V1__GET_USER_REQUEST__INIT;
    request.user_id = next_id(load);
    const Rankfeed__V1__GetUserResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    return error ? error : expect(arena, reply->following_count > 0, "a user who follows others");
}

static const struct error *list_relations(struct load *load, struct arena *arena) {
    Rankfeed__V1__ListFollowersRequest followers = RANKFEED__V1__LIST_FOLLOWERS_REQUEST__INIT;
    Rankfeed__V1__ListFollowingRequest following = RANKFEED__V1__LIST_FOLLOWING_REQUEST__INIT;
    Rankfeed__V1__ListMutedRequest muted = RANKFEED__V1__LIST_MUTED_REQUEST__INIT;
    Rankfeed__V1__ListBlockedRequest blocked = RANKFEED__V1__LIST_BLOCKED_REQUEST__INIT;
    followers.user_id = following.user_id = muted.user_id = blocked.user_id = next_id(load);
    const Rankfeed__V1__ListFollowersResponse *reply = nullptr;
    const struct error *error = call(load, arena, &followers, &reply);
    error = error ? error : expect(arena, reply->n_user_ids > 0, "followers");
    error = error ? error : call(load, arena, &following, nullptr);
    error = error ? error : call(load, arena, &muted, nullptr);
    return error ? error : call(load, arena, &blocked, nullptr);
}

static const struct error *list_authors(struct load *load, struct arena *arena) {
    Rankfeed__V1__ListAuthorsRequest request = RANKFEED__V1__LIST_AUTHORS_REQUEST__INIT;
    const Rankfeed__V1__ListAuthorsResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    return error ? error : expect(arena, reply->n_user_ids > 0, "authors");
}

static const struct error *revise(struct load *load, struct arena *arena) {
    Rankfeed__V1__PublishRequest publish = RANKFEED__V1__PUBLISH_REQUEST__INIT;
    Rankfeed__V1__EditPostRequest edit = RANKFEED__V1__EDIT_POST_REQUEST__INIT;
    Rankfeed__V1__GetPostsRequest get = RANKFEED__V1__GET_POSTS_REQUEST__INIT;
    Rankfeed__V1__DeletePostRequest delete = RANKFEED__V1__DELETE_POST_REQUEST__INIT;
    publish.author_id = next_id(load);
    publish.body = message_bytes(BYTES("first"));
    edit.body = message_bytes(BYTES("second"));
    const Rankfeed__V1__PublishResponse *made = nullptr;
    const struct error *error = call(load, arena, &publish, &made);
    if (error) {
        return error;
    }
    edit.post_id = delete.post_id = made->post->id;
    get.post_ids = &made->post->id;
    get.n_post_ids = 1;
    const Rankfeed__V1__GetPostsResponse *got = nullptr;
    error = call(load, arena, &edit, nullptr);
    error = error ? error : call(load, arena, &get, &got);
    error = error ? error
                  : expect(arena, got->n_posts == 1 && got->posts[0]->body.len == edit.body.len,
                           "the edited post");
    return error ? error : call(load, arena, &delete, nullptr);
}

static const struct error *poll_twice(struct load *load, struct arena *arena) {
    Rankfeed__V1__PollFeedRequest request = RANKFEED__V1__POLL_FEED_REQUEST__INIT;
    request.user_id = next_id(load);
    const Rankfeed__V1__PollFeedResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    request.newer_token = error ? nullptr : reply->newer_token;
    return error ? error : call(load, arena, &request, nullptr);
}

static bool wants_no_more(void *, const void *) {
    return false;
}

static const struct error *watch_briefly(struct load *load, struct arena *arena) {
    Rankfeed__V1__WatchFeedRequest request = RANKFEED__V1__WATCH_FEED_REQUEST__INIT;
    request.user_id = next_id(load);
    return rpc_listen(load->client, arena, &request.base, wants_no_more, nullptr);
}

static const struct error *read_with_ranks(struct load *load, struct arena *arena) {
    Rankfeed__V1__GetFeedRequest request = RANKFEED__V1__GET_FEED_REQUEST__INIT;
    request.user_id = next_id(load);
    request.board_id = load->board_id;
    const Rankfeed__V1__GetFeedResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    if (!error && reply->ranks_unavailable) {
        return expect(arena, false, arena_printf(arena, "ranks, but %s", reply->ranks_error));
    }
    return error ? error : expect(arena, reply->viewer_entry, "the viewer's rank");
}

static const struct error *rank_following(struct load *load, struct arena *arena) {
    Rankfeed__V1__GetFollowingRankingRequest request =
        RANKFEED__V1__GET_FOLLOWING_RANKING_REQUEST__INIT;
    request.user_id = next_id(load);
    request.board_id = load->board_id;
    const Rankfeed__V1__GetFollowingRankingResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    return error ? error : expect(arena, reply->n_entries > 1, "the user and others");
}

static const struct error *erase_user(struct load *load, struct arena *arena) {
    Rankfeed__V1__EraseUserRequest request = RANKFEED__V1__ERASE_USER_REQUEST__INIT;
    request.user_id = next_id(load);
    return call(load, arena, &request, nullptr);
}

const struct workload feed_method_workloads[] = {
    {"follow", follow},
    {"mute", mute},
    {"block", block},
    {"get-user", get_user},
    {"relations", list_relations},
    {"authors", list_authors},
    {"revise", revise},
    {"poll", poll_twice},
    {"brief-watch", watch_briefly},
    {"ranked-feed", read_with_ranks},
    {"following-ranking", rank_following},
    {"erase-user", erase_user},
    {},
};
