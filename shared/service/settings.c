#include "service/settings.h"

#include "base/clock.h"
#include "base/log.h"

static const char *const listener_flags[LISTENERS] = {"listen", "health-listen", "metrics-listen"};

static const struct flag *redis_flags(struct arena *arena, struct redis_options *redis) {
    const struct flag flags[] = {
        {"redis", "URL", "redis://127.0.0.1:6379",
         "The Redis that holds the data. Also redis+cluster, redis+sentinel, and rediss for each",
         .text = &redis->url},
        {"key-prefix", "TEXT", "rf:", "Begins every Redis key", .text = &redis->key_prefix},
        {"redis-timeout", "DURATION", "5s", "How long Redis may take to answer",
         .duration_ms = &redis->timeout_ms, .min = 100, .max = HOUR_MS},
        {"failover-window", "DURATION", "1m",
         "How much feed work is redone after a Cluster failover",
         .duration_ms = &redis->failover_window_ms, .min = 1, .max = 5 * MINUTE_MS},
        {"redis-tls-ca", "FILE", nullptr,
         "Who signs Redis's certificate (default: the system's list)", .text = &redis->tls_ca},
        {"redis-tls-cert", "FILE", nullptr, "A certificate to show Redis",
         .text = &redis->tls_cert},
        {"redis-tls-key", "FILE", nullptr, "Its key", .text = &redis->tls_key},
        {"redis-tls-name", "NAME", nullptr,
         "What Redis's certificate must name (default: its host)", .text = &redis->tls_name},
        {"sentinel-user", "NAME", nullptr, "For the Sentinels", .text = &redis->sentinel_user},
        {"sentinel-password", "TEXT", nullptr, "For the Sentinels",
         .text = &redis->sentinel_password},
        {},
    };
    return arena_copy(arena, flags, sizeof flags);
}

static const struct flag *security_flags(struct arena *arena, struct server_settings *settings,
                                         bool *allow_anonymous) {
    const char **paths = settings->secret_paths;
    const struct flag flags[] = {
        {"tokens-file", "FILE", nullptr, "Callers' tokens: each line is a role and a token",
         .text = &paths[FILE_TOKENS]},
        {"tls-cert", "FILE", nullptr, "This server's certificate",
         .text = &paths[FILE_CERTIFICATE]},
        {"tls-key", "FILE", nullptr, "Its key", .text = &paths[FILE_KEY]},
        {"tls-client-ca", "FILE", nullptr, "Admit only callers with a certificate that this signs",
         .text = &paths[FILE_CLIENT_CA]},
        {"tls-ca", "FILE", nullptr,
         "Who signs ranking's certificate (default: --tls-client-ca, or the system's list)",
         .text = &paths[FILE_CA]},
        {"tls-name", "NAME", nullptr, "What ranking's certificate must name (default: its host)",
         .text = &settings->tls_name},
        {"allow-anonymous", nullptr, nullptr, "Listen beyond loopback without tokens or mutual TLS",
         .on = allow_anonymous},
        {},
    };
    return arena_copy(arena, flags, sizeof flags);
}

static const struct error *read_listeners(struct arena *arena, const char *const *texts,
                                          bool allow_anonymous, struct server_settings *settings) {
    for (enum listener i = 0; i < LISTENERS; i++) {
        if (texts[i] && !address_parse(arena, texts[i], &settings->listeners[i])) {
            return error_new(arena, REASON_INVALID_ARGUMENT, "--%s must be HOST:PORT",
                             listener_flags[i]);
        }
    }
    if (!address_is_loopback(settings->listeners[LISTENER_CALLS]) && !allow_anonymous &&
        !settings->secret_paths[FILE_TOKENS] && !settings->secret_paths[FILE_CLIENT_CA]) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "--listen %s is beyond loopback, where anyone could read and write; add "
                         "--tokens-file or --tls-client-ca, or --allow-anonymous if the network "
                         "is trusted",
                         texts[LISTENER_CALLS]);
    }
    return nullptr;
}

const struct error *settings_read(struct arena *arena, char **argv,
                                  const struct service_definition *definition,
                                  struct server_settings *settings) {
    const char *listeners[LISTENERS] = {};
    bool allow_anonymous = false;
    int log_level = LOG_INFO;
    const struct flag flags[] = {
        {listener_flags[LISTENER_CALLS], "HOST:PORT", definition->usual_address,
         "Where to serve gRPC", .text = &listeners[LISTENER_CALLS]},
        {listener_flags[LISTENER_HEALTH], "HOST:PORT", nullptr,
         "Where to serve gRPC health alone, without TLS", .text = &listeners[LISTENER_HEALTH]},
        {listener_flags[LISTENER_METRICS], "HOST:PORT", nullptr,
         "Where to serve Prometheus's /metrics", .text = &listeners[LISTENER_METRICS]},
        {"max-connection-age", "DURATION", nullptr,
         "Have callers reconnect, and so find new replicas",
         .duration_ms = &settings->connection_age_ms, .min = SECOND_MS, .max = 7 * DAY_MS},
        {"shutdown-delay", "DURATION", "0s", "How long to go on serving, as not ready, at shutdown",
         .duration_ms = &settings->delay_ms, .max = HOUR_MS},
        {"shutdown-grace", "DURATION", "10s", "How long calls in flight may take after that",
         .duration_ms = &settings->grace_ms, .min = 1, .max = HOUR_MS},
        {"log-level", "LEVEL", "info", "debug, info, warning or error", .choice = &log_level,
         .choices = log_level_names},
        {},
    };
    const struct flag *tables[] = {definition->flags, flags, redis_flags(arena, &settings->redis),
                                   security_flags(arena, settings, &allow_anonymous), nullptr};
    const struct error *error = flags_parse(
        arena, argv, &(struct usage){.summary = definition->summary}, tables, &(char **){nullptr});
    log_set_level((enum log_level)log_level);
    return error ? error : read_listeners(arena, listeners, allow_anonymous, settings);
}
