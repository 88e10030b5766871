#include "ranking/members/groups.h"

#include "base/check.h"
#include "base/limits.h"

#include <glib.h>

#include "update_group.lua.h"

enum {
    SHARDS = 256,
    GROUPS_PER_COMMAND = 100,
    TOO_MANY = -1,
    NO_SUCH_GROUP = -2,
};

static struct bytes shard_key(struct arena *arena, size_t shard, struct bytes kind,
                              struct bytes id) {
    return bytes_join(
        arena, BYTES_LIST(BYTES("{groups."), bytes_decimal(arena, shard), BYTES("}"), kind, id));
}

static struct bytes group_key(struct arena *arena, struct bytes id) {
    return shard_key(arena, bytes_hash(id, 0) % SHARDS, BYTES(":"), id);
}

static struct bytes index_key(struct arena *arena, size_t shard) {
    return shard_key(arena, shard, BYTES("index"), BYTES(""));
}

static const struct error *not_found(struct arena *arena, struct bytes id) {
    return error_new(arena, REASON_GROUP_NOT_FOUND, "group_id \"%.*s\" names no group",
                     (int)id.size, id.data);
}

const struct error *group_members(struct redis *redis, struct arena *arena, const char *group_id,
                                  struct bytes_list *members) {
    const struct reply *reply = nullptr;
    const struct error *error = check_id(arena, "group_id", group_id);
    error = error ? error
                  : redis_wait(redis_read_shared(redis, arena, "SMEMBERS",
                                                 group_key(arena, bytes_of(group_id)), BYTES_NONE),
                               &reply);
    if (error || reply->count == 0) {
        return error ? error : not_found(arena, bytes_of(group_id));
    }
    struct bytes *ids = ARENA_NEW(arena, struct bytes, reply->count);
    *members = (struct bytes_list){ids, 0};
    for (size_t i = 0; i < reply->count; i++) {
        ids[members->count] = reply->items[i].text;
        members->count += reply->items[i].text.size > 0;
    }
    return nullptr;
}

static struct bytes pack_ids(struct arena *arena, struct bytes_list ids) {
    struct bytes *pieces = ARENA_NEW(arena, struct bytes, 2 * ids.count);
    for (size_t i = 0; i < ids.count; i++) {
        pieces[2 * i] = ids.items[i];
        pieces[2 * i + 1] = BYTES("\0");
    }
    return bytes_join(arena, (struct bytes_list){pieces, 2 * ids.count});
}

/* The arguments begin with the id. */
static const struct error *change(struct redis *redis, struct arena *arena,
                                  struct bytes_list arguments, int64_t *count) {
    struct bytes id = arguments.items[0];
    const struct reply *reply = nullptr;
    const struct error *error = redis_wait(
        redis_eval(redis, arena, &update_group_lua,
                   BYTES_LIST(group_key(arena, id), index_key(arena, bytes_hash(id, 0) % SHARDS)),
                   arguments),
        &reply);
    *count = reply->integer;
    if (*count == TOO_MANY) {
        return error_new(arena, REASON_LIMIT_REACHED,
                         "add_member_ids would take the group past %d members; nothing changed",
                         LIMIT_GROUP_MEMBERS);
    }
    return *count == NO_SUCH_GROUP ? not_found(arena, id) : error;
}

const struct error *group_update(struct redis *redis, struct arena *arena, struct bytes group_id,
                                 struct bytes_list added, struct bytes_list removed,
                                 int64_t *count) {
    return change(redis, arena,
                  BYTES_LIST(group_id, bytes_decimal(arena, LIMIT_GROUP_MEMBERS),
                             pack_ids(arena, added), pack_ids(arena, removed)),
                  count);
}

const struct error *group_delete(struct redis *redis, struct arena *arena, const char *group_id) {
    const struct error *error = check_id(arena, "group_id", group_id);
    return error ? error : change(redis, arena, BYTES_LIST(bytes_of(group_id)), &(int64_t){});
}

static struct redis_command *ask_index(struct redis *redis, struct arena *arena, size_t shard,
                                       struct bytes member) {
    return redis_read(redis, arena, "ZRANGEBYLEX", index_key(arena, shard),
                      BYTES_LIST(bytes_join(arena, BYTES_LIST(BYTES("["), member, BYTES("\0"))),
                                 bytes_join(arena, BYTES_LIST(BYTES("("), member, BYTES("\1"))),
                                 BYTES("LIMIT"), BYTES("0"),
                                 bytes_decimal(arena, GROUPS_PER_COMMAND)));
}

const struct error *groups_erase(struct redis *redis, struct arena *arena, struct bytes member) {
    struct redis_command **asked = ARENA_NEW(arena, struct redis_command *, SHARDS);
    for (size_t shard = 0; shard < SHARDS; shard++) {
        asked[shard] = ask_index(redis, arena, shard, member);
    }
    const struct error *error = nullptr;
    for (size_t shard = 0; !error && shard < SHARDS;) {
        const struct reply *entries = nullptr;
        error = redis_wait(asked[shard], &entries);
        for (size_t i = 0; !error && i < entries->count; i++) {
            error = group_update(redis, arena, bytes_after(entries->items[i].text, member.size + 1),
                                 BYTES_NONE, BYTES_LIST(member), &(int64_t){});
        }
        if (entries->count == GROUPS_PER_COMMAND) {
            asked[shard] = ask_index(redis, arena, shard, member);
        } else {
            shard++;
        }
    }
    return error;
}
