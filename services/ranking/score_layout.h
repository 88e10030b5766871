/* Where scores are in Redis. Private to the score store.
 *
 * A member's hash picks a partition, which is one hash tag, and in it one of many small Redis
 * hashes ("cells"), which Redis packs tightly. Cells split one at a time as the partition grows
 * (linear hashing), so the layout suits ten members and a hundred million.
 *
 *     {incarnation.partition}      cell count:4  member count:4  position of the tail:8  tail
 *     {incarnation.partition}log   list: the equal segments that come before the tail
 *     {incarnation.partition}N     member -> hash:3  time:6  score:4
 *                                  or        hash:3  time:6  score:8  subscore:8      big-endian
 *     {incarnation.partition}r MEMBER \x1f REQUEST_ID      expires
 *
 * The log is a stream of bytes, in which each script records the rows that it changed and then a
 * random stamp. A cursor holds the stamp before it, so it fits no other history of the log. A
 * record's size is a control character, which no id has.
 *
 *     log      (member  size:1  stored score)...  8:1  stamp:8
 *
 * The .lua files know this layout too. */
#pragma once

#include "ranking/scores.h"

enum { MEMBERS_PER_CELL = 32 };

struct partition {
    struct scores *scores;
    struct bytes key;
    struct bytes log_key;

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

    struct bytes board_id;
    int64_t written_ms;
    int64_t renew_mark_ms;
    bool marking;
};

/* Call it before a write is sent, and again after its reply. */
void scores_note_writing(struct scores *scores);

struct partition *partition_of(struct scores *scores, uint64_t member_hash);

struct redis_command *partition_ask_cells(const struct partition *partition, struct arena *arena);

/* Waits for the answer, and remembers it. */
const struct error *partition_take_cells(struct partition *partition, struct redis_command *asked,
                                         uint32_t *cells);

/* Of a member's hash. A cell's own number gives the cell that it was split from. */
uint32_t cell_of(uint64_t hash, uint32_t cells);

struct bytes cell_key(struct arena *arena, const struct partition *partition, uint32_t cell);

struct bytes score_encode(struct arena *arena, uint64_t member_hash, struct standing standing);
const struct error *score_decode(struct arena *arena, const struct scores *scores,
                                 struct bytes member, struct bytes stored, struct row *row);
