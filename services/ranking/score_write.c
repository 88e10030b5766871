/* Each partition has a queue of writes and, while it is not empty, one fiber that sends them: as
 * many as are waiting go in one script, from whichever calls. That keeps a member's writes in
 * order, and makes a write cheaper the busier the board is. Between scripts the same fiber splits
 * cells that have grown. */
#include "ranking/score_layout.h"

#include "base/limits.h"
#include "base/random.h"

#include "split.lua.h"
#include "write.lua.h"

enum {
    MOST_WRITES_PER_SCRIPT = 256,
    MOST_SPLITS_PER_SCRIPT = 16,
    MOST_CELLS = 1 << 24, /* A stored score keeps that much of its member's hash. */
    HEADER_SIZE = 16,     /* Up to the letters. */
};

/* What write.lua says about each write, unless it gives a new stored score. */
enum outcome {
    OUTCOME_UNCHANGED,
    OUTCOME_AS_PROPOSED,
    OUTCOME_REFUSED,
};

struct batch {
    size_t count;
    struct bytes *arguments; /* The header, then each write's member and proposed score. */
    struct redis_command *command;
};

static void put_header(char *header, const struct partition *partition) {
    bytes_put_number(header, partition->cells, 4);
    bytes_put_number(header + 4, random_id(), 8);
    header[12] = partition->scores->directions.score_ascending ? -1 : 1;
    header[13] = partition->scores->directions.subscore_ascending ? -1 : 1;
    bytes_put_number(header + 14, LIMIT_REQUEST_ID_SECONDS, 2);
}

static struct batch send_batch(struct partition *partition, struct arena *arena) {
    /* A cell that overflows loses its packing, so a young partition takes little at a time. */
    size_t count = MIN(partition->writes.length, 2 * (size_t)MEMBERS_PER_CELL * partition->cells);
    count = MIN(count, MOST_WRITES_PER_SCRIPT);
    struct bytes *keys = arena_alloc(arena, (2 + 2 * count) * sizeof *keys);
    struct bytes *arguments = arena_alloc(arena, (1 + 2 * count) * sizeof *arguments);
    char *header = arena_alloc(arena, HEADER_SIZE + count);
    char *operations = header + HEADER_SIZE;
    size_t key_count = 2 + count;
    GList *link = partition->writes.head;
    for (size_t i = 0; i < count; i++, link = link->next) {
        const struct score_write *write = link->data;
        keys[2 + i] = cell_key(arena, partition, cell_of(write->member_hash, partition->cells));
        arguments[1 + 2 * i] = write->member;
        arguments[2 + 2 * i] = score_encode(arena, write->member_hash, write->standing);
        operations[i] = (char)write->operation;
        if (write->request_id.size > 0) {
            operations[i] = g_ascii_toupper(operations[i]);
            keys[key_count++] =
                bytes_join(arena, BYTES_LIST(partition->key, BYTES("r"), write->member,
                                             BYTES("\x1f"), write->request_id));
        }
    }
    keys[0] = partition->key;
    keys[1] = partition->log_key;
    put_header(header, partition);
    arguments[0] = (struct bytes){header, HEADER_SIZE + count};
    return (struct batch){count, arguments,
                          redis_eval(partition->scores->redis, arena, &write_lua,
                                     (struct bytes_list){keys, key_count},
                                     (struct bytes_list){arguments, 1 + 2 * count})};
}

static const struct error *read_outcome(const struct scores *scores, struct score_write *write,
                                        struct bytes proposed, const struct reply *before,
                                        const struct reply *outcome) {
    write->before = (struct live_row){.row.member = write->member};
    if (before->type == REPLY_STRING) {
        write->before.exists = true;
        const struct error *error =
            score_decode(write->arena, scores, write->member, before->text, &write->before.row);
        if (error) {
            return error;
        }
    }
    write->after = write->before;
    if (outcome->integer == OUTCOME_REFUSED && write->operation == SCORE_REFUSE) {
        return write->refusal;
    }
    if (outcome->integer == OUTCOME_REFUSED) {
        return error_new(write->arena, REASON_SCORE_OVERFLOW,
                         "score or subscore would leave the range of int64; nothing changed");
    }
    write->changed = outcome->type == REPLY_STRING || outcome->integer == OUTCOME_AS_PROPOSED;
    if (!write->changed) {
        return NULL;
    }
    write->after.exists = true;
    return score_decode(write->arena, scores, write->member,
                        outcome->type == REPLY_STRING ? outcome->text : proposed,
                        &write->after.row);
}

static void settle(struct score_write *write, const struct error *error) {
    write->error = error;
    latch_open(&write->done);
}

/* Those not yet sent fail too: they must not overtake a write that may be lost. */
static void fail_queue(struct partition *partition, size_t sent, const struct error *error) {
    for (size_t i = 0; partition->writes.head; i++) {
        struct score_write *write = g_queue_pop_head_link(&partition->writes)->data;
        settle(write, i >= sent && error->reason == REASON_OUTCOME_UNKNOWN
                          ? error_new(write->arena, REASON_STORAGE_UNAVAILABLE,
                                      "Redis is unavailable: it stopped answering")
                          : error_copy(write->arena, error));
    }
}

/* Returns how many members the partition has, or 0 if nothing was applied. */
static int64_t write_batch(struct partition *partition, struct arena *arena) {
    struct batch batch = send_batch(partition, arena);
    const struct reply *reply = NULL;
    const struct error *error = redis_wait(batch.command, &reply);
    if (error) {
        fail_queue(partition, batch.count, error);
        return 0;
    }
    if (reply->type == REPLY_INTEGER) {
        partition->cells = (uint32_t)reply->integer;
        return 0;
    }
    for (size_t i = 0; i < batch.count; i++) {
        struct score_write *write = g_queue_pop_head_link(&partition->writes)->data;
        settle(write, read_outcome(partition->scores, write, batch.arguments[2 + 2 * i],
                                   reply_at(reply, 1 + 2 * i), reply_at(reply, 2 + 2 * i)));
    }
    return reply_at(reply, 0)->integer;
}

/* If this fails, the next write tries again. */
static void split_for(struct partition *partition, struct arena *arena, int64_t members) {
    int64_t wanted = MIN((members + MEMBERS_PER_CELL - 1) / MEMBERS_PER_CELL, MOST_CELLS);
    uint32_t cells = partition->cells;
    if (wanted <= cells) {
        return;
    }
    struct bytes keys[1 + 2 * MOST_SPLITS_PER_SCRIPT] = {partition->key};
    size_t key_count = 1;
    for (uint32_t cell = cells; cell < wanted && key_count < G_N_ELEMENTS(keys); cell++) {
        keys[key_count++] = cell_key(arena, partition, cell_of(cell, cell));
        keys[key_count++] = cell_key(arena, partition, cell);
    }
    const struct reply *reply = NULL;
    if (!redis_wait(redis_eval(partition->scores->redis, arena, &split_lua,
                               (struct bytes_list){keys, key_count},
                               BYTES_LIST(bytes_decimal(arena, cells))),
                    &reply)) {
        partition->cells = (uint32_t)reply->integer;
    }
}

static void drain_queue(void *context) {
    struct partition *partition = context;
    while (partition->writes.head) {
        struct arena *arena = arena_new();
        split_for(partition, arena, write_batch(partition, arena));
        scores_note_writing(partition->scores);
        arena_free(arena);
    }
    partition->writing = false;
    scores_release(partition->scores);
}

void scores_start_write(struct scores *scores, struct score_write *write) {
    write->member_hash = bytes_hash(write->member, 0);
    write->link.data = write;
    struct partition *partition = partition_of(scores, write->member_hash);
    g_queue_push_tail_link(&partition->writes, &write->link);
    if (!partition->writing) {
        scores_note_writing(scores);
        partition->writing = true;
        scores->references++;
        group_spawn(scores->writers, drain_queue, partition);
    }
}

const struct error *scores_finish_write(struct score_write *write) {
    latch_wait_out(&write->done);
    return write->error;
}
