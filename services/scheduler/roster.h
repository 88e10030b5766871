/* Which scheduler has which subject, and the news from the agenda.
 *
 *     {boards}roster    sorted set: a scheduler's random id -> the end of its lease
 *
 * A subject belongs to the scheduler whose id gives the highest hash with it, so one that comes or
 * goes moves only its own share. This saves work and no more: two that disagree both do the work,
 * and the ledger lets one publish. */
#pragma once

#include "snapshot/agenda.h"

struct roster;

struct roster_listener {
    /* For each new mark on a subject of this scheduler's. `marked_ms` is 0 if it may be a renewal
     * of one that this scheduler never heard of. */
    void (*hear)(void *context, struct subject subject, enum mark mark, int64_t marked_ms);
    void *context;
};

struct roster *roster_new(struct arena *arena, struct redis *redis);

/* Keeps the lease and reads the agenda, until the fiber is cancelled. */
void roster_attend(struct roster *roster, struct roster_listener listener);

/* Gives up the lease for good, so that others need not wait for it to end. */
void roster_leave(struct roster *roster);

/* Leaves the boards to the others for a while, if there are any. */
void roster_step_aside(struct roster *roster);

/* Reads the agenda now. */
void roster_poke(struct roster *roster);

bool roster_is_mine(const struct roster *roster, struct subject subject);

/* Redis's clock has passed this. */
int64_t roster_time_us(const struct roster *roster);

struct retirement {
    /* A mark that is no later is removed. */
    int64_t active_until_us;
    int64_t urgent_until_us;
    int64_t alarm_ms; /* May be NEVER_MS. */
};

/* `active` says whether that mark is left. */
const struct error *roster_retire(struct roster *roster, struct arena *arena,
                                  struct subject subject, struct retirement retirement,
                                  bool *active);
