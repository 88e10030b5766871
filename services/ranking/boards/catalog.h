/* Board definitions in Redis.
 *
 *     {boards}definitions    hash: id -> BoardRecord
 *     {boards}ids            sorted set of the ids
 *     {boards}deleted        set: incarnations whose data is still to be removed
 */
#pragma once

#include "redis/redis.h"
#include "snapshot/subject.h"

#define DEFINITIONS_KEY BYTES("{boards}definitions")

/* `stored` is empty if there is no such board. */
const struct error *catalog_get(struct redis *redis, struct arena *arena, const char *id,
                                struct bytes *stored);

/* Up to `most` records, in order of id from the first after `after`. */
const struct error *catalog_list(struct redis *redis, struct arena *arena, struct bytes after,
                                 size_t most, struct bytes_list *stored);

/* Some records. `cursor` is 0 at first, and again at the end. Some may come twice. */
const struct error *catalog_scan(struct redis *redis, struct arena *arena, uint64_t *cursor,
                                 struct bytes_list *stored);

/* Either record may be empty, for no board. */
struct catalog_change {
    const char *id;
    struct bytes before;
    struct bytes after;
};

/* Makes all the changes, unless a record is no longer as it was before: then `made` is false. The
 * first is to `subject`'s board, which goes on the agenda. */
const struct error *catalog_commit(struct redis *redis, struct arena *arena, struct subject subject,
                                   const struct catalog_change *changes, size_t count, bool *made);

const struct error *catalog_is_deleted(struct redis *redis, struct arena *arena,
                                       uint64_t incarnation, bool *deleted);

const struct error *catalog_forget_deleted(struct redis *redis, struct arena *arena,
                                           uint64_t incarnation);
