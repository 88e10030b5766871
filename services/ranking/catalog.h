/* Board definitions in Redis. */
#pragma once

#include "redis/redis.h"

#include "rankfeed/store/v1/records.pb.h"

struct catalog_entry {
    struct bytes id;
    BoardRecord record;
};

/* Stores `record` unless the id is taken, and leaves in it the definition that the id has now. */
const struct error *catalog_create(struct redis *redis, struct arena *arena, struct bytes id,
                                   BoardRecord *record);

const struct error *catalog_get(struct redis *redis, struct arena *arena, struct bytes id,
                                BoardRecord *record);

/* Up to `count` boards whose ids follow `after`, in order. */
const struct error *catalog_list(struct redis *redis, struct arena *arena, struct bytes after,
                                 struct catalog_entry *entries, size_t *count);
