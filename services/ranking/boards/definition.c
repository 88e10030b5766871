#include "ranking/boards/definition.h"

#include "base/check.h"
#include "base/limits.h"
#include "rank/period.h"
#include "rpc/message.h"

#include <stddef.h>

constexpr int64_t SHORTEST_INTERVAL_MS = 100;
constexpr int64_t LONGEST_INTERVAL_MS = 366 * DAY_MS;

/* A copy without the fields that this release does not know, so that none is stored. */
static void *copy_of(struct arena *arena, const ProtobufCMessage *message) {
    size_t size = message->descriptor->sizeof_message;
    ProtobufCMessage *copy = arena_copy(arena, message, size);
    copy->n_unknown_fields = 0;
    return copy;
}

static const struct error *check_enums(struct arena *arena, const char *path,
                                       const ProtobufCMessage *message) {
    const ProtobufCMessageDescriptor *type = message->descriptor;
    const struct error *error = nullptr;
    for (const ProtobufCFieldDescriptor *field = type->fields;
         !error && field < type->fields + type->n_fields; field++) {
        if (field->type == PROTOBUF_C_TYPE_ENUM) {
            error =
                message_check_enum(arena, arena_printf(arena, "%s.%s", path, field->name),
                                   field->descriptor, G_STRUCT_MEMBER(int, message, field->offset));
        }
    }
    return error;
}

static void fill_in_choices(Rankfeed__V1__Board *board) {
    if (!board->mode) {
        board->mode =
            board->rollup ? RANKFEED__V1__MODE__MODE_SNAPSHOT : RANKFEED__V1__MODE__MODE_LIVE;
    }
    board->order = board->order ? board->order : RANKFEED__V1__ORDER__ORDER_DESCENDING;
    board->subscore_order = board->subscore_order ? board->subscore_order : board->order;
    board->ties = board->ties ? board->ties : RANKFEED__V1__TIES__TIES_ORDINAL;
    board->period = board->period ? board->period : RANKFEED__V1__PERIOD__PERIOD_NONE;
    board->week_start =
        board->week_start ? board->week_start : RANKFEED__V1__WEEKDAY__WEEKDAY_MONDAY;
}

static const struct error *check_choices(struct arena *arena, const Rankfeed__V1__Board *board) {
    if (!board->operation && !board->rollup) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "board.operation is required: ADD, BEST or SET");
    }
    if (board->operation && board->rollup) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "board.operation must be unset on a rollup, which takes no writes");
    }
    if (board->mode == RANKFEED__V1__MODE__MODE_LIVE && board->rollup) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "board.mode cannot be MODE_LIVE on a rollup");
    }
    if (board->decimals < 0 || board->decimals > LIMIT_DECIMALS) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "board.decimals must be from 0 to %d",
                         LIMIT_DECIMALS);
    }
    if (board->period != RANKFEED__V1__PERIOD__PERIOD_NONE && !*board->time_zone) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "board.time_zone is required with a period: say UTC, or Asia/Seoul");
    }
    if (*board->time_zone && !zone_named(board->time_zone)) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "board.time_zone is no IANA name, such as UTC or Asia/Seoul");
    }
    return nullptr;
}

static const struct error *complete_interval(struct arena *arena, const char *field,
                                             Google__Protobuf__Duration **duration, int64_t ms,
                                             int64_t least_ms) {
    const struct error *error = message_read_duration(arena, field, *duration, &ms);
    if (!error && (ms < least_ms || ms > LONGEST_INTERVAL_MS)) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "%s must be from %d ms to 366 days", field,
                         (int)least_ms);
    }
    *duration = message_duration(arena, ms);
    return error;
}

static const struct error *complete_cadence(struct arena *arena, Rankfeed__V1__Board *board) {
    const struct error *error =
        complete_interval(arena, "board.refresh_interval", &board->refresh_interval, 10 * SECOND_MS,
                          SHORTEST_INTERVAL_MS);
    error = error ? error
                  : complete_interval(arena, "board.rush_interval", &board->rush_interval,
                                      SECOND_MS, SHORTEST_INTERVAL_MS);
    return error ? error
                 : complete_interval(arena, "board.rush_window", &board->rush_window, 5 * MINUTE_MS,
                                     0);
}

static const struct error *complete_bounds(struct arena *arena, Rankfeed__V1__Board *board) {
    int64_t start_ms = EARLIEST_MS;
    int64_t end_ms = NEVER_MS;
    const struct error *error =
        message_read_timestamp(arena, "board.start_time", board->start_time, &start_ms);
    error =
        error ? error : message_read_timestamp(arena, "board.end_time", board->end_time, &end_ms);
    if (!error && end_ms <= start_ms) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "board.end_time must be after board.start_time");
    }
    board->start_time = message_bound(arena, start_ms);
    board->end_time = message_bound(arena, end_ms);
    return error;
}

static const struct error *complete_afterlife(struct arena *arena, Rankfeed__V1__Board *board) {
    int64_t finalize_ms = 0;
    int64_t retention_ms = NEVER_MS;
    const struct error *error =
        message_read_duration(arena, "board.finalize_after", board->finalize_after, &finalize_ms);
    error = error
                ? error
                : message_read_duration(arena, "board.retention", board->retention, &retention_ms);
    if (!error && board->finalize_after && retention_ms <= finalize_ms) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "board.retention must be longer than board.finalize_after");
    }
    board->finalize_after = board->finalize_after ? message_duration(arena, finalize_ms) : nullptr;
    board->retention = board->retention ? message_duration(arena, retention_ms) : nullptr;
    return error;
}

static const struct error *check_weight(struct arena *arena, const char *path, int64_t weight) {
    return weight < -LIMIT_WEIGHT || weight > LIMIT_WEIGHT
               ? error_new(arena, REASON_INVALID_ARGUMENT, "%s.weight must be within ±%d", path,
                           LIMIT_WEIGHT)
               : nullptr;
}

static const struct error *complete_boost(struct arena *arena, const char *path,
                                          Rankfeed__V1__Boost *boost) {
    int64_t ms = 0;
    const char *field = arena_printf(arena, "%s.at", path);
    const struct error *error =
        boost->at ? message_read_timestamp(arena, field, boost->at, &ms)
                  : error_new(arena, REASON_INVALID_ARGUMENT, "%s is required", field);
    boost->at = message_timestamp(arena, ms);
    return error ? error : check_weight(arena, path, boost->weight);
}

static const struct error *complete_source(struct arena *arena, const char *path,
                                           Rankfeed__V1__RollupSource *source) {
    if (source->last_periods < 0 || source->last_periods > LIMIT_ROLLUP_PERIODS) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "%s.last_periods must be from 0 to %d",
                         path, LIMIT_ROLLUP_PERIODS);
    }
    source->weight = source->weight ? source->weight : 1;
    const struct error *error =
        check_id(arena, arena_printf(arena, "%s.board_id", path), source->board_id);
    error = error ? error : check_weight(arena, path, source->weight);
    Rankfeed__V1__Boost **given = source->boosts;
    source->boosts = ARENA_NEW(arena, Rankfeed__V1__Boost *, source->n_boosts);
    for (size_t i = 0; !error && i < source->n_boosts; i++) {
        source->boosts[i] = copy_of(arena, &given[i]->base);
        error = complete_boost(arena, arena_printf(arena, "%s.boosts[%zu]", path, i),
                               source->boosts[i]);
    }
    return error;
}

static const struct error *complete_rollup(struct arena *arena, Rankfeed__V1__Rollup *rollup) {
    if (rollup->n_sources == 0 || rollup->n_sources > LIMIT_ROLLUP_SOURCES) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "board.rollup.sources must have from 1 to %d", LIMIT_ROLLUP_SOURCES);
    }
    if (rollup->divisor < 0) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "board.rollup.divisor is negative");
    }
    rollup->divisor = rollup->divisor ? rollup->divisor : 1;
    rollup->aggregate =
        rollup->aggregate ? rollup->aggregate : RANKFEED__V1__AGGREGATE__AGGREGATE_SUM;
    const struct error *error = check_enums(arena, "board.rollup", &rollup->base);
    Rankfeed__V1__RollupSource **given = rollup->sources;
    rollup->sources = ARENA_NEW(arena, Rankfeed__V1__RollupSource *, rollup->n_sources);
    size_t boosts = 0;
    for (size_t i = 0; !error && i < rollup->n_sources; i++) {
        rollup->sources[i] = copy_of(arena, &given[i]->base);
        boosts += given[i]->n_boosts;
        error = check_count(arena, "board.rollup.sources.boosts", boosts, LIMIT_ROLLUP_BOOSTS);
        error = error ? error
                      : complete_source(arena, arena_printf(arena, "board.rollup.sources[%zu]", i),
                                        rollup->sources[i]);
    }
    return error;
}

const struct error *definition_complete(struct arena *arena, const Rankfeed__V1__Board *given,
                                        Rankfeed__V1__Board **definition) {
    if (!given) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "board is required");
    }
    Rankfeed__V1__Board *board = *definition = copy_of(arena, &given->base);
    board->rollup = given->rollup ? copy_of(arena, &given->rollup->base) : nullptr;
    fill_in_choices(board);
    const struct error *error = check_id(arena, "board.id", board->id);
    error = error ? error : check_enums(arena, "board", &board->base);
    error = error ? error : check_choices(arena, board);
    error = error ? error : complete_cadence(arena, board);
    error = error ? error : complete_bounds(arena, board);
    error = error ? error : complete_afterlife(arena, board);
    return error || !board->rollup ? error : complete_rollup(arena, board->rollup);
}

/* Updating. */

static const struct {
    const char *path;
    size_t offset; /* Of a pointer. */
} updatable[] = {
    {"refresh_interval", offsetof(Rankfeed__V1__Board, refresh_interval)},
    {"rush_window", offsetof(Rankfeed__V1__Board, rush_window)},
    {"rush_interval", offsetof(Rankfeed__V1__Board, rush_interval)},
    {"finalize_after", offsetof(Rankfeed__V1__Board, finalize_after)},
    {"retention", offsetof(Rankfeed__V1__Board, retention)},
    {"end_time", offsetof(Rankfeed__V1__Board, end_time)},
    {"rollup", offsetof(Rankfeed__V1__Board, rollup)},
};

static const struct error *take_field(struct arena *arena, Rankfeed__V1__Board *board,
                                      const Rankfeed__V1__Board *given, const char *path) {
    if (strcmp(path, "rollup.sources") == 0 && board->rollup && given->rollup) {
        board->rollup = copy_of(arena, &board->rollup->base);
        board->rollup->sources = given->rollup->sources;
        board->rollup->n_sources = given->rollup->n_sources;
        return nullptr;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(updatable); i++) {
        if (strcmp(path, updatable[i].path) == 0) {
            size_t offset = updatable[i].offset;
            memcpy((char *)board + offset, (const char *)given + offset, sizeof(void *));
            return nullptr;
        }
    }
    return error_new(arena, REASON_INVALID_ARGUMENT,
                     "update_mask names \"%s\", which cannot be updated",
                     check_id_fault(bytes_of(path)) ? "" : path);
}

static bool differ_only_in_weights(const Rankfeed__V1__Rollup *a, const Rankfeed__V1__Rollup *b) {
    if (!a || !b) {
        return a == b;
    }
    bool same =
        a->aggregate == b->aggregate && a->divisor == b->divisor && a->n_sources == b->n_sources;
    for (size_t i = 0; same && i < a->n_sources; i++) {
        same = strcmp(a->sources[i]->board_id, b->sources[i]->board_id) == 0 &&
               a->sources[i]->last_periods == b->sources[i]->last_periods;
    }
    return same;
}

const struct error *definition_update(struct arena *arena, const Rankfeed__V1__Board *current,
                                      const Rankfeed__V1__Board *given,
                                      const Google__Protobuf__FieldMask *mask,
                                      Rankfeed__V1__Board **definition) {
    if (!mask || mask->n_paths == 0) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "update_mask is required");
    }
    Rankfeed__V1__Board board = *current;
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < mask->n_paths; i++) {
        error = take_field(arena, &board, given, mask->paths[i]);
    }
    error = error ? error : definition_complete(arena, &board, definition);
    if (!error && !differ_only_in_weights(current->rollup, (*definition)->rollup)) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "in board.rollup, only weights and boosts can be updated");
    }
    return error;
}
