/* A board's definition at one revision, in the form that the service works with. */
#pragma once

#include "rank/period.h"
#include "ranking/store/scores.h"
#include "snapshot/subject.h"

#include "rankfeed/store/v1/catalog.pb-c.h"
#include "rankfeed/store/v1/records.pb.h"

typedef Rankfeed__Store__V1__BoardRecord BoardRecord;

struct board {
    const char *id;
    struct bytes stored;
    const BoardRecord *record;
    const Rankfeed__V1__Board *definition;

    struct store store;
    struct calendar calendar;
    Cadence cadence;           /* With the bounds of the whole event. */
    int64_t finalize_after_ms; /* Both may be NEVER_MS. */
    int64_t retention_ms;

    struct period recent; /* The last that board_period_at gave. */
};

/* It lives in the arena, with a copy of `stored`. */
const struct error *board_read(struct redis *redis, struct arena *arena, struct bytes stored,
                               struct board **board);

/* These cut a period to the event's bounds, unless it lies wholly outside them. */
struct period board_period_at(struct board *board, int64_t ms);
struct period board_period_labelled(const struct board *board, int64_t label);

/* The period of the event that is nearest to this instant. */
struct period board_period_near(struct board *board, int64_t ms);

/* For a request's `at`, which may be null. */
const struct error *board_period_asked(struct board *board, struct arena *arena,
                                       const Google__Protobuf__Timestamp *at,
                                       struct period *period);

Cadence board_cadence(const struct board *board, struct period period);

static inline bool board_is_periodic(const struct board *board) {
    return board->calendar.kind != PERIOD_NONE;
}

static inline bool board_has_rollups(const struct board *board) {
    return board->record->n_rollup_ids > 0;
}

/* The start of the first period that has not expired by now. */
int64_t board_kept_from_ms(const struct board *board);

static inline bool board_has_dropped(const struct board *board, struct period period) {
    return period.start_ms < board->record->kept_from_ms;
}

/* A final has its own. */
static inline int64_t board_expiry_ms(const struct board *board, struct period period) {
    return board_has_dropped(board, period) ? 0 : time_plus(period.end_ms, board->retention_ms);
}

static inline struct subject board_subject(const struct board *board, int64_t period) {
    return (struct subject){board->store.incarnation, period, board->id};
}
