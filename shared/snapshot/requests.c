#include "snapshot/requests.h"

#include "base/random.h"
#include "snapshot/agenda.h"

#include "request.lua.h"
#include "request_scrub.lua.h"

static const struct error *send_request(struct shelf shelf, struct arena *arena,
                                        struct bytes_list arguments, int64_t *ticket) {
    const struct reply *reply = nullptr;
    const struct error *error =
        redis_wait(redis_eval(shelf.redis, arena, &request_lua,
                              BYTES_LIST(manifest_key(shelf, arena)), arguments),
                   &reply);
    if (ticket) {
        *ticket = reply->integer;
    }
    return error ? error : agenda_mark(shelf.redis, arena, shelf.subject, MARK_URGENT);
}

const struct error *request_build(struct shelf shelf, struct arena *arena, enum request request,
                                  int64_t *ticket) {
    return send_request(shelf, arena,
                        BYTES_LIST(BYTES("asked"), bytes_of_number(arena, request, 1)), ticket);
}

const struct error *request_new_base(struct shelf shelf, struct arena *arena, const char *complaint,
                                     uint64_t base_id) {
    return send_request(shelf, arena,
                        BYTES_LIST(bytes_of(complaint), bytes_decimal(arena, base_id)), nullptr);
}

uint64_t erasure_of(struct shelf shelf, struct bytes member) {
    return bytes_hash(member, shelf.subject.incarnation);
}

const struct error *request_erasure(struct shelf shelf, struct arena *arena, struct bytes member) {
    struct bytes erasure = bytes_of_number(arena, erasure_of(shelf, member), ERASURE_SIZE);
    return send_request(shelf, arena, BYTES_LIST(BYTES("erasing"), erasure), nullptr);
}

static void free_set(void *set) {
    g_hash_table_unref(set);
}

GHashTable *erasures_as_set(struct arena *arena, struct bytes erasing) {
    GHashTable *set = g_hash_table_new(g_int64_hash, g_int64_equal);
    arena_defer(arena, free_set, set);
    uint64_t *erasures = ARENA_NEW(arena, uint64_t, erasing.size / ERASURE_SIZE);
    for (size_t i = 0; i < erasing.size / ERASURE_SIZE; i++) {
        erasures[i] = bytes_get_number(erasing.data + i * ERASURE_SIZE, ERASURE_SIZE);
        g_hash_table_add(set, &erasures[i]);
    }
    return set;
}

bool erasures_include(GHashTable *erasures, struct shelf shelf, struct bytes member) {
    return member.size > 0 && g_hash_table_size(erasures) > 0 &&
           g_hash_table_contains(erasures, &(uint64_t){erasure_of(shelf, member)});
}

struct bytes scrubs_key(struct shelf shelf, struct arena *arena) {
    return shelf_key(shelf, arena, "scrubs");
}

const struct error *request_scrub(struct shelf shelf, struct arena *arena, struct bytes member) {
    char request[SCRUB_REQUEST_SIZE];
    bytes_put_number(request, erasure_of(shelf, member), ERASURE_SIZE);
    bytes_put_number(request + ERASURE_SIZE, random_id(), sizeof request - ERASURE_SIZE);
    const struct error *error = redis_wait(redis_eval(shelf.redis, arena, &request_scrub_lua,
                                                      BYTES_LIST(scrubs_key(shelf, arena)),
                                                      BYTES_LIST({request, sizeof request})),
                                           nullptr);
    return error ? error : agenda_mark(shelf.redis, arena, shelf.subject, MARK_URGENT);
}

const struct error *request_hold(struct shelf shelf, struct arena *arena, uint64_t base_id,
                                 int64_t until_ms) {
    return redis_wait(redis_write(shelf.redis, arena, "ZADD", shelf_key(shelf, arena, "held"),
                                  BYTES_LIST(bytes_decimal(arena, (uint64_t)until_ms),
                                             bytes_decimal(arena, base_id))),
                      nullptr);
}
