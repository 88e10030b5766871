#include "feed/keys.h"

enum { LONGEST_TAG = sizeof "{f255}" };

uint64_t user_hash(struct bytes user_id) {
    return bytes_hash(user_id, 0) >> (64 - 8 * AUTHOR_SIZE);
}

struct bytes shard_key(struct arena *arena, size_t shard, struct bytes kind, struct bytes name) {
    char *key = arena_alloc(arena, LONGEST_TAG + kind.size + name.size);
    char *end = bytes_put_decimal(mempcpy(key, "{f", 2), shard);
    *end++ = '}';
    end = mempcpy(mempcpy(end, kind.data, kind.size), name.data, name.size);
    return (struct bytes){key, (size_t)(end - key)};
}

struct bytes shard_tag(struct arena *arena, size_t shard) {
    return shard_key(arena, shard, BYTES(""), BYTES(""));
}

struct bytes user_key(struct arena *arena, struct bytes kind, struct bytes user_id) {
    return shard_key(arena, shard_of_user(user_id), kind, user_id);
}

struct bytes author_key(struct arena *arena, struct bytes kind, uint64_t author) {
    return shard_key(arena, shard_of_author(author), kind, bytes_decimal(arena, author));
}

struct bytes roll_key(struct arena *arena, size_t part) {
    return shard_key(arena, part >> (ROLL_PART_BITS - 8), BYTES("authors:"),
                     bytes_decimal(arena, part));
}
