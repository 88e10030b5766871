/* One command at a time with one Redis. It blocks, so it is for use off the loop. Private to this
 * directory. */
#pragma once

#include "redis/link.h"

/* Once it has an error, every step does nothing. */
struct talk {
    struct arena *arena;
    const char *address;
    struct link *link;
    const struct error *error; /* Of the same two kinds as link_open's. */
};

void talk_open(struct talk *talk, const struct target *target, struct login login, int64_t wait_ms);

/* `format` is hiredis's. The reply is nil after an error, and if the key is on another node. */
const struct reply *talk_ask(struct talk *talk, const char *format, ...);

void talk_fail_if(struct talk *talk, bool failed, enum reason reason, const char *predicate);
