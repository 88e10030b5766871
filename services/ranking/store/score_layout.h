/* Where scores are in Redis. Private to the score store.
 *
 * The last bits of a member's hash pick a partition, which is one hash tag, and the next ones one
 * of many small Redis hashes ("cells"), which Redis packs tightly. Cells split one at a time as the
 * partition grows (linear hashing), so the layout suits ten members and a hundred million. A
 * board keeps the number of partitions that it was made with.
 *
 * TAG is {incarnation.NUMBER}, with a number for each partition, and P is TAG PERIOD ':'. Numbers
 * are big-endian.
 *
 *     TAG bans        set: members
 *     TAG r HASH      expires: the period:8 that a member's request id was applied to
 *     TAG s HASH      expires: the furthest position in a sequence of writes
 *     P               cell count:4  member count:4  flags:1  position of the tail:7  tail
 *     P log           list: the equal segments that come before the tail
 *     P N             member -> hash:3  time:6  score:4
 *                     or        hash:3  time:6  score:8  subscore:8      and a byte more if hidden
 *     P N m           member -> metadata
 *     P order         live: sorted set of the rows, encoded as in rank/row.h, all with score 0
 *     P classes       live and dense: the same of their first two keys
 *
 * The log is a stream of bytes, in which each script records the rows that it changed and then a
 * random stamp. A cursor holds the stamp before it, so it fits no other history of the log. A
 * record's size is a control character, which no id has. Size 0 is a removal.
 *
 *     log      (member  size:1  stored score)...  8:1  stamp:8
 *
 * The .lua files know this layout too. */
#pragma once

#include "ranking/store/scores.h"

enum {
    MOST_PARTITIONS = 1 << MOST_PARTITION_BITS,
    MEMBERS_PER_CELL = 32,
    STORED_HASH_SIZE = 3,
};

struct partition {
    struct scores *scores;
    struct bytes key;
    size_t tag_size;

    /* What this replica last saw. It may be out of date, so every use is checked. */
    uint32_t cells;

    GQueue writes;
    bool writing;
    char key_text[48];
};

struct scores {
    struct store store;
    int64_t period;
    struct group *writers;
    size_t references;
    bool seem_closed;
    size_t partition_count;
    struct partition partitions[];
};

static inline uint64_t member_hash(struct bytes member) {
    return bytes_hash(member, 0);
}

/* How many partitions one of this store's stands for, were there the most. */
static inline size_t partition_share(struct store store) {
    return (size_t)MOST_PARTITIONS >> store.partition_bits;
}

static inline size_t partition_number(struct store store, uint64_t hash) {
    return hash & ((1U << store.partition_bits) - 1);
}

static inline struct partition *partition_of(struct scores *scores, uint64_t hash) {
    return &scores->partitions[partition_number(scores->store, hash)];
}

struct bytes partition_key(const struct partition *partition, struct arena *arena,
                           const char *name);
struct bytes bans_key(struct store store, struct arena *arena, size_t partition);

struct redis_command *partition_ask_cells(const struct partition *partition, struct arena *arena);

/* Waits for the answer, and remembers it. */
const struct error *partition_take_cells(struct partition *partition, struct redis_command *asked,
                                         uint32_t *cells);

/* Of a hash less its partition's bits. A cell's own number gives the cell that it was split from.
 */
uint32_t cell_of(uint64_t cell_hash, uint32_t cells);

static inline uint32_t member_cell(const struct partition *partition, uint64_t hash,
                                   uint32_t cells) {
    return cell_of(hash >> partition->scores->store.partition_bits, cells);
}

struct bytes cell_key(struct arena *arena, const struct partition *partition, uint32_t cell);
struct bytes metadata_key(struct arena *arena, const struct partition *partition, uint32_t cell);

/* The keys that a script on rows begins with: the partition, its log, the board's bans, and on a
 * live board the order and the classes. Returns how many. */
enum { MOST_FIXED_KEYS = 5 };
size_t partition_put_keys(const struct partition *partition, struct arena *arena,
                          struct bytes *keys);

/* What such a script's first argument begins with. See header.lua. */
enum { HEADER_SIZE = 16 };
char *partition_put_header(const struct partition *partition, char *header);

struct bytes score_encode(struct arena *arena, struct store store, uint64_t hash,
                          struct standing standing);

/* Given the row's member. An empty `stored` is no row. */
const struct error *score_decode(struct arena *arena, struct store store, struct bytes stored,
                                 struct live_row *row);
