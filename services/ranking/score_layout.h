/* Where scores are in Redis. Private to the score store.
 *
 * A member's hash picks a partition, which is one hash tag, and in it one of many small Redis
 * hashes ("cells"), which Redis packs tightly. Cells split one at a time as the partition grows
 * (linear hashing), so the layout suits ten members and a hundred million.
 *
 *     {incarnation.partition}      cell count:4  member count:4  stamp of the last write:8
 *     {incarnation.partition}N     member -> hash:3  time:6  score:4
 *                                  or        hash:3  time:6  score:8  subscore:8      big-endian
 *     {incarnation.partition}r MEMBER \x1f REQUEST_ID      expires
 *
 * write.lua and split.lua know this layout too. */
#pragma once

#include "ranking/scores.h"

enum { MEMBERS_PER_CELL = 32 };

struct partition {
    struct scores *scores;
    struct bytes key;

    /* What this replica last saw. It may be out of date, so every use is checked. */
    uint32_t cells;

    GQueue writes;
    bool writing;
};

struct scores {
    struct redis *redis;
    struct group *writers;
    struct directions directions;
    struct arena *arena;
    size_t references;
    struct partition partitions[SCORE_PARTITIONS];
};

struct partition_state {
    uint32_t cells;
    uint32_t members;
    uint64_t stamp;
};

struct partition *partition_of(struct scores *scores, uint64_t member_hash);

struct redis_command *partition_ask_state(const struct partition *partition, struct arena *arena);

/* Waits for the answer, and remembers the number of cells. */
const struct error *partition_take_state(struct partition *partition, struct redis_command *asked,
                                         struct partition_state *state);

/* Of a member's hash. A cell's own number gives the cell that it was split from. */
uint32_t cell_of(uint64_t hash, uint32_t cells);

struct bytes cell_key(struct arena *arena, const struct partition *partition, uint32_t cell);

struct bytes score_encode(struct arena *arena, uint64_t member_hash, struct standing standing);
const struct error *score_decode(struct arena *arena, const struct scores *scores,
                                 struct bytes member, struct bytes stored, struct row *row);
