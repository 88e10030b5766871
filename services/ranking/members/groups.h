/* Stored sets of member ids. A group shares a slot with its part of the index that erasure uses.
 *
 *     {groups.N}:ID      set: the members, and "" so that an empty group exists
 *     {groups.N}index    sorted set: a member, a NUL, the id of a group that has it
 */
#pragma once

#include "redis/redis.h"

/* In no order. It checks the id. */
const struct error *group_members(struct redis *redis, struct arena *arena, const char *group_id,
                                  struct bytes_list *members);

/* No id may come twice. */
const struct error *group_update(struct redis *redis, struct arena *arena, struct bytes group_id,
                                 struct bytes_list added, struct bytes_list removed,
                                 int64_t *count);

const struct error *group_delete(struct redis *redis, struct arena *arena, const char *group_id);

const struct error *groups_erase(struct redis *redis, struct arena *arena, struct bytes member);
