#include "load/load.h"

enum { TIMEOUT_MS = 600'000 };

char *numbered(struct arena *arena, const char *prefix, int64_t number) {
    return message_string(
        bytes_join(arena, BYTES_LIST(bytes_of(prefix), bytes_decimal(arena, (uint64_t)number)))
            .data);
}

char *member_numbered(const struct load *load, struct arena *arena, int64_t number) {
    char *plain = numbered(arena, "player:", number);
    g_autofree char *digest =
        load->id_size ? g_compute_checksum_for_string(G_CHECKSUM_SHA512, plain, -1) : nullptr;
    return digest ? arena_printf(arena, "%.*s", (int)load->id_size, digest) : plain;
}

char *random_member(struct load *load, struct arena *arena) {
    gint32 choices = load->hot ? 1 : (gint32)load->population;
    return member_numbered(load, arena, g_rand_int_range(load->random, 0, choices));
}

char *next_id(struct load *load) {
    return load->ids[load->ids_taken++ % load->id_count];
}

const struct error *call(struct load *load, struct arena *arena, const void *request, void *reply) {
    return rpc_invoke(load->client, arena, request, TIMEOUT_MS, reply ? reply : &(void *){nullptr});
}

const struct error *expect(struct arena *arena, bool right, const char *what) {
    return right ? nullptr : error_new(arena, REASON_INTERNAL, "wrong reply: expected %s", what);
}
