#include "service/service.h"

#include "base/log.h"
#include "loop/group.h"
#include "loop/signals.h"
#include "rpc/health.h"
#include "rpc/reflection.h"
#include "rpc/rpc.h"
#include "service/exporter.h"
#include "service/settings.h"

#include <locale.h>
#include <stdio.h>

enum { EXIT_USAGE = 2 };

struct launch {
    char **argv;
    const struct service_definition *definition;
    struct server_settings settings;
    struct service service;
    bool leaving;
};

const struct error *service_peer(const struct service *service, const char *address,
                                 struct rpc_peer *peer) {
    const struct keys *keys = keyring_keys(service->keyring);
    *peer = (struct rpc_peer){address, service->keyring,
                              .tls = keys->texts[FILE_CERTIFICATE] || keys->texts[FILE_CA] ||
                                     service->tls_name,
                              .tls_name = service->tls_name, .retries = true};
    return keyring_require_internal_token(service->keyring, service->arena);
}

static bool is_ready(const void *context) {
    const struct launch *launch = context;
    return !launch->leaving && redis_connected(launch->service.redis);
}

static double redis_up(const void *redis) {
    return redis_wholly_connected(redis);
}

static double certificate_expiry(const void *keyring) {
    return (double)keyring_keys(keyring)->expiry_s;
}

static const struct error *assemble(struct launch *launch) {
    struct service *service = &launch->service;
    struct server_settings *settings = &launch->settings;
    struct arena *arena = service->arena;
    const struct error *error = keyring_open(arena, settings->secret_paths, &service->keyring);
    if (error) {
        return error;
    }
    keyring_watch(service->keyring);
    rpc_init(arena);
    service->server = rpc_server_new(
        arena, (struct rpc_server_options){service->keyring, settings->connection_age_ms});
    service->redis_options = &settings->redis;
    service->tls_name = settings->tls_name;
    error = redis_open(arena, &settings->redis, &service->redis);
    error = error ? error : launch->definition->start(service, launch->definition->context);
    health_add(service->server, arena, (struct health){service->server, is_ready, launch});
    reflection_add(service->server, arena);
    rpc_server_measure(service->server);
    metric_set(METRIC_RANKING, 1);
    metric_set(METRIC_SCHEDULER, 1);
    metric_set(METRIC_FEED, 1);
    metric_bind(arena, METRIC_REDIS_UP, redis_up, service->redis);
    metric_bind(arena, METRIC_CERTIFICATE_EXPIRY, certificate_expiry, service->keyring);
    return error;
}

static void announce(const struct launch *launch) {
    struct arena *arena = launch->service.arena;
    const struct address *listeners = launch->settings.listeners;
    LOG(LOG_INFO, "listening", "address", address_text(arena, listeners[LISTENER_CALLS]), "health",
        address_text(arena, listeners[LISTENER_HEALTH]), "metrics",
        address_text(arena, listeners[LISTENER_METRICS]), "version", RANKFEED_VERSION);
    const char *const *paths = launch->settings.secret_paths;
    if (paths[FILE_TOKENS] && !paths[FILE_CERTIFICATE] &&
        !address_is_loopback(listeners[LISTENER_CALLS])) {
        LOG(LOG_WARNING, "tokens cross the network in the clear; add --tls-cert");
    }
}

static void sleep_through_delay(void *launch) {
    fiber_sleep(((struct launch *)launch)->settings.delay_ms);
}

/* The delay lets whatever routes calls see that it is not ready. */
static void serve_until_stopped(struct launch *launch) {
    announce(launch);
    latch_wait(&(struct latch){});
    LOG(LOG_INFO, "stopping");
    launch->leaving = true;
    struct group delay = {};
    group_spawn(&delay, sleep_through_delay, launch);
    group_wait_out(&delay);
    rpc_server_stop(launch->service.server, launch->settings.grace_ms);
}

static const struct error *serve(struct launch *launch) {
    struct arena *arena = launch->service.arena;
    struct address *listeners = launch->settings.listeners;
    signals_cancel_on_stop(arena);
    const struct error *error = assemble(launch);
    if (!error && listeners[LISTENER_METRICS].host) {
        error = exporter_start(arena, &listeners[LISTENER_METRICS], launch->definition->metrics);
    }
    struct rpc_server *probes = nullptr;
    if (!error && listeners[LISTENER_HEALTH].host) {
        probes = rpc_server_new(arena, (struct rpc_server_options){});
        health_add(probes, arena, (struct health){launch->service.server, is_ready, launch});
        error = rpc_server_start(probes, &listeners[LISTENER_HEALTH]);
    }
    if (error) {
        return error;
    }
    error = rpc_server_start(launch->service.server, &listeners[LISTENER_CALLS]);
    if (!error) {
        serve_until_stopped(launch);
    }
    if (probes) {
        rpc_server_stop(probes, 0);
    }
    return error;
}

static int run(void *context) {
    struct launch *launch = context;
    struct arena *arena = launch->service.arena = arena_new();
    int status = EXIT_SUCCESS;
    const struct error *error =
        settings_read(arena, launch->argv, launch->definition, &launch->settings);
    if (error) {
        fprintf(stderr, "%s: %s\n", g_get_prgname(), error->message);
        status = EXIT_USAGE;
    } else {
        error = serve(launch);
        if (error) {
            LOG(LOG_ERROR, "cannot start", "cause", error->message);
            status = EXIT_FAILURE;
        }
    }
    arena_free(arena);
    return status;
}

int service_main(char **argv, const struct service_definition *definition) {
    setlocale(LC_CTYPE, "");
    return loop_run(run, &(struct launch){.argv = argv, .definition = definition});
}
