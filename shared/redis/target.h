/* What --redis and its companions say. Private to this directory. */
#pragma once

#include "redis/redis.h"

enum deployment {
    DEPLOYMENT_SINGLE,
    DEPLOYMENT_SENTINEL,
    DEPLOYMENT_CLUSTER,
};

struct login {
    const char *user;
    const char *password; /* Null: none is needed. */
};

struct target {
    enum deployment deployment;
    bool tls;
    char **seeds; /* HOST:PORT of the node, the Sentinels or some of the Cluster, then null. */
    struct login login;
    const char *primary_name; /* As the Sentinels know it. */
    const char *database;     /* May be null. */
    struct bytes key_prefix;
    struct redis_options options;
};

/* No error repeats the URL, which may hold a password. */
const struct error *target_parse(struct arena *arena, const struct redis_options *options,
                                 struct target *target);
