#include "ranking/members/recents.h"

#include "base/limits.h"

#include <glib.h>

#include "add_recent.lua.h"
#include "clear_recent.lua.h"
#include "read_recent.lua.h"

enum { SHARDS = 4096 };

static struct bytes user_key(struct arena *arena, struct bytes user_id) {
    return bytes_join(arena, BYTES_LIST(BYTES("{recent."),
                                        bytes_decimal(arena, bytes_hash(user_id, 0) % SHARDS),
                                        BYTES("}"), user_id));
}

static struct bytes list_key(struct arena *arena, struct recent_list list) {
    return bytes_join(arena,
                      BYTES_LIST(user_key(arena, list.user_id), BYTES("\x1f"), list.list_id));
}

static const struct error *run(struct recent_list list, struct arena *arena,
                               const struct redis_script *script, struct bytes_list arguments,
                               struct recent_items *items) {
    const struct reply *reply = nullptr;
    const struct error *error = redis_wait(
        redis_eval(list.redis, arena, script,
                   BYTES_LIST(user_key(arena, list.user_id), list_key(arena, list)), arguments),
        &reply);
    *items = (struct recent_items){ARENA_NEW(arena, struct recent_item, reply->count / 2),
                                   reply->count / 2};
    for (size_t i = 0; i < items->count; i++) {
        int64_t use_us = (int64_t)g_ascii_strtod(reply->items[2 * i + 1].text.data, nullptr);
        items->at[i] = (struct recent_item){reply->items[2 * i].text.data, use_us / 1000};
    }
    return reply->type == REPLY_INTEGER
               ? error_new(arena, REASON_LIMIT_REACHED, "user_id already has %d lists",
                           LIMIT_RECENT_LISTS)
               : error;
}

const struct error *recents_add(struct recent_list list, struct arena *arena, struct bytes item,
                                size_t keep, int64_t ttl_ms, struct recent_items *items) {
    return run(list, arena, &add_recent_lua,
               BYTES_LIST(list.list_id, item, bytes_decimal(arena, keep),
                          bytes_signed_decimal(arena, ttl_ms),
                          bytes_decimal(arena, LIMIT_RECENT_LISTS)),
               items);
}

const struct error *recents_read(struct recent_list list, struct arena *arena,
                                 struct recent_items *items) {
    return run(list, arena, &read_recent_lua, BYTES_LIST(list.list_id), items);
}

const struct error *recents_remove(struct recent_list list, struct arena *arena,
                                   struct bytes item) {
    return redis_wait(
        redis_write(list.redis, arena, "ZREM", list_key(arena, list), BYTES_LIST(item)), nullptr);
}

const struct error *recents_clear(struct recent_list list, struct arena *arena) {
    return redis_wait(redis_eval(list.redis, arena, &clear_recent_lua,
                                 BYTES_LIST(user_key(arena, list.user_id), list_key(arena, list)),
                                 BYTES_LIST(list.list_id)),
                      nullptr);
}

const struct error *recents_erase(struct redis *redis, struct arena *arena, struct bytes user_id) {
    struct bytes key = user_key(arena, user_id);
    const struct reply *lists = nullptr;
    const struct error *error =
        redis_wait(redis_read(redis, arena, "HKEYS", key, BYTES_NONE), &lists);
    for (size_t i = 0; !error && i < lists->count; i++) {
        struct bytes list_id = lists->items[i].text;
        error = recents_clear((struct recent_list){redis, user_id, list_id}, arena);
        error = error ? error
                      : redis_wait(redis_write(redis, arena, "HDEL", key, BYTES_LIST(list_id)),
                                   nullptr);
    }
    return error;
}
