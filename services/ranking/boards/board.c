#include "ranking/boards/board.h"

#include "rpc/message.h"

static int64_t time_or(struct arena *arena, const Google__Protobuf__Timestamp *time, int64_t ms) {
    message_read_timestamp(arena, "", time, &ms);
    return ms;
}

static int64_t duration_or(struct arena *arena, const Google__Protobuf__Duration *duration,
                           int64_t ms) {
    message_read_duration(arena, "", duration, &ms);
    return ms;
}

static void fill(struct board *board, struct redis *redis, struct arena *arena) {
    const Rankfeed__V1__Board *definition = board->definition;
    board->id = definition->id;
    board->store = (struct store){
        .redis = redis,
        .incarnation = board->record->incarnation,
        .directions = {definition->order == RANKFEED__V1__ORDER__ORDER_ASCENDING,
                       definition->subscore_order == RANKFEED__V1__ORDER__ORDER_ASCENDING},
        .ties = (enum ties)definition->ties,
        .live = definition->mode == RANKFEED__V1__MODE__MODE_LIVE,
        .partition_bits = MIN(board->record->partition_bits, MOST_PARTITION_BITS),
    };
    board->calendar =
        (struct calendar){(enum period_kind)definition->period, zone_named(definition->time_zone),
                          (int)definition->week_start};
    board->cadence = (Cadence){
        .create_time_ms = board->record->create_time_ms,
        .interval_ms = duration_or(arena, definition->refresh_interval, 0),
        .rush_window_ms = duration_or(arena, definition->rush_window, 0),
        .rush_interval_ms = duration_or(arena, definition->rush_interval, 0),
        .start_time_ms = time_or(arena, definition->start_time, EARLIEST_MS),
        .end_time_ms = time_or(arena, definition->end_time, NEVER_MS),
    };
    board->finalize_after_ms = duration_or(arena, definition->finalize_after, NEVER_MS);
    board->retention_ms = duration_or(arena, definition->retention, NEVER_MS);
}

const struct error *board_read(struct redis *redis, struct arena *arena, struct bytes stored,
                               struct board **result) {
    struct board *board = *result = ARENA_NEW(arena, struct board, 1);
    board->stored = bytes_copy(arena, stored);
    board->record = message_unpack(arena, &rankfeed__store__v1__board_record__descriptor, stored);
    board->definition = board->record ? board->record->board : nullptr;
    if (board->definition) {
        fill(board, redis, arena);
    }
    if (!board->definition || board->cadence.interval_ms <= 0 ||
        board->cadence.rush_interval_ms <= 0) {
        return error_new(arena, REASON_DAMAGED_DATA, "a board's definition is damaged");
    }
    if (board_is_periodic(board) && !board->calendar.zone) {
        return error_new(arena, REASON_INTERNAL, "this server's tzdata lacks the time zone \"%s\"",
                         board->definition->time_zone);
    }
    return nullptr;
}

static struct period within_event(const struct board *board, struct period period) {
    struct period cut = {period.label, MAX(period.start_ms, board->cadence.start_time_ms),
                         MIN(period.end_ms, board->cadence.end_time_ms)};
    return cut.start_ms < cut.end_ms ? cut : period;
}

struct period board_period_at(struct board *board, int64_t ms) {
    if (!period_holds(board->recent, ms)) {
        board->recent = period_at(&board->calendar, ms);
    }
    return within_event(board, board->recent);
}

struct period board_period_labelled(const struct board *board, int64_t label) {
    return within_event(board, period_labelled(&board->calendar, label));
}

struct period board_period_near(struct board *board, int64_t ms) {
    return board_period_at(board,
                           CLAMP(ms, board->cadence.start_time_ms, board->cadence.end_time_ms - 1));
}

const struct error *board_period_asked(struct board *board, struct arena *arena,
                                       const Google__Protobuf__Timestamp *at,
                                       struct period *period) {
    int64_t ms = 0;
    const struct error *error = message_read_timestamp(arena, "at", at, &ms);
    *period = at ? board_period_at(board, ms) : board_period_near(board, clock_wall_ms());
    return error;
}

Cadence board_cadence(const struct board *board, struct period period) {
    Cadence cadence = board->cadence;
    cadence.start_time_ms = period.start_ms;
    cadence.end_time_ms = period.end_ms;
    return cadence;
}

int64_t board_kept_from_ms(const struct board *board) {
    int64_t kept_from_ms = EARLIEST_MS;
    if (board->retention_ms != NEVER_MS) {
        int64_t end_ms = board->cadence.end_time_ms;
        int64_t ms = MAX(clock_wall_ms() - board->retention_ms, FIRST_TIMESTAMP_MS);
        kept_from_ms = ms < end_ms ? period_at(&board->calendar, ms).start_ms
                                   : period_at(&board->calendar, end_ms - 1).end_ms;
    }
    return MAX(kept_from_ms, board->record->kept_from_ms);
}
