/* Which scheduler has which board, and the news from the agenda.
 *
 *     {agenda}roster    sorted set: a scheduler's random id -> the end of its lease
 *
 * A board belongs to the scheduler whose id gives the highest hash with it, so one that comes or
 * goes moves only its own share. This saves work and no more: two that disagree both do the work,
 * and the ledger lets one publish. */
#pragma once

#include "snapshot/agenda.h"

struct roster;

struct roster_listener {
    /* For each new mark on a board of this scheduler's. `marked_ms` is 0 if it may be a renewal
     * of one that this scheduler never heard of. */
    void (*hear)(void *context, const char *board_id, enum mark mark, int64_t marked_ms);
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
void roster_poke(void *roster);

bool roster_is_mine(const struct roster *roster, const char *board_id);

/* Redis's clock has passed this. */
int64_t roster_time_us(const struct roster *roster);

/* Removes a board's marks that are no later than these. `active` says if that one is left. */
const struct error *roster_retire(struct roster *roster, struct arena *arena, const char *board_id,
                                  int64_t active_until_us, int64_t urgent_until_us, bool *active);
