#include "ranking/store/score_layout.h"

#include "answer.lua.h"

enum {
    QUESTION_SIZE = HEADER_SIZE + 11,
    FIXED_ARGUMENTS = 2,
};

/* In answer.lua's reply. */
enum field {
    FIELD_CLOSED,
    FIELD_TOTAL,
    FIELD_FIRST,
    FIELD_FIRST_RANK,
    FIELD_ROWS,
    FIELD_NAMED,
};

static struct bytes pack_question(const struct partition *partition, struct arena *arena,
                                  const struct question *question) {
    char *header = arena_alloc(arena, QUESTION_SIZE);
    char *at = partition_put_header(partition, header);
    *at = (char)question->anchor;
    bytes_put_number(at + 1, question->size, 4);
    bytes_put_number(at + 5, (uint64_t)MIN(question->position, UINT32_MAX), 6);
    return (struct bytes){header, QUESTION_SIZE};
}

static struct redis_command *ask(const struct partition *partition, struct arena *arena,
                                 const struct question *question) {
    size_t argument_count = FIXED_ARGUMENTS + question->named_count + question->counted_count;
    struct bytes *keys =
        arena_alloc(arena, (MOST_FIXED_KEYS + question->named_count) * sizeof *keys);
    struct bytes *arguments = arena_alloc(arena, argument_count * sizeof *arguments);
    size_t key_count = partition_put_keys(partition, arena, keys);
    struct bytes *next = arguments;
    *next++ = pack_question(partition, arena, question);
    *next++ = question_has_bound(question) ? row_encode(arena, &question->bound) : BYTES("");
    for (size_t i = 0; i < question->named_count; i++) {
        struct bytes member = question->named[i].row.member;
        keys[key_count++] = cell_key(arena, partition,
                                     member_cell(partition, member_hash(member), partition->cells));
        *next++ = member;
    }
    for (size_t i = 0; i < question->counted_count; i++) {
        *next++ = row_encode(arena, &question->counted[i].row);
    }
    return redis_eval(partition->scores->store.redis, arena, &answer_lua,
                      (struct bytes_list){keys, key_count},
                      (struct bytes_list){arguments, argument_count});
}

static const struct error *take_window(struct arena *arena, const struct reply *reply,
                                       struct answer *answer) {
    const struct reply *rows = reply_at(reply, FIELD_ROWS);
    *answer = (struct answer){.total = reply_at(reply, FIELD_TOTAL)->integer,
                              .window = {reply_at(reply, FIELD_FIRST)->integer, rows->count},
                              .rows = arena_alloc(arena, rows->count * sizeof(struct row)),
                              .first_rank = reply_at(reply, FIELD_FIRST_RANK)->integer};
    for (size_t i = 0; i < rows->count; i++) {
        if (!row_decode(rows->items[i].text, &answer->rows[i])) {
            return error_new(arena, REASON_DAMAGED_DATA, "a live board's row is damaged");
        }
    }
    return NULL;
}

const struct error *scores_answer(struct scores *scores, struct arena *arena,
                                  const struct question *question, struct answer *answer) {
    struct partition *partition = &scores->partitions[0];
    const struct reply *reply = NULL;
    const struct error *error = redis_await_room(scores->store.redis, question->named_count);
    error = error ? error : redis_wait(ask(partition, arena, question), &reply);
    while (!error && reply->type == REPLY_INTEGER) {
        partition->cells = (uint32_t)reply->integer;
        error = redis_wait(ask(partition, arena, question), &reply);
    }
    if (error) {
        return error;
    }
    scores->seem_closed = reply_at(reply, FIELD_CLOSED)->integer == 1;
    size_t field = FIELD_NAMED;
    for (size_t i = 0; !error && i < question->named_count; i++) {
        error =
            score_decode(arena, scores->store, reply_at(reply, field++)->text, &question->named[i]);
        question->named[i].rank = reply_at(reply, field++)->integer;
    }
    for (size_t i = 0; i < question->counted_count; i++) {
        question->counted[i].position = reply_at(reply, field++)->integer;
    }
    return error ? error : take_window(arena, reply, answer);
}
