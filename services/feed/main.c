#include "base/clock.h"
#include "feed/chores.h"
#include "feed/inbox/delivery.h"
#include "feed/methods/methods.h"
#include "feed/news/bulletin.h"
#include "feed/news/copies.h"
#include "feed/news/horizon.h"
#include "feed/news/watchers.h"
#include "feed/reading/ranks.h"
#include "service/service.h"

static const struct rpc_method feed_methods[] = {
    {.name = "Follow", .handler = follow},
    {.name = "Unfollow", .handler = unfollow},
    {.name = "Mute", .handler = mute},
    {.name = "Unmute", .handler = unmute},
    {.name = "Block", .handler = block},
    {.name = "Unblock", .handler = unblock},
    {.name = "BatchFollow", .handler = batch_follow},
    {.name = "GetUser", .handler = get_user},
    {.name = "ListFollowers", .handler = list_followers},
    {.name = "ListFollowing", .handler = list_following},
    {.name = "ListMuted", .handler = list_muted},
    {.name = "ListBlocked", .handler = list_blocked},
    {.name = "Publish", .handler = publish},
    {.name = "BatchPublish", .handler = batch_publish},
    {.name = "GetPosts", .handler = get_posts},
    {.name = "EditPost", .handler = edit_post},
    {.name = "DeletePost", .handler = delete_post},
    {.name = "GetFeed", .handler = get_feed},
    {.name = "ListUserPosts", .handler = list_user_posts},
    {.name = "PollFeed", .handler = poll_feed},
    {.name = "WatchFeed", .handler = watch_feed, .streams = true},
    {.name = "GetFollowingRanking", .handler = get_following_ranking},
    {.name = "GetDeliveryStatus", .handler = get_delivery_status},
    {.name = "EraseUser", .handler = erase_user},
    {0},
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
    const struct error *error = redis_open(arena, service->redis_options, &feed->background_redis);
    if (error) {
        return error;
    }
    feed->redis = service->redis;
    feed->ranking = ranks_connect(arena, settings->ranking);
    feed->copies = copies_new(arena, (size_t)settings->post_cache_mb << 20);
    feed->watchers = watchers_new(arena);
    feed->bulletin = bulletin_follow(arena, feed);
    feed->horizon = horizon_follow(arena, feed->redis);
    feed->deliveries = job_runner_start(arena, feed->background_redis, &delivery_job, feed);
    feed->chores = job_runner_start(arena, feed->background_redis, &chore_job, feed);
    rpc_server_add(service->server,
                   (struct rpc_service){.descriptor = &rankfeed__v1__feed_service__descriptor,
                                        .methods = feed_methods,
                                        .context = feed});
    return NULL;
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    struct settings settings = {0};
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
        {0},
    };
    const struct service_definition definition = {
        .summary = "Serves Rankfeed's news feeds.",
        .usual_address = FEED_ADDRESS,
        .flags = flags,
        .start = start,
        .context = &settings,
    };
    return service_main(argv, &definition);
}
