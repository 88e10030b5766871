/* The rarer changes: removing and hiding rows, closing a period, and deleting it. */
#include "ranking/store/score_layout.h"

#include "base/random.h"

#include "adjust.lua.h"
#include "bury.lua.h"
#include "close.lua.h"
#include "reopen.lua.h"

enum { CELLS_PER_PURGE = 128 };

static struct redis_command *send_adjustment(const struct partition *partition, struct arena *arena,
                                             struct bytes member, enum adjustment adjustment) {
    uint32_t cell = member_cell(partition, member_hash(member), partition->cells);
    struct bytes keys[MOST_FIXED_KEYS + 2];
    size_t count = partition_put_keys(partition, arena, keys);
    keys[count++] = cell_key(arena, partition, cell);
    keys[count++] = metadata_key(arena, partition, cell);
    char header[HEADER_SIZE];
    partition_put_header(partition, header);
    return redis_eval(
        partition->scores->store.redis, arena, &adjust_lua, (struct bytes_list){keys, count},
        BYTES_LIST({header, sizeof header}, member, bytes_decimal(arena, adjustment)));
}

const struct error *scores_adjust(struct scores *scores, struct arena *arena, struct bytes member,
                                  enum adjustment adjustment, struct adjusted *adjusted) {
    struct partition *partition = partition_of(scores, member_hash(member));
    for (;;) {
        const struct reply *reply = nullptr;
        const struct error *error =
            redis_wait(send_adjustment(partition, arena, member, adjustment), &reply);
        if (reply->type != REPLY_INTEGER) {
            *adjusted = (struct adjusted){reply_at(reply, 0)->integer, reply_at(reply, 1)->integer,
                                          reply_at(reply, 2)->integer};
            return error;
        }
        partition->cells = (uint32_t)reply->integer;
    }
}

static struct redis_command *send_close(const struct partition *partition, struct arena *arena,
                                        bool keep_log) {
    return redis_eval(partition->scores->store.redis, arena, &close_lua,
                      BYTES_LIST(partition->key, partition_key(partition, arena, "log")),
                      BYTES_LIST(bytes_of_number(arena, random_id(), sizeof(uint64_t)),
                                 bytes_decimal(arena, keep_log)));
}

const struct error *scores_close(struct scores *scores, struct arena *arena, bool keep_log) {
    struct redis_command *commands[MOST_PARTITIONS];
    for (size_t i = 0; i < scores->partition_count; i++) {
        commands[i] = send_close(&scores->partitions[i], arena, keep_log);
    }
    return redis_wait_all(commands, scores->partition_count);
}

const struct error *scores_reopen(struct scores *scores, struct arena *arena) {
    struct redis_command *commands[MOST_PARTITIONS];
    for (size_t i = 0; i < scores->partition_count; i++) {
        commands[i] = redis_eval(scores->store.redis, arena, &reopen_lua,
                                 BYTES_LIST(scores->partitions[i].key), BYTES_NONE);
    }
    return redis_wait_all(commands, scores->partition_count);
}

static const struct error *delete_cells(const struct partition *partition, struct arena *arena,
                                        uint32_t first, uint32_t end) {
    struct redis *redis = partition->scores->store.redis;
    struct redis_command *commands[2 * CELLS_PER_PURGE];
    size_t count = 0;
    for (uint32_t cell = first; cell < end; cell++) {
        commands[count++] =
            redis_write(redis, arena, "UNLINK", cell_key(arena, partition, cell), BYTES_NONE);
        commands[count++] =
            redis_write(redis, arena, "UNLINK", metadata_key(arena, partition, cell), BYTES_NONE);
    }
    return redis_wait_all(commands, count);
}

static const struct error *bury(const struct partition *partition, struct arena *arena) {
    return redis_wait(redis_eval(partition->scores->store.redis, arena, &bury_lua,
                                 BYTES_LIST(partition->key, partition_key(partition, arena, "log"),
                                            partition_key(partition, arena, "order"),
                                            partition_key(partition, arena, "classes")),
                                 BYTES_NONE),
                      nullptr);
}

/* The cursor is the partition << 32 | the next cell. */
const struct error *scores_purge(struct scores *scores, struct arena *arena, uint64_t *cursor) {
    size_t number = *cursor >> 32;
    uint32_t cell = (uint32_t)*cursor;
    const struct error *error = nullptr;
    for (uint32_t room = CELLS_PER_PURGE; !error && room > 0 && number < scores->partition_count;) {
        const struct partition *partition = &scores->partitions[number];
        const struct reply *reply = nullptr;
        error = redis_wait(send_close(partition, arena, false), &reply);
        int64_t cells = reply->integer;
        uint32_t count = (uint32_t)CLAMP(cells - cell, 0, room);
        error = error ? error : delete_cells(partition, arena, cell, cell + count);
        room -= count;
        cell += count;
        if (!error && cell >= cells) {
            error = bury(partition, arena);
            number++;
            cell = 0;
        }
    }
    *cursor = number < scores->partition_count ? (uint64_t)number << 32 | cell : 0;
    return error;
}
