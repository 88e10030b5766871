/* The scores of one period of a board: the truth that snapshots are copies of. */
#pragma once

#include "loop/group.h"
#include "rank/question.h"
#include "redis/redis.h"

/* What is the same for all of a board's periods. */
struct store {
    struct redis *redis;
    uint64_t incarnation;
    struct directions directions;
    enum ties ties;
    bool live;
    unsigned partition_bits;
};

enum { MOST_PARTITION_BITS = 4 };

/* For a new board. */
unsigned store_partition_bits(const struct redis *redis, bool live);

struct scores;

/* Writes run in fibers of `writers`, which must be stopped before Redis is closed. */
struct scores *scores_new(struct store store, int64_t period, struct group *writers);
struct scores *scores_retain(struct scores *scores);
void scores_release(void *scores);

/* Whether this replica has found it closed to writes. */
bool scores_seem_closed(const struct scores *scores);

/* score_read.c */

struct lookup {
    struct scores *scores;
    struct live_row *row;   /* Given its member, the rest is filled in. */
    struct bytes *metadata; /* If set, only this is. */

    uint64_t hash;
    struct partition *partition;
    uint32_t cells;
    struct redis_command *command;
};

/* Reorders `lookups`. */
const struct error *scores_look_up(struct arena *arena, struct lookup *lookups, size_t count);

const struct error *scores_get(struct scores *scores, struct arena *arena, struct live_row *rows,
                               size_t count);

/* score_scan.c */

/* The members whose hash ends in these bits. They are the same members on every board. */
struct slice {
    uint32_t bits;
    uint32_t value;
};

enum { MOST_SLICE_BITS = 24 };

struct scanned {
    struct scores *scores;
    struct row *rows; /* In no order. */
    size_t count;
};

/* Reads a slice of each. A member that has a score throughout comes exactly once. */
const struct error *scores_scan(struct arena *arena, struct scanned *parts, size_t count,
                                struct slice slice, bool with_hidden);

/* live_read.c: fills in the named members' rows too. */
const struct error *scores_answer(struct scores *scores, struct arena *arena,
                                  const struct question *question, struct answer *answer);

/* score_write.c */

/* Numbered as in write.lua. */
enum score_operation {
    SCORE_ADD,
    SCORE_BEST,
    SCORE_SET,
    SCORE_SET_UNLESS_OLDER,
    SCORE_REFUSE, /* Needs a request id. Fails with `refusal` unless it is a repeat. */
};

/* Numbered as in write.lua. */
enum logging {
    LOG_NOTHING,
    LOG_FOR_SNAPSHOT,
    LOG_FOR_ROLLUPS, /* Nobody trims it, and losing it costs more. */
};

struct score_write {
    struct arena *arena; /* For the error. */
    struct bytes member;
    struct bytes request_id; /* May be empty. */
    struct bytes metadata;   /* May be empty. */
    enum score_operation operation;
    struct standing standing;
    const struct error *refusal;
    enum logging logging;
    bool wants_rank;   /* On a live board. */
    uint64_t sequence; /* Unless it is 0, the write applies only if it is the furthest in it. */
    int64_t position;

    const struct error *error;
    struct live_row before;
    struct live_row after;
    bool changed;
    bool passed; /* Its sequence is further on. The rows are unset. */
    bool ranked; /* Then both rows have their ranks, of `total`. */
    int64_t total;
    int64_t period; /* Another, if it repeats a write to that one. */

    uint64_t member_hash;
    GList link;
    struct latch done;
};

/* Starts a write. Writes for one member apply in the order that they were started. */
void scores_start_write(struct scores *scores, struct score_write *write);

/* Must follow scores_start_write. It outlasts cancellation, but not the Redis timeout. */
const struct error *scores_finish_write(struct score_write *write);

/* score_changes.c */

/* What becomes of the log before a cursor. Numbered as in changes.lua. */
enum trim {
    TRIM_NOTHING,
    TRIM_ROUGHLY,
    TRIM_EXACTLY, /* It reads no rows. */
};

struct changes_query {
    struct bytes cursor; /* Empty: one that is lost. */
    enum trim trim;
    size_t most_rows; /* Loosely: a script's rows stay together. */
};

struct score_changes {
    struct row *rows; /* A member's later row replaces its earlier one. Some may be absent. */
    size_t count;
    struct bytes cursor; /* Just after the rows. */
    bool more;
    bool lost; /* The cursor given leads nowhere. There are no rows, and `cursor` is the present. */
    int64_t members;
};

const struct error *scores_changes(struct scores *scores, struct arena *arena,
                                   struct changes_query query, struct score_changes *changes);

/* The cursor from before the first write. */
struct bytes scores_first_cursor(const struct scores *scores, struct arena *arena);

struct log_check {
    struct scores *scores;
    struct bytes cursor;
    bool at_end;
};

/* Far cheaper than reading each log. It may miss that one is at its end. */
const struct error *scores_check_logs(struct arena *arena, struct log_check *checks, size_t count);

/* score_upkeep.c */

/* Numbered as in adjust.lua. */
enum adjustment {
    ADJUST_REMOVE,
    ADJUST_ERASE,        /* Even if the period is closed. */
    ADJUST_ERASE_SHARED, /* The same where rollups read the log. */
    ADJUST_FOLLOW_BAN,   /* Hides or shows the row, as the board's bans say. */
    ADJUST_LOG,          /* For a rollup, which has no rows: only logs the member. */
};

struct adjusted {
    bool changed;
    bool closed;
    bool
        left_traces; /* An erased id may still be in the log, or in a snapshot that is not final. */
};

const struct error *scores_adjust(struct scores *scores, struct arena *arena, struct bytes member,
                                  enum adjustment adjustment, struct adjusted *adjusted);

/* Once it returns, no write succeeds. */
const struct error *scores_close(struct scores *scores, struct arena *arena, bool keep_log);

/* Only for a rollup, which has no rows of its own. */
const struct error *scores_reopen(struct scores *scores, struct arena *arena);

/* Deletes some of it. `cursor` is 0 at first, and again at the end. */
const struct error *scores_purge(struct scores *scores, struct arena *arena, uint64_t *cursor);
