/* Where the feed's data is in Redis. A user's hash picks one of the shards, each a hash tag, and
 * that user's keys are in it: those named by id, and those named by author number N.
 *
 *     user:ID        string: N
 *     authors:PART   sorted set: the ids that have an N, split by the hash's next bits
 *     inbox:ID       list: see inbox/inbox.h. A cache, which expires
 *     author:N       hash: "clock" (the last stamp given out), and see graph/seats.h
 *     posts:N        hash: stamp -> edit time:6  author's id  NUL  body
 *     timeline:N     sorted set of stamps
 *     newest:N       string: the timeline's newest stamps, newest first. Far cheaper to read
 *     imports:N      hash: millisecond -> hash:8 of each post imported at it, in order
 *     request:N:ID   string: the post that the request made. Expires
 *
 * Relations are in graph/edge.h and graph/seats.h, and erased users in graph/erasure.h. */
#pragma once

#include "base/bytes.h"

enum {
    FEED_SHARDS = 256,
    ROLL_PART_BITS = 12, /* With the shard's 8. */
    NEWEST_STAMPS = 32,
    AUTHOR_SIZE = 6, /* An author number. Its first byte is the shard. */
};

/* As wide as an author number, and in the user's shard too. */
uint64_t user_hash(struct bytes user_id);

static inline size_t shard_of_author(uint64_t author) {
    return author >> 8 * (AUTHOR_SIZE - 1);
}

static inline size_t shard_of_user(struct bytes user_id) {
    return shard_of_author(user_hash(user_id));
}

struct bytes shard_tag(struct arena *arena, size_t shard);

/* `kind` includes its colon. */
struct bytes shard_key(struct arena *arena, size_t shard, struct bytes kind, struct bytes name);
struct bytes user_key(struct arena *arena, struct bytes kind, struct bytes user_id);
struct bytes author_key(struct arena *arena, struct bytes kind, uint64_t author);

/* A part of the roll of all authors. */
struct bytes roll_key(struct arena *arena, size_t part);

static inline size_t roll_part_of(struct bytes user_id) {
    return user_hash(user_id) >> (8 * AUTHOR_SIZE - ROLL_PART_BITS);
}

#define KEY_USER BYTES("user:")
#define KEY_INBOX BYTES("inbox:")
#define KEY_AUTHOR BYTES("author:")
#define KEY_POSTS BYTES("posts:")
#define KEY_TIMELINE BYTES("timeline:")
#define KEY_NEWEST BYTES("newest:")
#define KEY_IMPORTS BYTES("imports:")
#define KEY_REQUEST BYTES("request:")
