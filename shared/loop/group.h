/* Fibers that are cancelled and waited for together. Zeroed, a group is empty. */
#pragma once

#include "loop/fiber.h"

#include <glib.h>

struct group {
    GQueue members;
    struct latch member_left;
    bool stopping;
};

void group_spawn(struct group *group, void (*run)(void *context), void *context);

static inline size_t group_size(const struct group *group) {
    return group->members.length;
}

/* Calls `visit` with the context of each member. */
void group_each(const struct group *group, void (*visit)(void *context));

/* Waits until every member has returned. If the waiting fiber is cancelled, so are they. */
void group_join(struct group *group);

/* The same, but ignores cancellation. */
void group_wait_out(struct group *group);

/* Cancels the members, and any that they spawn meanwhile, and joins them. */
void group_stop(struct group *group);

/* Runs `run(context)` in `count` fibers, and joins them. */
void group_run(size_t count, void (*run)(void *context), void *context);

/* One of the items of group_for_each, with an arena that is freed after it. */
typedef const struct error *group_step(void *context, struct arena *arena, size_t index);

/* Runs `step` for each index below `count`, so many at once, until one fails. */
const struct error *group_for_each(struct arena *arena, size_t count, size_t at_once,
                                   group_step *step, void *context);
