/* The subjects that schedulers need to look at. One that is not on it costs them nothing.
 *
 *     {boards}marks       sorted set: a kind of mark:1, a subject -> when, in µs by Redis's clock
 *     {boards}alarms      sorted set: a subject -> when it is to get an urgent mark, in ms
 *     {boards}final:N     hash: the label of each final period of incarnation N -> its Seal
 *
 * They share the slot of the definitions, so a change of those marks the board in the same script.
 * Scores are in other slots, so a write cannot. Instead a mark vouches for the writes of the next
 * while, and a replica that is writing renews it. */
#pragma once

#include "redis/redis.h"
#include "snapshot/subject.h"

#define AGENDA_KEY BYTES("{boards}marks")
#define ALARMS_KEY BYTES("{boards}alarms")

/* A mark stays until a refresh that began at least this much later. */
enum { MARK_LEASE_MS = 10000 };

enum mark {
    MARK_ACTIVE = 'a', /* To be refreshed on its cadence. */
    MARK_URGENT = 'u', /* To be looked at now, too. */
};

struct bytes agenda_entry(struct arena *arena, struct subject subject, enum mark mark);

const struct error *agenda_mark(struct redis *redis, struct arena *arena, struct subject subject,
                                enum mark mark);

struct bytes agenda_finals_key(struct arena *arena, uint64_t incarnation);
