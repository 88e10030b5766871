#include "ranking/score_layout.h"

#include <inttypes.h>

enum {
    CELL_COUNT_SIZE = 4,
    HASH_SIZE = 3,
    TIME_SIZE = 6,
    SCORE_OFFSET = HASH_SIZE + TIME_SIZE,
    SHORT_SIZE = SCORE_OFFSET + 4,
    LONG_SIZE = SCORE_OFFSET + 16,
};

struct scores *scores_new(struct redis *redis, struct group *writers, struct bytes board_id,
                          uint64_t incarnation, struct directions directions) {
    struct arena *arena = arena_new();
    struct scores *scores = ARENA_NEW(arena, struct scores, 1);
    *scores = (struct scores){.redis = redis,
                              .writers = writers,
                              .directions = directions,
                              .arena = arena,
                              .references = 1,
                              .board_id = bytes_copy(arena, board_id)};
    for (size_t i = 0; i < SCORE_PARTITIONS; i++) {
        scores->partitions[i] = (struct partition){
            .scores = scores,
            .key = bytes_of(arena_printf(arena, "{%" PRIu64 ".%zu}", incarnation, i)),
            .cells = 1,
        };
        scores->partitions[i].log_key =
            bytes_join(arena, BYTES_LIST(scores->partitions[i].key, BYTES("log")));
    }
    return scores;
}

void scores_release(struct scores *scores) {
    if (--scores->references == 0) {
        arena_free(scores->arena);
    }
}

struct partition *partition_of(struct scores *scores, uint64_t member_hash) {
    return &scores->partitions[(member_hash >> 32) % SCORE_PARTITIONS];
}

struct redis_command *partition_ask_cells(const struct partition *partition, struct arena *arena) {
    return redis_read_shared(partition->scores->redis, arena, "GETRANGE", partition->key,
                             BYTES_LIST(BYTES("0"), BYTES("3")));
}

const struct error *partition_take_cells(struct partition *partition, struct redis_command *asked,
                                         uint32_t *cells) {
    const struct reply *reply = NULL;
    const struct error *error = redis_wait(asked, &reply);
    bool written = reply->text.size == CELL_COUNT_SIZE;
    *cells = written ? (uint32_t)bytes_get_number(reply->text.data, CELL_COUNT_SIZE) : 1;
    if (!error) {
        partition->cells = *cells;
    }
    return error;
}

uint32_t cell_of(uint64_t hash, uint32_t cells) {
    uint32_t half = UINT32_C(1) << (31 - __builtin_clz(cells));
    uint32_t cell = (uint32_t)hash & (2 * half - 1);
    return cell < cells ? cell : cell - half;
}

struct bytes cell_key(struct arena *arena, const struct partition *partition, uint32_t cell) {
    char *key = arena_alloc(arena, partition->key.size + BYTES_DECIMAL_MAX);
    char *end = bytes_put_decimal(mempcpy(key, partition->key.data, partition->key.size), cell);
    return (struct bytes){key, (size_t)(end - key)};
}

struct bytes score_encode(struct arena *arena, uint64_t member_hash, struct standing standing) {
    char *stored = arena_alloc(arena, LONG_SIZE);
    bytes_put_number(stored, member_hash, HASH_SIZE);
    bytes_put_number(stored + HASH_SIZE, (uint64_t)standing.time_ms, TIME_SIZE);
    if (standing.subscore == 0 && standing.score == (int32_t)standing.score) {
        bytes_put_number(stored + SCORE_OFFSET, (uint64_t)standing.score, 4);
        return (struct bytes){stored, SHORT_SIZE};
    }
    bytes_put_number(stored + SCORE_OFFSET, (uint64_t)standing.score, 8);
    bytes_put_number(stored + SCORE_OFFSET + 8, (uint64_t)standing.subscore, 8);
    return (struct bytes){stored, LONG_SIZE};
}

static int64_t get_signed(const char *in, size_t width) {
    size_t spare_bits = 64 - 8 * width;
    return (int64_t)(bytes_get_number(in, width) << spare_bits) >> spare_bits;
}

const struct error *score_decode(struct arena *arena, const struct scores *scores,
                                 struct bytes member, struct bytes stored, struct row *row) {
    struct standing standing = {0};
    if (stored.size == SHORT_SIZE) {
        standing.score = get_signed(stored.data + SCORE_OFFSET, 4);
    } else if (stored.size == LONG_SIZE) {
        standing.score = get_signed(stored.data + SCORE_OFFSET, 8);
        standing.subscore = get_signed(stored.data + SCORE_OFFSET + 8, 8);
    } else {
        return error_new(arena, REASON_DAMAGED_DATA, "a stored score is damaged");
    }
    standing.time_ms = get_signed(stored.data + HASH_SIZE, TIME_SIZE);
    *row = row_make(scores->directions, standing, member);
    return NULL;
}
