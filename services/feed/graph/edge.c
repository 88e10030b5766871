#include "feed/graph/edge.h"

enum {
    SEAT_SIZE = 5,
    STORED_SIZE = AUTHOR_SIZE + SEAT_SIZE + 1,
    TARGET_AT = 2,
    IDS_AT = TARGET_AT + AUTHOR_SIZE + SEAT_SIZE,
    EDGES_PER_COMMAND = 100,
};

struct bytes edge_key(struct arena *arena, enum relation relation, struct bytes user_id) {
    static const char *const kinds[RELATIONS] = {"following:", "muted:", "blocked:"};
    return user_key(arena, bytes_of(kinds[relation]), user_id);
}

static void read_place(struct edge *edge, const char *in) {
    edge->target = bytes_get_number(in, AUTHOR_SIZE);
    edge->seat = bytes_get_number(in + AUTHOR_SIZE, SEAT_SIZE);
}

bool edge_read(struct edge *edge, struct bytes stored) {
    static const char nothing[STORED_SIZE];
    const char *in = stored.size == STORED_SIZE ? stored.data : nothing;
    read_place(edge, in);
    return in[STORED_SIZE - 1] == 1;
}

struct bytes edge_encode(struct arena *arena, const struct edge *edge) {
    char head[IDS_AT] = {edge->ending ? '-' : '+', (char)edge->relation};
    bytes_put_number(head + TARGET_AT, edge->target, AUTHOR_SIZE);
    bytes_put_number(head + TARGET_AT + AUTHOR_SIZE, edge->seat, SEAT_SIZE);
    return bytes_join(arena,
                      BYTES_LIST({head, sizeof head}, edge->user_id, BYTES("\0"), edge->target_id));
}

bool edge_decode(struct bytes encoded, struct edge *edge) {
    if (encoded.size <= IDS_AT || (encoded.data[0] != '+' && encoded.data[0] != '-') ||
        (uint8_t)encoded.data[1] >= RELATIONS) {
        return false;
    }
    struct bytes ids = bytes_after(encoded, IDS_AT);
    size_t user_size = strnlen(ids.data, ids.size - 1);
    *edge = (struct edge){(enum relation)encoded.data[1],
                          {ids.data, user_size},
                          bytes_after(ids, user_size + 1),
                          .ending = encoded.data[0] == '-'};
    read_place(edge, encoded.data + TARGET_AT);
    return true;
}

/* The edges of one command. */
struct errand {
    struct bytes keys[EDGE_MOST_KEYS];
    size_t key_count;
    size_t first;
    size_t count;
    struct redis_command *command;
};

static bool can_join(const struct errand *errand, const struct errand *next) {
    bool same = errand->count < EDGES_PER_COMMAND;
    for (size_t i = 0; same && i < next->key_count; i++) {
        same = bytes_equal(errand->keys[i], next->keys[i]);
    }
    return same;
}

void edges_run(struct redis *redis, struct arena *arena, const struct edge_script *script,
               struct edge *edges, size_t count) {
    struct edge **open = arena_alloc(arena, count * sizeof(struct edge *));
    struct bytes *arguments = arena_alloc(arena, count * sizeof *arguments);
    struct errand *errands = arena_alloc(arena, count * sizeof *errands);
    struct errand *end = errands;
    for (size_t i = 0, taken = 0; i < count; i++) {
        if (edge_is_open(&edges[i])) {
            *end = (struct errand){.first = taken};
            end->key_count = script->keys(arena, &edges[i], end->keys);
            end += end == errands || !can_join(end - 1, end);
            end[-1].count++;
            arguments[taken] =
                (script->argument ? script->argument : edge_encode)(arena, &edges[i]);
            open[taken++] = &edges[i];
        }
    }
    for (struct errand *errand = errands; errand < end; errand++) {
        struct bytes own[EDGES_PER_COMMAND + 1];
        memcpy(own, arguments + errand->first, errand->count * sizeof *own);
        own[errand->count] = script->last;
        errand->command = redis_eval(
            redis, arena, script->script, (struct bytes_list){errand->keys, errand->key_count},
            (struct bytes_list){own, errand->count + (script->last.size > 0)});
    }
    for (struct errand *errand = errands; errand < end; errand++) {
        const struct reply *results = nullptr;
        const struct error *error = redis_wait(errand->command, &results);
        for (size_t i = 0; i < errand->count; i++) {
            open[errand->first + i]->error = error;
            open[errand->first + i]->reply = reply_at(results, i);
        }
    }
}

const struct error *edges_first_error(const struct edge *edges, size_t count) {
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < count; i++) {
        error = edges[i].error;
    }
    return error;
}
