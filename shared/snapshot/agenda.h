/* The boards that schedulers need to look at. A board that is not on it costs them nothing.
 *
 *     {agenda}marks    sorted set: a kind of mark:1, a board's id -> when, in µs by Redis's clock
 *
 * A board's scores are in other slots, so a write cannot mark it in the same script. Instead a
 * mark vouches for the writes of the next while, and a replica that is writing renews it. */
#pragma once

#include "redis/redis.h"

#define AGENDA_KEY BYTES("{agenda}marks")

/* A mark stays until a refresh that began at least this much later. */
enum { MARK_LEASE_MS = 10000 };

enum mark {
    MARK_ACTIVE = 'a', /* To be refreshed on its cadence. */
    MARK_URGENT = 'u', /* To be looked at now, too. */
};

struct bytes agenda_entry(struct arena *arena, struct bytes board_id, enum mark mark);

const struct error *agenda_mark(struct redis *redis, struct arena *arena, struct bytes board_id,
                                enum mark mark);
