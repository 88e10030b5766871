/* An edition is one period of one board: a ranking of its own, with its scores and its snapshot. */
#pragma once

#include "ranking/boards/boards.h"
#include "ranking/boards/follower.h"

struct edition {
    struct boards *boards;
    struct board *board;
    struct period period;
    struct scores *scores; /* A rollup's have no rows, but are logged to and closed. */
    struct edition_state *state;
};

/* What a replica keeps of an edition between calls. */
struct edition_state {
    size_t references;
    struct boards *boards;
    struct subject subject;
    struct scores *scores;
    struct follower *follower; /* Null until it is needed. */

    /* See editions/herald.h. */
    int64_t announced_revision;
    int64_t written_ms;
    int64_t renew_ms;
    bool renewing;
};

/* It stays good as long as `arena`, which `board` must too. */
struct edition edition_open(struct boards *boards, struct arena *arena, struct board *board,
                            struct period period);

/* For a request's `board_id` and `at`. */
const struct error *edition_asked(struct boards *boards, struct arena *arena, const char *board_id,
                                  const Google__Protobuf__Timestamp *at, struct edition *edition);

void edition_release_state(void *state);

struct follower *edition_follower(const struct edition *edition);

static inline struct shelf edition_shelf(const struct edition *edition) {
    return (struct shelf){edition->boards->redis, edition->state->subject};
}

/* Runs `step` for each of the board's periods that is in `labels`, several at once. */
struct labels;
typedef const struct error *edition_step(void *context, struct arena *arena,
                                         const struct edition *edition);
const struct error *edition_for_each(struct boards *boards, struct arena *arena,
                                     struct board *board, const struct labels *labels,
                                     edition_step *step, void *context);
