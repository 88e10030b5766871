/* Users' recent items. Nothing cleans up after them: a list is capped when it is written, and its
 * keys expire with its last item.
 *
 *     {recent.N}USER              hash: list id -> keep:2  ttl:8  expiry:8, in ms (0: none),
 *                                 and a byte more once cleared, when a new list may take its place
 *     {recent.N}USER \x1f LIST    sorted set: item -> its last use, in µs, rising within the list
 */
#pragma once

#include "redis/redis.h"

struct recent_list {
    struct redis *redis;
    struct bytes user_id;
    struct bytes list_id;
};

struct recent_item {
    const char *text;
    int64_t use_ms;
};

struct recent_items {
    struct recent_item *at; /* Newest first. */
    size_t count;
};

/* A `keep` of 0 and a `ttl_ms` of -1 leave those as they were. */
const struct error *recents_add(struct recent_list list, struct arena *arena, struct bytes item,
                                size_t keep, int64_t ttl_ms, struct recent_items *items);

const struct error *recents_read(struct recent_list list, struct arena *arena,
                                 struct recent_items *items);

const struct error *recents_remove(struct recent_list list, struct arena *arena, struct bytes item);
const struct error *recents_clear(struct recent_list list, struct arena *arena);

const struct error *recents_erase(struct redis *redis, struct arena *arena, struct bytes user_id);
