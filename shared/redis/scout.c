#include "redis/scout.h"

#include "loop/fiber.h"
#include "redis/talk.h"

/* Another may know just as well. */
enum { LONGEST_WAIT_MS = 1000 };

struct scout {
    const struct target *target;
    GPtrArray *informers; /* The seeds, then a Cluster's primaries as last seen. */
    guint turn;
    struct talk talk;
    struct slot_map map;
};

static void destroy(void *context) {
    struct scout *scout = context;
    g_clear_pointer(&scout->talk.link, link_close);
    g_free((char *)scout->talk.address);
    g_ptr_array_unref(scout->informers);
}

struct scout *scout_new(struct arena *arena, const struct target *target) {
    struct scout *scout = ARENA_NEW(arena, struct scout, 1);
    *scout = (struct scout){target, .informers = g_ptr_array_new_with_free_func(g_free)};
    for (char **seed = target->seeds; *seed; seed++) {
        g_ptr_array_add(scout->informers, g_strdup(*seed));
    }
    arena_defer(arena, destroy, scout);
    return scout;
}

static struct slot_map whole_on(struct arena *arena, const char *address) {
    struct slot_range *range = ARENA_NEW(arena, struct slot_range, 1);
    range->address = address;
    return (struct slot_map){range, 1};
}

static struct slot_map ask_sentinel(struct talk *talk, const char *name) {
    const struct reply *primary = talk_ask(talk, "SENTINEL get-master-addr-by-name %s", name);
    talk_fail_if(talk, reply_at(primary, 1)->type != REPLY_STRING, REASON_STORAGE_REFUSED,
                 "watches no primary of the name in --redis");
    return talk->error ? (struct slot_map){}
                       : whole_on(talk->arena,
                                  arena_printf(talk->arena, "%s:%s", primary->items[0].text.data,
                                               primary->items[1].text.data));
}

static struct slot_map ask_cluster(struct talk *talk) {
    const struct reply *ranges = talk_ask(talk, "CLUSTER SLOTS");
    talk_fail_if(talk, ranges->count == 0, REASON_STORAGE_UNAVAILABLE, "knows of no slots yet");
    struct slot_map map = {ARENA_NEW(talk->arena, struct slot_range, ranges->count), ranges->count};
    int own_host_size = (int)(strrchr(talk->address, ':') - talk->address);
    for (size_t i = 0; i < map.count; i++) {
        const struct reply *range = &ranges->items[i];
        /* A node that does not know its own address is at the one that was dialled. */
        struct bytes host = reply_at(reply_at(range, 2), 0)->text;
        map.ranges[i] = (struct slot_range){
            (size_t)reply_at(range, 0)->integer, (size_t)reply_at(range, 1)->integer,
            arena_printf(talk->arena, "%.*s:%d", host.size ? (int)host.size : own_host_size,
                         host.size ? host.data : talk->address,
                         (int)reply_at(reply_at(range, 2), 1)->integer)};
    }
    return map;
}

static void ask(void *context) {
    struct scout *scout = context;
    const struct target *target = scout->target;
    bool sentinel = target->deployment == DEPLOYMENT_SENTINEL;
    struct login of_sentinel = {target->options.sentinel_user, target->options.sentinel_password};
    if (!scout->talk.link) {
        talk_open(&scout->talk, target, sentinel ? of_sentinel : target->login, LONGEST_WAIT_MS);
    }
    scout->map =
        sentinel ? ask_sentinel(&scout->talk, target->primary_name) : ask_cluster(&scout->talk);
}

static void turn_to_next(struct scout *scout) {
    g_clear_pointer(&scout->talk.link, link_close);
    g_free((char *)scout->talk.address);
    scout->talk.address = g_strdup(scout->informers->pdata[scout->turn++ % scout->informers->len]);
}

static void note_primaries(struct scout *scout) {
    g_ptr_array_set_size(scout->informers, (gint)g_strv_length(scout->target->seeds));
    for (size_t i = 0; i < scout->map.count; i++) {
        const char *address = scout->map.ranges[i].address;
        if (!g_ptr_array_find_with_equal_func(scout->informers, address, g_str_equal, nullptr)) {
            g_ptr_array_add(scout->informers, g_strdup(address));
        }
    }
}

const struct error *scout_look(struct scout *scout, struct arena *arena, bool elsewhere,
                               struct slot_map *map) {
    *map = (struct slot_map){};
    if (scout->target->deployment == DEPLOYMENT_SINGLE) {
        *map = whole_on(arena, scout->target->seeds[0]);
        return nullptr;
    }
    const struct error *error = nullptr;
    for (guint tries = 0; tries < scout->informers->len && !fiber_cancelled(); tries++) {
        if (!scout->talk.link || (elsewhere && scout->informers->len > 1)) {
            turn_to_next(scout);
        }
        scout->talk.arena = arena;
        scout->talk.error = nullptr;
        loop_offload(ask, scout);
        if (!scout->talk.error) {
            *map = scout->map;
            if (scout->target->deployment == DEPLOYMENT_CLUSTER) {
                note_primaries(scout);
            }
            return nullptr;
        }
        error = error && error->reason == REASON_STORAGE_REFUSED ? error : scout->talk.error;
        g_clear_pointer(&scout->talk.link, link_close);
    }
    return error;
}
