/* Bringing one board's snapshot up to date. */
#pragma once

#include "scheduler/source.h"

enum refresh_reason {
    REFRESH_IF_DUE, /* Publishes only if the interval has passed and the board has changed. */
    REFRESH_NOW,    /* Publishes, on the same base if nothing has changed. */
    REFRESH_FULL,   /* Publishes a new base. */
};

struct refresh {
    enum refresh_reason reason;
    /* For a caller's request: the manifest when the request came. If a snapshot that serves the
     * request has been published since, by any scheduler, no other is built. */
    Manifest at_request;
};

/* Describes the source, and gives the manifest that is current afterwards. */
const struct error *refresh(struct redis *redis, struct arena *arena, struct source *source,
                            const struct refresh *wanted, Manifest *manifest);
