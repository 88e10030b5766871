#include "ranking/store/score_layout.h"

#include "base/limits.h"

#include "answer.lua.h"

enum {
    QUESTION_SIZE = HEADER_SIZE + 11,
    FIXED_ARGUMENTS = 2,
    /* Each is a key and an argument. The first script also has the bounds to count. */
    NAMED_PER_SCRIPT = (REDIS_MOST_ARGUMENTS - LIMIT_COUNTED_SCORES) / 2 - 2 * MOST_FIXED_KEYS,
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

static struct redis_run prepare(const struct partition *partition, struct arena *arena,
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
    return (struct redis_run){{keys, key_count}, {arguments, argument_count}};
}

/* The first part is the whole question, but for the members that the later ones name. */
static struct question part_of(const struct question *question, size_t index) {
    struct question part = index == 0 ? *question : (struct question){};
    size_t first = index * NAMED_PER_SCRIPT;
    part.named = index == 0 ? question->named : question->named + first;
    part.named_count = MIN(question->named_count - first, NAMED_PER_SCRIPT);
    return part;
}

/* Gives a reply for each part. */
static const struct error *ask(const struct partition *partition, struct arena *arena,
                               const struct question *question, size_t parts,
                               const struct reply **replies) {
    struct redis *redis = partition->scores->store.redis;
    struct redis_run *runs = arena_alloc(arena, parts * sizeof *runs);
    for (size_t i = 0; i < parts; i++) {
        struct question part = part_of(question, i);
        runs[i] = prepare(partition, arena, &part);
    }
    const struct error *error =
        redis_wait(parts == 1 ? redis_eval(redis, arena, &answer_lua, runs->keys, runs->arguments)
                              : redis_eval_together(redis, arena, &answer_lua, runs, parts),
                   replies);
    *replies = parts == 1 ? *replies : reply_at(*replies, 0);
    return error;
}

static const struct error *take_part(struct store store, struct arena *arena,
                                     const struct reply *reply, struct question part) {
    const struct error *error = nullptr;
    size_t field = FIELD_NAMED;
    for (size_t i = 0; !error && i < part.named_count; i++) {
        error = score_decode(arena, store, reply_at(reply, field++)->text, &part.named[i]);
        part.named[i].rank = reply_at(reply, field++)->integer;
    }
    for (size_t i = 0; i < part.counted_count; i++) {
        part.counted[i].position = reply_at(reply, field++)->integer;
    }
    return error;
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
    return nullptr;
}

const struct error *scores_answer(struct scores *scores, struct arena *arena,
                                  const struct question *question, struct answer *answer) {
    struct partition *partition = &scores->partitions[0];
    size_t parts = 1 + (MAX(question->named_count, 1) - 1) / NAMED_PER_SCRIPT;
    const struct reply *reply = nullptr;
    const struct error *error = redis_await_room(scores->store.redis, question->named_count);
    error = error ? error : ask(partition, arena, question, parts, &reply);
    while (!error && reply->type == REPLY_INTEGER) {
        partition->cells = (uint32_t)reply->integer;
        error = ask(partition, arena, question, parts, &reply);
    }
    if (error) {
        return error;
    }
    scores->seem_closed = reply_at(reply, FIELD_CLOSED)->integer == 1;
    for (size_t i = 0; !error && i < parts; i++) {
        error = take_part(scores->store, arena, &reply[i], part_of(question, i));
    }
    return error ? error : take_window(arena, reply, answer);
}
