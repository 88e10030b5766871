/* A board's source scores: the truth that snapshots are copies of. */
#pragma once

#include "loop/group.h"
#include "rank/splice.h"
#include "redis/redis.h"

/* The same for every board, so that a member is in the same partition of each. */
enum { SCORE_PARTITIONS = 16 };

struct scores;

/* Writes run in fibers of `writers`, which must be stopped before `redis` is closed. */
struct scores *scores_new(struct redis *redis, struct group *writers, struct bytes board_id,
                          uint64_t incarnation, struct directions directions);
void scores_release(struct scores *scores);

/* Given each row's member, fills in the row and whether it exists. */
const struct error *scores_get(struct scores *scores, struct arena *arena, struct live_row *rows,
                               size_t count);

enum score_operation {
    SCORE_ADD = 'a',
    SCORE_BEST = 'b',
    SCORE_SET = 's',
    SCORE_SET_UNLESS_OLDER = 'u',
    SCORE_REFUSE = 'r', /* Needs a request id. Fails with `refusal` unless it is a repeat. */
};

struct score_write {
    struct arena *arena; /* For the error. */
    struct bytes member;
    struct bytes request_id; /* May be empty. */
    enum score_operation operation;
    struct standing standing;
    const struct error *refusal;

    const struct error *error;
    struct live_row before;
    struct live_row after;
    bool changed;

    uint64_t member_hash;
    GList link;
    struct latch done;
};

/* Starts a write. Writes for one member apply in the order that they were started. */
void scores_start_write(struct scores *scores, struct score_write *write);

/* Must follow scores_start_write. It outlasts cancellation, but not the Redis timeout. */
const struct error *scores_finish_write(struct score_write *write);

struct score_changes {
    struct row *rows; /* A member's later row replaces its earlier one. */
    size_t count;
    struct bytes cursor; /* Just after the rows. */
    bool more;
    bool lost; /* The cursor given leads nowhere. There are no rows, and `cursor` is the present. */
    int64_t members;
};

/* A page of the rows written since `cursor`. With `trim`, those before it are dropped. */
const struct error *scores_changes(struct scores *scores, struct arena *arena, struct bytes cursor,
                                   bool trim, struct score_changes *changes);

/* One page of a partition, in no order. `cursor` is 0 at first, and again after the last page. A
 * member that exists throughout is in exactly one page, whatever is written meanwhile. */
const struct error *scores_scan(struct scores *scores, struct arena *arena, size_t partition,
                                uint64_t *cursor, struct row **rows, size_t *count);
