/* The flags that every server has. Private to this directory. */
#pragma once

#include "base/address.h"
#include "service/service.h"

enum listener {
    LISTENER_CALLS,
    LISTENER_HEALTH,
    LISTENER_METRICS,
    LISTENERS,
};

struct server_settings {
    struct address listeners[LISTENERS]; /* One that is off has no host. */
    const char *secret_paths[SECRET_FILES];
    const char *tls_name;
    struct redis_options redis;
    int64_t connection_age_ms;
    int64_t delay_ms;
    int64_t grace_ms;
};

/* Also reads the definition's own flags. */
const struct error *settings_read(struct arena *arena, char **argv,
                                  const struct service_definition *definition,
                                  struct server_settings *settings);
