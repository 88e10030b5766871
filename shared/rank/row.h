/* A row, and the one order that every board, snapshot and token uses: score, subscore, earlier
 * time, then id bytes. Rows hold keys rather than values, such that smaller always comes first,
 * so nothing that sorts or searches them needs to know the board's directions. */
#pragma once

#include "base/bytes.h"

enum row_key {
    ROW_SCORE,
    ROW_SUBSCORE,
    ROW_TIME,
    ROW_KEYS,
};

struct row {
    uint64_t keys[ROW_KEYS];
    struct bytes member;
};

struct directions {
    bool score_ascending;
    bool subscore_ascending;
};

/* What a row's keys stand for. */
struct standing {
    int64_t score;
    int64_t subscore;
    int64_t time_ms;
};

struct row row_make(struct directions directions, struct standing standing, struct bytes member);
struct standing row_standing(struct directions directions, const struct row *row);

static inline int row_compare(const struct row *a, const struct row *b) {
    for (size_t i = 0; i < ROW_KEYS; i++) {
        if (a->keys[i] != b->keys[i]) {
            return a->keys[i] < b->keys[i] ? -1 : 1;
        }
    }
    return bytes_compare(a->member, b->member);
}

static inline bool rows_tie(const struct row *a, const struct row *b) {
    return a->keys[ROW_SCORE] == b->keys[ROW_SCORE] &&
           a->keys[ROW_SUBSCORE] == b->keys[ROW_SUBSCORE];
}

/* Bounds before and after the rows that tie with this one. No row has either time. */
static inline struct row row_class_start(const struct row *row) {
    return (struct row){{row->keys[ROW_SCORE], row->keys[ROW_SUBSCORE], 0}, BYTES("")};
}

static inline struct row row_class_end(const struct row *row) {
    return (struct row){{row->keys[ROW_SCORE], row->keys[ROW_SUBSCORE], UINT64_MAX}, BYTES("")};
}

/* Among changes, it says that the member is no longer ranked. */
static inline struct row row_absent(struct bytes member) {
    return (struct row){.member = member};
}

static inline bool row_is_absent(const struct row *row) {
    return row->keys[ROW_TIME] == 0;
}

/* A bound before every row with this score, and after every better one. */
struct row row_score_bound(struct directions directions, int64_t score);

/* A bound after every row with this score, and before every worse one. */
struct row row_score_end(struct directions directions, int64_t score);

/* A bound after this row, and before every later one. */
struct row row_successor(struct arena *arena, const struct row *row);

/* Bytes that compare as the rows do. A decoded row points into `encoded`. */
struct bytes row_encode(struct arena *arena, const struct row *row);
bool row_decode(struct bytes encoded, struct row *row);
