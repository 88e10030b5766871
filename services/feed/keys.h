/* Where the feed's data is in Redis. A user's hash picks one of the shards, each a hash tag, and
 * all of that user's keys are in it: those named by id, and those named by author number.
 *
 *     user:ID        hash: "clock" (the last stamp given out), "author" (once the user has posted)
 *     following:ID   hash: author -> "" once mirrored in followers:AUTHOR, until then the version
 *     inbox:ID       list: see inbox.h. A cache, which expires
 *     request:ID \x1f REQUEST_ID   the post that it made. Expires
 *     author:N       hash: "id", and stamp -> body
 *     timeline:N     sorted set of stamps
 *     newest:N       string: the timeline's newest stamps, newest first. Far cheaper to read
 *     followers:N    sorted set: id, scored by the edge's version; negative after an unfollow
 */
#pragma once

#include "base/bytes.h"

enum {
    FEED_SHARDS = 256,
    NEWEST_STAMPS = 32,
    AUTHOR_SIZE = 6, /* An author number. Its first byte is the shard. */
};

/* The number that the user gets as an author, unless another user has it already. */
uint64_t preferred_author(struct bytes user_id);

static inline size_t shard_of_author(uint64_t author) {
    return author >> 8 * (AUTHOR_SIZE - 1);
}

struct bytes shard_tag(struct arena *arena, size_t shard);

/* `kind` includes its colon. */
struct bytes user_key(struct arena *arena, struct bytes kind, struct bytes user_id);
struct bytes author_key(struct arena *arena, struct bytes kind, uint64_t author);

#define KEY_USER BYTES("user:")
#define KEY_FOLLOWING BYTES("following:")
#define KEY_INBOX BYTES("inbox:")
#define KEY_REQUEST BYTES("request:")
#define KEY_AUTHOR BYTES("author:")
#define KEY_TIMELINE BYTES("timeline:")
#define KEY_NEWEST BYTES("newest:")
#define KEY_FOLLOWERS BYTES("followers:")
