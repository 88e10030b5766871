#include "rank/row.h"

enum {
    KEY_SIZE = sizeof(uint64_t),
    KEYS_SIZE = ROW_KEYS * KEY_SIZE,
};

/* XOR with this turns a value into its key, and back. */
static uint64_t flips(bool ascending) {
    return ascending ? UINT64_C(1) << 63 : INT64_MAX;
}

struct row row_make(struct directions directions, struct standing standing, struct bytes member) {
    return (struct row){
        .keys[ROW_SCORE] = (uint64_t)standing.score ^ flips(directions.score_ascending),
        .keys[ROW_SUBSCORE] = (uint64_t)standing.subscore ^ flips(directions.subscore_ascending),
        .keys[ROW_TIME] = (uint64_t)standing.time_ms ^ flips(true),
        .member = member,
    };
}

struct standing row_standing(struct directions directions, const struct row *row) {
    return (struct standing){
        .score = (int64_t)(row->keys[ROW_SCORE] ^ flips(directions.score_ascending)),
        .subscore = (int64_t)(row->keys[ROW_SUBSCORE] ^ flips(directions.subscore_ascending)),
        .time_ms = (int64_t)(row->keys[ROW_TIME] ^ flips(true)),
    };
}

struct row row_score_bound(struct directions directions, int64_t score) {
    return (struct row){.keys[ROW_SCORE] = (uint64_t)score ^ flips(directions.score_ascending),
                        .member = BYTES("")};
}

struct row row_score_end(struct directions directions, int64_t score) {
    struct row bound = row_score_bound(directions, score);
    bound.keys[ROW_SUBSCORE] = UINT64_MAX;
    return row_class_end(&bound);
}

struct row row_successor(struct arena *arena, const struct row *row) {
    struct row successor = *row;
    successor.member = bytes_join(arena, BYTES_LIST(row->member, BYTES("\0")));
    return successor;
}

struct bytes row_encode(struct arena *arena, const struct row *row) {
    char keys[KEYS_SIZE];
    for (size_t i = 0; i < ROW_KEYS; i++) {
        bytes_put_number(keys + i * KEY_SIZE, row->keys[i], KEY_SIZE);
    }
    return bytes_join(arena, BYTES_LIST({keys, sizeof keys}, row->member));
}

bool row_decode(struct bytes encoded, struct row *row) {
    if (encoded.size < KEYS_SIZE) {
        return false;
    }
    for (size_t i = 0; i < ROW_KEYS; i++) {
        row->keys[i] = bytes_get_number(encoded.data + i * KEY_SIZE, KEY_SIZE);
    }
    row->member = bytes_after(encoded, KEYS_SIZE);
    return true;
}
