/* Redis URLs, addresses and keys. */
#include "fuzz.h"

#include "base/address.h"
#include "redis/slot.h"
#include "redis/target.h"

void fuzz(struct arena *arena, struct bytes input) {
    const char *text = bytes_copy(arena, input).data;
    struct target target;
    if (!target_parse(arena, &(struct redis_options){text, .key_prefix = ""}, &target)) {
        g_assert(target.seeds[0]);
    }
    struct address address;
    if (address_parse(arena, text, &address)) {
        address_is_loopback(address);
        address_text(arena, address);
    }
    g_assert(slot_of_key(input) < CLUSTER_SLOTS);
}
