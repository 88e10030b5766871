#include "base/clock.h"
#include "feed/delivery.h"
#include "feed/graph.h"
#include "feed/methods.h"
#include "feed/post_cache.h"
#include "feed/ranks.h"
#include "feed/registry.h"
#include "service/service.h"

static const struct rpc_method feed_methods[] = {
    {.name = "Follow", .handler = follow},
    {.name = "Unfollow", .handler = unfollow},
    {.name = "BatchFollow", .handler = batch_follow},
    {.name = "GetUser", .handler = get_user},
    {.name = "Publish", .handler = publish},
    {.name = "GetFeed", .handler = get_feed},
    {.name = "GetDeliveryStatus", .handler = get_delivery_status},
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
    feed->registry = registry_new(arena, feed->redis);
    feed->post_cache = post_cache_new(arena, (size_t)settings->post_cache_mb << 20);
    feed->deliveries = job_runner_start(arena, feed->background_redis, &delivery_job, feed);
    job_runner_start(arena, feed->background_redis, &mirror_job, feed);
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
        {"post-cache-mb", "MIB", "64", "Memory for copies of posts",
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
