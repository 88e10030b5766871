#include "service/service.h"

#include "base/clock.h"
#include "base/log.h"
#include "loop/loop.h"
#include "loop/signals.h"
#include "rpc/health.h"
#include "rpc/reflection.h"
#include "rpc/rpc.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

struct launch {
    char **argv;
    const struct service_definition *definition;
    const char *listen;
    bool allow_anonymous;
    struct redis_options redis;
    int64_t grace_ms;
};

static const struct error *check_listen(struct arena *arena, const struct launch *launch) {
    if (!g_regex_match_simple("^([\\w.-]+|\\[[\\w:.%]+\\]):\\d{1,5}$", launch->listen, 0, 0) ||
        g_ascii_strtoull(strrchr(launch->listen, ':') + 1, NULL, 10) > UINT16_MAX) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "--listen must be HOST:PORT");
    }
    bool loopback =
        g_regex_match_simple("^(localhost|127(\\.\\d+){3}|\\[::1\\]):", launch->listen, 0, 0);
    if (!loopback && !launch->allow_anonymous) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "--listen %s is beyond loopback, where anyone could read and write; "
                         "add --allow-anonymous if the network is trusted",
                         launch->listen);
    }
    return NULL;
}

static const struct error *read_flags(struct arena *arena, struct launch *launch) {
    int log_level = LOG_INFO;
    const struct flag common[] = {
        {"listen", "HOST:PORT", launch->definition->usual_address, "Where to serve gRPC",
         .text = &launch->listen},
        {"allow-anonymous", NULL, NULL, "Permit a --listen address beyond loopback",
         .on = &launch->allow_anonymous},
        {"redis", "URL", "redis://127.0.0.1:6379", "The Redis that holds the data",
         .text = &launch->redis.url},
        {"key-prefix", "TEXT", "rf:", "Begins every Redis key", .text = &launch->redis.key_prefix},
        {"redis-timeout", "DURATION", "5s", "How long Redis may take to answer",
         .duration_ms = &launch->redis.timeout_ms, .min = 100, .max = HOUR_MS},
        {"shutdown-grace", "DURATION", "10s", "How long calls in flight may take at shutdown",
         .duration_ms = &launch->grace_ms, .min = 1, .max = HOUR_MS},
        {"log-level", "LEVEL", "info", "debug, info, warning or error", .choice = &log_level,
         .choices = log_level_names},
        {0},
    };
    char **operands = NULL;
    const struct error *error =
        flags_parse(arena, launch->argv, &(struct usage){.summary = launch->definition->summary},
                    (const struct flag *[]){launch->definition->flags, common, NULL}, &operands);
    log_set_level((enum log_level)log_level);
    return error ? error : check_listen(arena, launch);
}

static bool redis_is_ready(const void *redis) {
    return redis_connected(redis);
}

static const struct error *serve(struct arena *arena, const struct launch *launch) {
    signals_cancel_on_stop(arena);
    rpc_init(arena);
    struct service service = {arena, rpc_server_new(arena), NULL, &launch->redis};
    const struct error *error = redis_open(arena, &launch->redis, &service.redis);
    if (!error) {
        error = launch->definition->start(&service, launch->definition->context);
    }
    int port = 0;
    if (!error) {
        health_add(service.server, arena, redis_is_ready, service.redis);
        reflection_add(service.server, arena);
        error = rpc_server_start(service.server, launch->listen, &port);
    }
    if (error) {
        return error;
    }
    int host_size = (int)(strrchr(launch->listen, ':') - launch->listen);
    LOG(LOG_INFO, "listening", "address",
        arena_printf(arena, "%.*s:%d", host_size, launch->listen, port));
    latch_wait(&(struct latch){0});
    LOG(LOG_INFO, "stopping");
    rpc_server_stop(service.server, launch->grace_ms);
    return NULL;
}

static int run(void *context) {
    struct arena *arena = arena_new();
    int status = EXIT_SUCCESS;
    const struct error *error = read_flags(arena, context);
    if (error) {
        fprintf(stderr, "%s: %s\n", g_get_prgname(), error->message);
        status = EXIT_USAGE;
    } else if ((error = serve(arena, context))) {
        LOG(LOG_ERROR, "cannot start", "cause", error->message);
        status = EXIT_FAILURE;
    }
    arena_free(arena);
    return status;
}

int service_main(char **argv, const struct service_definition *definition) {
    setlocale(LC_CTYPE, "");
    return loop_run(run, &(struct launch){.argv = argv, .definition = definition});
}
