/* Reaching a Redis, and making sure that it is fit to use. Private to this directory. */
#pragma once

#include "redis/redis.h"

struct target {
    const char *name; /* HOST:PORT. It holds no password, so it may be logged. */
    const char *host;
    int port;
    const char *user;
    const char *password;
    const char *database;
    struct bytes key_prefix;
    int64_t timeout_ms;
};

const struct error *target_parse(struct arena *arena, const struct redis_options *options,
                                 struct target *target);

/* Gives a non-blocking socket, or -1 and an error: STORAGE_REFUSED if someone has to change a
 * setting, else STORAGE_UNAVAILABLE. */
const struct error *dial(struct arena *arena, const struct target *target, int *socket);
