/* Bringing one board's snapshot up to date. */
#pragma once

#include "scheduler/source.h"

enum refresh_reason {
    REFRESH_IF_DUE, /* Publishes only if the interval has passed and the board has changed. */
    REFRESH_NOW,    /* Always publishes, on the same base if nothing has changed. */
    REFRESH_FULL,   /* Always publishes a new base. */
};

/* Describes the source, and gives the manifest that is current afterwards. */
const struct error *refresh(struct redis *redis, struct arena *arena, struct source *source,
                            enum refresh_reason reason, Manifest *manifest);
