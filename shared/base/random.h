#pragma once

#include "base/arena.h"
#include <stdint.h>

/* Names a state of stored data. Unlike a counter, it is not handed out again after a failover or
 * a restore. Never 0, and no secret. */
static inline uint64_t random_id() {
    return (uint64_t)g_random_int() << 32 | g_random_int() | 1;
}

/* 128 bits that nobody can guess, in hex. */
const char *random_secret(struct arena *arena);
