/* The time before which every post has been delivered. It is checked once a second: an earlier one
 * is just as true. */
#pragma once

#include "feed/feed.h"
#include "feed/ref.h"

/* Keeps it in the background until `arena` is freed. */
struct horizon *horizon_follow(struct arena *arena, struct redis *redis,
                               const struct job_kind *deliveries);

/* No post that is as old as this is pending, or will yet be published, imports aside. */
const struct error *horizon_get(struct horizon *horizon, struct arena *arena, struct ref *ref);
