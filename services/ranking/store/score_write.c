/* Each partition has a queue of writes and, while it is not empty, one fiber that sends them: as
 * many as are waiting go in one script, from whichever calls. That keeps a member's writes in
 * order, and makes a write cheaper the busier the board is. Between scripts the same fiber splits
 * cells that have grown. */
#include "ranking/store/score_layout.h"

#include "base/limits.h"

#include "split.lua.h"
#include "write.lua.h"

enum {
    MOST_WRITES_PER_SCRIPT = 256,
    MOST_SPLITS_PER_SCRIPT = 16,
    MOST_CELLS = 1 << (8 * STORED_HASH_SIZE),
    PERIOD_SIZE = 8,
    POSITION_SIZE = 6,
    WRITE_HEADER_SIZE = HEADER_SIZE + 2 + PERIOD_SIZE + 2,
};

/* As in write.lua. */
enum flag {
    HAS_REQUEST = 8,
    HAS_METADATA = 16,
    WANTS_RANK = 32,
};

enum outcome {
    OUTCOME_UNCHANGED,
    OUTCOME_AS_PROPOSED,
    OUTCOME_OVERFLOW,
    OUTCOME_REFUSED,
    OUTCOME_CLOSED,
};

enum field {
    FIELD_BEFORE,
    FIELD_OUTCOME,
    FIELD_RANK_BEFORE,
    FIELD_RANK_AFTER,
    FIELD_TOTAL,
};
enum { SNAPSHOT_FIELDS = FIELD_RANK_BEFORE, LIVE_FIELDS = FIELD_TOTAL + 1 };

struct batch {
    size_t count;
    struct bytes *keys;
    size_t key_count;
    struct bytes *arguments; /* The header, then each write's member and proposed score. */
    size_t argument_count;
};

/* Hashed, so that an erased member's id does not stay in it. */
static struct bytes request_key(struct arena *arena, const struct partition *partition,
                                const struct score_write *write) {
    struct bytes both =
        bytes_join(arena, BYTES_LIST(write->member, BYTES("\0"), write->request_id));
    uint64_t seed = partition->scores->store.incarnation;
    return bytes_join(arena, BYTES_LIST({partition->key.data, partition->tag_size}, BYTES("r"),
                                        bytes_of_number(arena, bytes_hash(both, seed), 8),
                                        bytes_of_number(arena, bytes_hash(both, ~seed), 8)));
}

/* Returns its flags. */
static char add_extras(struct batch *batch, struct arena *arena, const struct partition *partition,
                       const struct score_write *write, uint32_t cell) {
    unsigned flags = write->operation | (write->wants_rank ? WANTS_RANK : 0);
    if (write->request_id.size > 0) {
        flags |= HAS_REQUEST;
        batch->keys[batch->key_count++] = request_key(arena, partition, write);
    }
    if (write->metadata.size > 0) {
        flags |= HAS_METADATA;
        batch->keys[batch->key_count++] = metadata_key(arena, partition, cell);
        batch->arguments[batch->argument_count++] = write->metadata;
    }
    return (char)flags;
}

static bool shares_script(const struct score_write *write, const struct score_write *next) {
    return next->sequence == write->sequence &&
           (!next->sequence || next->position > write->position);
}

static size_t batch_size(const struct partition *partition) {
    /* A cell that overflows loses its packing, so a young partition takes little at a time. */
    size_t most = MIN(2 * (size_t)MEMBERS_PER_CELL * partition->cells, MOST_WRITES_PER_SCRIPT);
    size_t count = 1;
    for (GList *link = partition->writes.head;
         count < most && link->next && shares_script(link->data, link->next->data);
         link = link->next) {
        count++;
    }
    return count;
}

static void add_sequence(struct batch *batch, struct arena *arena,
                         const struct partition *partition, const struct score_write *first,
                         const struct score_write *last) {
    batch->keys[batch->key_count++] =
        bytes_join(arena, BYTES_LIST({partition->key.data, partition->tag_size}, BYTES("s"),
                                     bytes_of_number(arena, first->sequence, 8)));
    batch->arguments[batch->argument_count++] = bytes_join(
        arena, BYTES_LIST(bytes_of_number(arena, (uint64_t)first->position, POSITION_SIZE),
                          bytes_of_number(arena, (uint64_t)last->position, POSITION_SIZE),
                          bytes_of_number(arena, LIMIT_SEQUENCE_SECONDS, 4)));
}

static struct batch gather_batch(const struct partition *partition, struct arena *arena) {
    size_t count = batch_size(partition);
    struct batch batch = {
        .count = count,
        .keys = arena_alloc(arena, (MOST_FIXED_KEYS + 3 * count + 1) * sizeof(struct bytes)),
        .arguments = arena_alloc(arena, (1 + 3 * count + 1) * sizeof(struct bytes)),
        .argument_count = 1 + 2 * count};
    size_t fixed_keys = partition_put_keys(partition, arena, batch.keys);
    batch.key_count = fixed_keys + count;
    char *header = arena_alloc(arena, WRITE_HEADER_SIZE + count);
    batch.arguments[0] = (struct bytes){header, WRITE_HEADER_SIZE + count};
    enum logging logging = LOG_NOTHING;
    GList *link = partition->writes.head;
    const struct score_write *first = link->data;
    const struct score_write *write = first;
    for (size_t i = 0; i < count; i++, link = link->next) {
        write = link->data;
        uint32_t cell = member_cell(partition, write->member_hash, partition->cells);
        batch.keys[fixed_keys + i] = cell_key(arena, partition, cell);
        batch.arguments[1 + 2 * i] = write->member;
        batch.arguments[2 + 2 * i] =
            score_encode(arena, partition->scores->store, write->member_hash, write->standing);
        header[WRITE_HEADER_SIZE + i] = add_extras(&batch, arena, partition, write, cell);
        logging = MAX(logging, write->logging);
    }
    char *at = partition_put_header(partition, header);
    bytes_put_number(at, LIMIT_REQUEST_ID_SECONDS, 2);
    bytes_put_number(at + 2, (uint64_t)partition->scores->period, PERIOD_SIZE);
    at[2 + PERIOD_SIZE] = (char)logging;
    at[3 + PERIOD_SIZE] = (char)(first->sequence != 0);
    if (first->sequence) {
        add_sequence(&batch, arena, partition, first, write);
    }
    return batch;
}

static const struct error *refusal_of(struct score_write *write, const struct reply *outcome) {
    switch (outcome->integer) {
    case OUTCOME_OVERFLOW:
        return error_new(write->arena, REASON_SCORE_OVERFLOW,
                         "score or subscore would leave the range of int64; nothing changed");
    case OUTCOME_REFUSED:
        return write->refusal;
    case OUTCOME_CLOSED:
        return error_new(write->arena, REASON_PERIOD_CLOSED,
                         "event_time is in a period that is final; nothing changed");
    default:
        return nullptr;
    }
}

static const struct error *read_outcome(const struct scores *scores, struct score_write *write,
                                        struct bytes proposed, const struct reply *fields) {
    const struct reply *outcome = &fields[FIELD_OUTCOME];
    bool repeats = outcome->text.size == PERIOD_SIZE;
    write->period =
        repeats ? (int64_t)bytes_get_number(outcome->text.data, PERIOD_SIZE) : scores->period;
    write->changed = outcome->text.size > PERIOD_SIZE || outcome->integer == OUTCOME_AS_PROPOSED;
    write->before = (struct live_row){.row.member = write->member};
    const struct error *error =
        score_decode(write->arena, scores->store, fields[FIELD_BEFORE].text, &write->before);
    write->after = write->before;
    if (!error && write->changed) {
        error =
            score_decode(write->arena, scores->store,
                         outcome->type == REPLY_STRING ? outcome->text : proposed, &write->after);
    }
    if (scores->store.live && fields[FIELD_TOTAL].integer >= 0) {
        write->ranked = true;
        write->total = fields[FIELD_TOTAL].integer;
        write->before.rank = fields[FIELD_RANK_BEFORE].integer;
        write->after.rank = fields[FIELD_RANK_AFTER].integer;
    }
    return error ? error : refusal_of(write, outcome);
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

static void pass_over(struct partition *partition, size_t sent, int64_t furthest) {
    for (size_t i = 0; i < sent; i++) {
        struct score_write *write = partition->writes.head->data;
        if (write->position > furthest) {
            return;
        }
        g_queue_pop_head_link(&partition->writes);
        write->passed = true;
        write->period = partition->scores->period;
        settle(write, nullptr);
    }
}

/* Returns how many members the partition has, or 0 if nothing was applied. */
static int64_t write_batch(struct partition *partition, struct arena *arena) {
    const struct scores *scores = partition->scores;
    struct batch batch = gather_batch(partition, arena);
    const struct reply *reply = nullptr;
    const struct error *error =
        redis_wait(redis_eval(scores->store.redis, arena, &write_lua,
                              (struct bytes_list){batch.keys, batch.key_count},
                              (struct bytes_list){batch.arguments, batch.argument_count}),
                   &reply);
    if (error) {
        fail_queue(partition, batch.count, error);
        return 0;
    }
    if (reply->type == REPLY_INTEGER) {
        partition->cells = (uint32_t)reply->integer;
        return 0;
    }
    if (reply->type == REPLY_STRING) {
        pass_over(partition, batch.count, reply_number(reply));
        return 0;
    }
    size_t fields = scores->store.live ? LIVE_FIELDS : SNAPSHOT_FIELDS;
    for (size_t i = 0; i < batch.count; i++) {
        struct score_write *write = g_queue_pop_head_link(&partition->writes)->data;
        settle(write, read_outcome(scores, write, batch.arguments[2 + 2 * i],
                                   &reply->items[1 + fields * i]));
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
    struct bytes keys[1 + 4 * MOST_SPLITS_PER_SCRIPT] = {partition->key};
    size_t key_count = 1;
    for (uint32_t cell = cells; cell < wanted && key_count < G_N_ELEMENTS(keys); cell++) {
        keys[key_count++] = cell_key(arena, partition, cell_of(cell, cell));
        keys[key_count++] = cell_key(arena, partition, cell);
        keys[key_count++] = metadata_key(arena, partition, cell_of(cell, cell));
        keys[key_count++] = metadata_key(arena, partition, cell);
    }
    const struct reply *reply = nullptr;
    if (!redis_wait(redis_eval(partition->scores->store.redis, arena, &split_lua,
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
        arena_free(arena);
    }
    partition->writing = false;
    scores_release(partition->scores);
}

void scores_start_write(struct scores *scores, struct score_write *write) {
    write->member_hash = member_hash(write->member);
    write->link.data = write;
    struct partition *partition = partition_of(scores, write->member_hash);
    g_queue_push_tail_link(&partition->writes, &write->link);
    if (!partition->writing) {
        partition->writing = true;
        scores_retain(scores);
        group_spawn(scores->writers, drain_queue, partition);
    }
}

const struct error *scores_finish_write(struct score_write *write) {
    latch_wait_out(&write->done);
    return write->error;
}
