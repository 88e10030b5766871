#include "base/clock.h"
#include "feed/methods/methods.h"
#include "feed/news/bulletin.h"
#include "feed/news/copies.h"
#include "feed/news/horizon.h"
#include "feed/news/watchers.h"
#include "feed/publishing/delivery.h"
#include "feed/reading/ranks.h"
#include "feed/recovery.h"
#include "service/service.h"

static const struct rpc_method feed_methods[] = {
    {"Follow", follow, .access = ACCESS_WRITE},
    {"Unfollow", unfollow, .access = ACCESS_WRITE},
    {"Mute", mute, .access = ACCESS_WRITE},
    {"Unmute", unmute, .access = ACCESS_WRITE},
    {"Block", block, .access = ACCESS_WRITE},
    {"Unblock", unblock, .access = ACCESS_WRITE},
    {"BatchFollow", batch_follow, .access = ACCESS_WRITE},
    {"GetUser", get_user, .access = ACCESS_READ},
    {"ListFollowers", list_followers, .access = ACCESS_READ},
    {"ListFollowing", list_following, .access = ACCESS_READ},
    {"ListMuted", list_muted, .access = ACCESS_READ},
    {"ListBlocked", list_blocked, .access = ACCESS_READ},
    {"ListAuthors", list_authors, .access = ACCESS_READ},
    {"Publish", publish, .access = ACCESS_WRITE},
    {"BatchPublish", batch_publish, .access = ACCESS_WRITE},
    {"GetPosts", get_posts, .access = ACCESS_READ},
    {"EditPost", edit_post, .access = ACCESS_WRITE},
    {"DeletePost", delete_post, .access = ACCESS_WRITE},
    {"GetFeed", get_feed, .access = ACCESS_READ},
    {"ListUserPosts", list_user_posts, .access = ACCESS_READ},
    {"PollFeed", poll_feed, .access = ACCESS_READ},
    {"WatchFeed", watch_feed, .access = ACCESS_READ, .streams = true},
    {"GetFollowingRanking", get_following_ranking, .access = ACCESS_READ},
    {"GetDeliveryStatus", get_delivery_status, .access = ACCESS_READ},
    {"EraseUser", erase_user, .access = ACCESS_ADMIN},
    {},
};

struct settings {
    const char *ranking;
    int64_t post_cache_mb;
    struct feed feed;
};

static const struct error *start(const struct service *service, void *context) {
    struct settings *settings = context;
    struct feed *feed = &settings->feed;
    struct arena *arena = service->arena;
    struct rpc_peer ranking;
    const struct error *error = service_peer(service, settings->ranking, &ranking);
    error = error ? error : redis_open(arena, service->redis_options, &feed->background_redis);
    if (error) {
        return error;
    }
    feed->redis = service->redis;
    feed->ranking = ranks_connect(arena, ranking);
    feed->copies = copies_new(arena, (size_t)settings->post_cache_mb << 20);
    feed->watchers = watchers_new(arena);
    feed->bulletin = bulletin_follow(arena, feed);
    feed->horizon = horizon_follow(arena, feed->redis, &delivery_job);
    feed->deliveries = job_runner_start(arena, feed->background_redis, &delivery_job, feed);
    feed->chores = recovery_start(arena, feed);
    rpc_server_add(service->server,
                   (struct rpc_service){.descriptor = &rankfeed__v1__feed_service__descriptor,
                                        .methods = feed_methods,
                                        .context = feed});
    return nullptr;
}

int main(int, char **argv) {
    struct settings settings = {};
    struct feed *feed = &settings.feed;
    const struct flag flags[] = {
        {"ranking", "ADDRESS", RANKING_ADDRESS, "The ranking service", .text = &settings.ranking},
        {"fanout-threshold", "FOLLOWERS", "100000", "With this many, posts are pulled, not pushed",
         .number = &feed->fanout_threshold, .min = 0, .max = INT32_MAX},
        {"inbox-size", "POSTS", "800", "How many of a reader's newest posts are kept ready",
         .number = &feed->inbox_size, .min = 1, .max = 10000},
        {"inactive-after", "DURATION", "30d", "An inbox that is not read for this long is dropped",
         .duration_ms = &feed->inactive_after_ms, .min = SECOND_MS, .max = 3650 * DAY_MS},
        {"post-cache-mb", "MIB", "256", "Memory for copies of posts, and of authors' newest",
         .number = &settings.post_cache_mb, .max = 1 << 20},
        {},
    };
    const struct service_definition definition = {
        .summary = "Serves Rankfeed's news feeds.",
        .usual_address = FEED_ADDRESS,
        .flags = flags,
        .metrics = IN_FEED,
        .start = start,
        .context = &settings,
    };
    return service_main(argv, &definition);
}
