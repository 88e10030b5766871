/* What the three servers have in common: flags, logs, keys, Redis, health, metrics and shutdown. */
#pragma once

#include "base/flags.h"
#include "base/metrics.h"
#include "redis/redis.h"
#include "rpc/client.h"
#include "rpc/server.h"
#include "service/addresses.h"

struct service {
    /* Freed after the last call has ended. What is deferred to it stops in reverse order. */
    struct arena *arena;
    struct rpc_server *server;
    struct redis *redis;
    const struct redis_options *redis_options;
    struct keyring *keyring;
    const char *tls_name;
};

struct service_definition {
    const char *summary;
    const char *usual_address;
    const struct flag *flags;
    enum metric_scope metrics;

    /* Runs once the flags are read: adds the RPC services and starts background work. */
    const struct error *(*start)(const struct service *service, void *context);
    void *context;
};

/* Serves until SIGINT or SIGTERM, and returns the exit status. */
int service_main(char **argv, const struct service_definition *definition);

/* How this server calls the ranking service: with its own certificate and internal token. */
const struct error *service_peer(const struct service *service, const char *address,
                                 struct rpc_peer *peer);
