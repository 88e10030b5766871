#include "ranking/boards/edition.h"

#include "ranking/boards/registry.h"

enum { EDITIONS_AT_ONCE = 8 };

void edition_release_state(void *context) {
    struct edition_state *state = context;
    if (--state->references == 0) {
        scores_release(state->scores);
        g_clear_pointer(&state->follower, follower_release);
        g_free((char *)state->subject.board_id);
        g_free(state);
    }
}

struct edition edition_open(struct boards *boards, struct arena *arena, struct board *board,
                            struct period period) {
    const uint64_t numbers[] = {board->store.incarnation, (uint64_t)period.label};
    struct bytes key = {(const char *)numbers, sizeof numbers};
    struct edition_state *state = lru_get(boards->editions, key);
    if (!state) {
        state = g_new(struct edition_state, 1);
        *state = (struct edition_state){
            .references = 1,
            .boards = boards,
            .subject = {board->store.incarnation, period.label, g_strdup(board->id)},
            .scores = scores_new(board->store, period.label, &boards->background)};
        lru_put(boards->editions, key, state);
    }
    state->references++;
    arena_defer(arena, edition_release_state, state);
    return (struct edition){boards, board, period, state->scores, state};
}

const struct error *edition_asked(struct boards *boards, struct arena *arena, const char *board_id,
                                  const Google__Protobuf__Timestamp *at, struct edition *edition) {
    struct board *board = nullptr;
    struct period period;
    const struct error *error = boards_get(boards, arena, board_id, &board);
    error = error ? error : board_period_asked(board, arena, at, &period);
    if (!error) {
        *edition = edition_open(boards, arena, board, period);
    }
    return error;
}

struct follower *edition_follower(const struct edition *edition) {
    struct edition_state *state = edition->state;
    if (!state->follower) {
        state->follower =
            follower_new(state->boards->cache, &state->boards->background, state->subject);
    }
    return state->follower;
}

struct tour {
    struct boards *boards;
    struct board *board;
    const struct labels *labels;
    edition_step *step;
    void *context;
};

static const struct error *take_step(void *context, struct arena *arena, size_t index) {
    const struct tour *tour = context;
    struct period period = board_period_labelled(tour->board, tour->labels->at[index]);
    struct edition edition = edition_open(tour->boards, arena, tour->board, period);
    return tour->step(tour->context, arena, &edition);
}

const struct error *edition_for_each(struct boards *boards, struct arena *arena,
                                     struct board *board, const struct labels *labels,
                                     edition_step *step, void *context) {
    struct tour tour = {boards, board, labels, step, context};
    return group_for_each(arena, labels->count, EDITIONS_AT_ONCE, take_step, &tour);
}
