#include "base/random.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

const char *random_secret(struct arena *arena) {
    uint64_t secret[2];
    if (getentropy(secret, sizeof secret) != 0) {
        g_error("no randomness: %s", g_strerror(errno));
    }
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, secret[0], secret[1]);
}
