/* A cursor is one place in each partition's log. */
#include "ranking/store/score_layout.h"

#include "changes.lua.h"

enum {
    POSITION_SIZE = 8,
    STAMP_SIZE = 8,
    PLACE_SIZE = POSITION_SIZE + STAMP_SIZE,
    /* More than one script can log, so that every page gets somewhere. */
    PAGE_BYTES = 48 * 1024,
    MOST_PAGES = 4,
};

/* In changes.lua's reply. */
enum field {
    FIELD_MEMBERS,
    FIELD_END,
    FIELD_LOG,
};

static size_t cursor_size(const struct scores *scores) {
    return scores->partition_count * PLACE_SIZE;
}

struct bytes scores_first_cursor(const struct scores *scores, struct arena *arena) {
    return (struct bytes){ARENA_NEW(arena, char, cursor_size(scores)), cursor_size(scores)};
}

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
                      size_t most_rows, char *place, GArray *rows) {
    uint64_t end = bytes_get_number(place, POSITION_SIZE) + log.size;
    bool whole = log.size == 0;
    guint first = rows->len;
    guint taken = first;
    for (struct bytes member, value;
         taken - first < most_rows && take_record(&log, &member, &value);) {
        struct live_row live = {.row.member = member};
        if (member.size == 0 && value.size == STAMP_SIZE) {
            bytes_put_number(place, end - log.size, POSITION_SIZE);
            memcpy(place + POSITION_SIZE, value.data, STAMP_SIZE);
            taken = rows->len;
            whole = true;
        } else if (member.size == 0 || score_decode(arena, scores->store, value, &live)) {
            return false;
        } else {
            struct row row = live.exists ? live.row : row_absent(member);
            g_array_append_val(rows, row);
        }
    }
    g_array_set_size(rows, taken);
    return whole;
}

static const struct error *ask_partitions(struct scores *scores, struct arena *arena,
                                          struct changes_query query,
                                          const struct reply **replies) {
    struct redis_command *asked[MOST_PARTITIONS];
    size_t page_bytes = PAGE_BYTES * MIN(partition_share(scores->store), MOST_PAGES);
    for (size_t i = 0; i < scores->partition_count; i++) {
        const struct partition *partition = &scores->partitions[i];
        struct bytes place = query.cursor.size
                                 ? (struct bytes){query.cursor.data + i * PLACE_SIZE, PLACE_SIZE}
                                 : BYTES("");
        asked[i] = redis_eval(
            scores->store.redis, arena, &changes_lua,
            BYTES_LIST(partition->key, partition_key(partition, arena, "log")),
            BYTES_LIST(place, bytes_decimal(arena, page_bytes), bytes_decimal(arena, query.trim)));
    }
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < scores->partition_count; i++) {
        error = redis_wait(asked[i], &replies[i]);
    }
    return error;
}

const struct error *scores_changes(struct scores *scores, struct arena *arena,
                                   struct changes_query query, struct score_changes *changes) {
    if (query.cursor.size > 0 && query.cursor.size != cursor_size(scores)) {
        query = (struct changes_query){};
    }
    const struct reply *replies[MOST_PARTITIONS];
    const struct error *error = ask_partitions(scores, arena, query, replies);
    if (error) {
        return error;
    }
    *changes = (struct score_changes){.cursor = bytes_copy(arena, query.cursor)};
    struct bytes ends[MOST_PARTITIONS];
    GArray *rows = arena_array(arena, sizeof(struct row));
    size_t most_rows = 1 + query.most_rows / scores->partition_count;
    for (size_t i = 0; i < scores->partition_count; i++) {
        const struct reply *log = reply_at(replies[i], FIELD_LOG);
        ends[i] = reply_at(replies[i], FIELD_END)->text;
        changes->members += reply_at(replies[i], FIELD_MEMBERS)->integer;
        changes->lost = changes->lost || log->type != REPLY_STRING ||
                        !take_rows(scores, arena, log->text, most_rows,
                                   (char *)changes->cursor.data + i * PLACE_SIZE, rows);
    }
    struct bytes end = bytes_join(arena, (struct bytes_list){ends, scores->partition_count});
    changes->cursor = changes->lost ? end : changes->cursor;
    changes->rows = (void *)rows->data;
    changes->count = changes->lost ? 0 : rows->len;
    changes->more = !bytes_equal(changes->cursor, end);
    return nullptr;
}

/* A partition's key ends with the log's last stamp. */
const struct error *scores_check_logs(struct arena *arena, struct log_check *checks, size_t count) {
    struct redis_command **asked =
        ARENA_NEW(arena, struct redis_command *, count * MOST_PARTITIONS);
    size_t next = 0;
    for (const struct log_check *check = checks; check < checks + count; check++) {
        for (size_t i = 0; i < check->scores->partition_count; i++) {
            asked[next++] =
                redis_read(check->scores->store.redis, arena, "GETRANGE",
                           check->scores->partitions[i].key, BYTES_LIST(BYTES("-8"), BYTES("-1")));
        }
    }
    const struct error *error = nullptr;
    for (struct log_check *check = checks; check < checks + count; check++) {
        check->at_end = check->cursor.size == cursor_size(check->scores);
        for (size_t i = 0; !error && i < check->scores->partition_count; i++) {
            const struct reply *stamp = nullptr;
            error = redis_wait(*asked++, &stamp);
            check->at_end =
                check->at_end &&
                bytes_get_number(check->cursor.data + i * PLACE_SIZE + POSITION_SIZE, STAMP_SIZE) ==
                    bytes_get_number(stamp->text.data, stamp->text.size);
        }
    }
    return error;
}
