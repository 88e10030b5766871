/* What a server counts and times, in Prometheus's text format. For the loop's thread only. No label
 * holds a caller's text. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

/* Which servers have a metric. */
enum metric_scope {
    IN_RANKING = 1,
    IN_SCHEDULER = 2,
    IN_FEED = 4,
    IN_CACHES = IN_RANKING | IN_SCHEDULER,
    IN_ALL = IN_CACHES | IN_FEED,
};

/* Its name in C, type, scope, name, labels (null: see metric_series) and help. Rows of one name go
 * together, and the first has the help. */
// clang-format off
#define METRICS(X)                                                                                 \
    X(RANKING, gauge, IN_RANKING, "rankfeed_replicas", "service=\"ranking\"", "One")               \
    X(SCHEDULER, gauge, IN_SCHEDULER, "rankfeed_replicas", "service=\"scheduler\"", "One")         \
    X(FEED, gauge, IN_FEED, "rankfeed_replicas", "service=\"feed\"", "One")                        \
    X(CALLS, counter, IN_ALL, "rankfeed_calls_total", nullptr, "Calls that have ended")               \
    X(CALL_TIME, histogram, IN_ALL, "rankfeed_call_seconds", nullptr, "How long unary calls took")    \
    X(CALLS_IN_FLIGHT, gauge, IN_ALL, "rankfeed_calls_in_flight", "", "Unary calls being served")  \
    X(STREAMS, gauge, IN_ALL, "rankfeed_streams", "", "Streams that are open")                     \
    X(REDIS_UP, gauge, IN_ALL, "rankfeed_redis_up", "", "1 while every primary is connected")      \
    X(REDIS_COMMANDS, counter, IN_ALL, "rankfeed_redis_commands_total", "", "Commands sent")       \
    X(REDIS_ERRORS, counter, IN_ALL, "rankfeed_redis_errors_total", "", "Commands that failed")    \
    X(REDIS_REDIRECTS, counter, IN_ALL, "rankfeed_redis_redirects_total", "",                      \
      "Commands sent again because their slot was moving")                                         \
    X(REDIS_DROPS, counter, IN_ALL, "rankfeed_redis_disconnects_total", "", "Connections lost")    \
    X(REDIS_WAIT, histogram, IN_ALL, "rankfeed_redis_wait_seconds", "",                            \
      "How long a connection waited for each burst of replies")                                    \
    X(CACHE_SIZE, gauge, IN_CACHES, "rankfeed_snapshot_cache_bytes", "", "Copies of snapshots")    \
    X(CACHE_LIMIT, gauge, IN_CACHES, "rankfeed_snapshot_cache_limit_bytes", "", "Their budget")    \
    X(CACHE_READS, counter, IN_CACHES, "rankfeed_snapshot_cache_reads_total", "", "Blocks read")   \
    X(CACHE_MISSES, counter, IN_CACHES, "rankfeed_snapshot_cache_misses_total", "",                \
      "Blocks fetched from Redis")                                                                 \
    X(SNAPSHOT_AGE, gauge, IN_SCHEDULER, "rankfeed_snapshot_age_seconds", "",                      \
      "The oldest snapshot of a board that is being written")                                      \
    X(SNAPSHOT_OVERDUE, gauge, IN_SCHEDULER, "rankfeed_snapshot_overdue_seconds", "",              \
      "How long the oldest unfinished work on a board has been due")                               \
    X(SNAPSHOT_FAILURES, counter, IN_SCHEDULER, "rankfeed_snapshot_failures_total", "",            \
      "Refreshes, folds and finals that failed")                                                   \
    X(REFRESH_TIME, histogram, IN_SCHEDULER, "rankfeed_snapshot_build_seconds", "kind=\"delta\"",  \
      "How long published work took")                                                              \
    X(FOLD_TIME, histogram, IN_SCHEDULER, "rankfeed_snapshot_build_seconds", "kind=\"fold\"", "")  \
    X(BUILD_TIME, histogram, IN_SCHEDULER, "rankfeed_snapshot_build_seconds", "kind=\"full\"", "") \
    X(POSTS_PUSHED, counter, IN_FEED, "rankfeed_posts_total", "delivery=\"push\"", "Posts stored") \
    X(POSTS_PULLED, counter, IN_FEED, "rankfeed_posts_total", "delivery=\"pull\"", "")             \
    X(DELIVERIES, counter, IN_FEED, "rankfeed_deliveries_total", "", "Posts pushed to a follower") \
    X(AUTHORS_PULLED, counter, IN_FEED, "rankfeed_pulls_total", "", "Authors asked for posts")     \
    X(INBOX_REPAIRS, counter, IN_FEED, "rankfeed_inbox_repairs_total", "",                         \
      "Reads that had to make or complete an inbox")                                               \
    X(PENDING_POSTS, gauge, IN_FEED, "rankfeed_pending_posts", "", "Across all replicas")          \
    X(DELIVERY_LAG, gauge, IN_FEED, "rankfeed_delivery_lag_seconds", "",                           \
      "The age of the oldest pending post")                                                        \
    X(POST_READS, counter, IN_FEED, "rankfeed_post_cache_reads_total", "", "Posts read")           \
    X(POST_MISSES, counter, IN_FEED, "rankfeed_post_cache_misses_total", "",                       \
      "Posts fetched from Redis")                                                                  \
    X(RANKS_MISSED, counter, IN_FEED, "rankfeed_ranks_unavailable_total", "",                      \
      "Pages that were served without their ranks")                                                \
    X(CERTIFICATE_EXPIRY, gauge, IN_ALL, "rankfeed_certificate_expiry_timestamp_seconds", "",      \
      "When the server's certificate expires, or 0")                                               \
    X(SECRETS_STALE, gauge, IN_ALL, "rankfeed_secrets_stale", "",                                  \
      "1 while the files of tokens and certificates are unfit, and old ones are in use")           \
    X(PROCESS_CPU, counter, IN_ALL, "process_cpu_seconds_total", "", "User and system time")       \
    X(PROCESS_MEMORY, gauge, IN_ALL, "process_resident_memory_bytes", "", "Resident memory")
// clang-format on

enum metric {
#define X(id, ...) METRIC_##id,
    METRICS(X)
#undef X
        METRIC_COUNT,
};

void metric_add(enum metric metric, size_t amount);
void metric_set(enum metric metric, double value);
void metric_observe(enum metric metric, int64_t us);

/* Until `arena` is freed, the value is whatever `read(context)` gives when it is asked for. */
void metric_bind(struct arena *arena, enum metric metric, double (*read)(const void *context),
                 const void *context);

/* One set of a metric's labels, as `name="value",...`. It lasts as long as the process. */
struct series;
struct series *metric_series(enum metric metric, const char *labels);
void series_add(struct series *series, size_t amount);
void series_observe(struct series *series, int64_t us);

void metrics_write(GString *out, enum metric_scope scope);
