/* A cursor is one place in each partition's log. */
#include "ranking/score_layout.h"

#include "changes.lua.h"

enum {
    POSITION_SIZE = 8,
    STAMP_SIZE = 8,
    PLACE_SIZE = POSITION_SIZE + STAMP_SIZE,
    CURSOR_SIZE = SCORE_PARTITIONS * PLACE_SIZE,
    /* More than one script can log, so that every page gets somewhere. */
    PAGE_BYTES = 48 * 1024,
    SHORTEST_RECORD = 15,
};

/* Takes one record off the front of the log, unless it is cut short. */
static bool take_record(struct bytes *log, struct bytes *member, struct bytes *value) {
    size_t size = 0;
    while (size < log->size && (uint8_t)log->data[size] >= ' ') {
        size++;
    }
    if (size == log->size || (size_t)log->data[size] >= log->size - size) {
        return false;
    }
    *member = (struct bytes){log->data, size};
    *value = (struct bytes){log->data + size + 1, (size_t)log->data[size]};
    *log = bytes_after(*log, size + 1 + value->size);
    return true;
}

/* Adds the rows of the log's whole scripts, and moves `place` past them. */
static bool take_rows(const struct scores *scores, struct arena *arena, struct bytes log,
                      char *place, struct score_changes *changes) {
    uint64_t end = bytes_get_number(place, POSITION_SIZE) + log.size;
    bool whole = log.size == 0;
    size_t count = changes->count;
    for (struct bytes member, value; take_record(&log, &member, &value);) {
        if (member.size == 0 && value.size == STAMP_SIZE) {
            bytes_put_number(place, end - log.size, POSITION_SIZE);
            memcpy(place + POSITION_SIZE, value.data, STAMP_SIZE);
            changes->count = count;
            whole = true;
        } else if (member.size == 0 ||
                   score_decode(arena, scores, member, value, &changes->rows[count++])) {
            return false;
        }
    }
    return whole;
}

static const struct error *ask_partitions(struct scores *scores, struct arena *arena,
                                          struct bytes cursor, bool trim,
                                          const struct reply **replies) {
    struct redis_command *asked[SCORE_PARTITIONS];
    for (size_t i = 0; i < SCORE_PARTITIONS; i++) {
        const struct partition *partition = &scores->partitions[i];
        struct bytes place = cursor.size == CURSOR_SIZE
                                 ? (struct bytes){cursor.data + i * PLACE_SIZE, PLACE_SIZE}
                                 : BYTES("");
        asked[i] = redis_eval(
            scores->redis, arena, &changes_lua, BYTES_LIST(partition->key, partition->log_key),
            BYTES_LIST(place, bytes_decimal(arena, PAGE_BYTES), bytes_decimal(arena, trim)));
    }
    const struct error *error = NULL;
    for (size_t i = 0; !error && i < SCORE_PARTITIONS; i++) {
        error = redis_wait(asked[i], &replies[i]);
    }
    return error;
}

const struct error *scores_changes(struct scores *scores, struct arena *arena, struct bytes cursor,
                                   bool trim, struct score_changes *changes) {
    const struct reply *replies[SCORE_PARTITIONS];
    const struct error *error = ask_partitions(scores, arena, cursor, trim, replies);
    if (error) {
        return error;
    }
    *changes = (struct score_changes){0};
    struct bytes ends[SCORE_PARTITIONS];
    size_t most_rows = 1;
    for (size_t i = 0; i < SCORE_PARTITIONS; i++) {
        changes->members += reply_at(replies[i], 0)->integer;
        ends[i] = reply_at(replies[i], 1)->text;
        changes->lost |= reply_at(replies[i], 2)->type != REPLY_STRING;
        most_rows += reply_at(replies[i], 2)->text.size / SHORTEST_RECORD;
    }
    struct bytes end = bytes_join(arena, (struct bytes_list){ends, SCORE_PARTITIONS});
    changes->rows = arena_alloc(arena, most_rows * sizeof *changes->rows);
    changes->cursor = bytes_copy(arena, cursor);
    for (size_t i = 0; !changes->lost && i < SCORE_PARTITIONS; i++) {
        changes->lost = !take_rows(scores, arena, reply_at(replies[i], 2)->text,
                                   (char *)changes->cursor.data + i * PLACE_SIZE, changes);
    }
    if (changes->lost) {
        changes->cursor = end;
        changes->count = 0;
    }
    changes->more = !bytes_equal(changes->cursor, end);
    return NULL;
}
