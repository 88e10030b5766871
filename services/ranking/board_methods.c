#include "ranking/methods.h"

#include "base/check.h"
#include "base/clock.h"
#include "base/limits.h"
#include "base/random.h"
#include "ranking/boards.h"
#include "ranking/catalog.h"
#include "rpc/page_token.h"

#define ASCENDING RANKFEED__V1__ORDER__ORDER_ASCENDING
#define DESCENDING RANKFEED__V1__ORDER__ORDER_DESCENDING

enum { USUAL_PAGE_SIZE = 100 };

static const Cadence usual_cadence = {
    .interval_ms = 10 * SECOND_MS, .rush_window_ms = 5 * MINUTE_MS, .rush_interval_ms = SECOND_MS};
static const int64_t shortest_interval_ms = 100;
static const int64_t longest_interval_ms = 366 * DAY_MS;

static const struct error *check_board(struct arena *arena, const Rankfeed__V1__Board *board) {
    if (!board) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "board is required");
    }
    const struct error *error = check_id(arena, "board.id", board->id);
    if (error) {
        return error;
    }
    if (board->mode != RANKFEED__V1__MODE__MODE_SNAPSHOT) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "board.mode must be MODE_SNAPSHOT");
    }
    if (board->operation == RANKFEED__V1__OPERATION__OPERATION_UNSPECIFIED) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "board.operation is required: ADD, BEST or SET");
    }
    if (board->decimals < 0 || board->decimals > LIMIT_DECIMALS) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "board.decimals must be from 0 to %d",
                         LIMIT_DECIMALS);
    }
    const ProtobufCEnumDescriptor *orders = &rankfeed__v1__order__descriptor;
    error = message_check_enum(arena, "board.operation", &rankfeed__v1__operation__descriptor,
                               (int)board->operation);
    error = error ? error : message_check_enum(arena, "board.order", orders, (int)board->order);
    return error ? error
                 : message_check_enum(arena, "board.subscore_order", orders,
                                      (int)board->subscore_order);
}

static const struct error *read_interval(struct arena *arena, const char *field,
                                         const Google__Protobuf__Duration *duration,
                                         int64_t least_ms, int64_t *ms) {
    const struct error *error = message_read_duration(arena, field, duration, ms);
    if (!error && (*ms < least_ms || *ms > longest_interval_ms)) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "%s must be from %d ms to 366 days", field,
                         (int)least_ms);
    }
    return error;
}

static const struct error *cadence_of(struct arena *arena, const Rankfeed__V1__Board *board,
                                      Cadence *cadence) {
    *cadence = usual_cadence;
    cadence->create_time_ms = clock_wall_ms();
    cadence->starts = board->start_time != NULL;
    cadence->ends = board->end_time != NULL;
    const struct error *error =
        read_interval(arena, "board.refresh_interval", board->refresh_interval,
                      shortest_interval_ms, &cadence->interval_ms);
    error = error ? error
                  : read_interval(arena, "board.rush_interval", board->rush_interval,
                                  shortest_interval_ms, &cadence->rush_interval_ms);
    error = error ? error
                  : read_interval(arena, "board.rush_window", board->rush_window, 0,
                                  &cadence->rush_window_ms);
    error = error ? error
                  : message_read_timestamp(arena, "board.start_time", board->start_time,
                                           &cadence->start_time_ms);
    error = error ? error
                  : message_read_timestamp(arena, "board.end_time", board->end_time,
                                           &cadence->end_time_ms);
    if (!error && cadence->starts && cadence->ends &&
        cadence->end_time_ms <= cadence->start_time_ms) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "board.end_time must be after board.start_time");
    }
    return error;
}

static const struct error *record_of(struct arena *arena, const Rankfeed__V1__Board *board,
                                     BoardRecord *record) {
    *record = (BoardRecord){
        .incarnation = random_id(),
        .operation = (int32_t)board->operation,
        .score_ascending = board->order == ASCENDING,
        .subscore_ascending =
            (board->subscore_order ? board->subscore_order : board->order) == ASCENDING,
        .decimals = board->decimals,
    };
    return cadence_of(arena, board, &record->cadence);
}

static Rankfeed__V1__Board *message_of(struct arena *arena, const char *id,
                                       const BoardRecord *record) {
    Rankfeed__V1__Board *board = message_new(arena, &rankfeed__v1__board__descriptor);
    board->id = message_string(id);
    board->mode = RANKFEED__V1__MODE__MODE_SNAPSHOT;
    board->operation = (Rankfeed__V1__Operation)record->operation;
    board->order = record->score_ascending ? ASCENDING : DESCENDING;
    board->subscore_order = record->subscore_ascending ? ASCENDING : DESCENDING;
    board->decimals = record->decimals;
    const Cadence *cadence = &record->cadence;
    board->refresh_interval = message_duration(arena, cadence->interval_ms);
    board->rush_window = message_duration(arena, cadence->rush_window_ms);
    board->rush_interval = message_duration(arena, cadence->rush_interval_ms);
    board->start_time = cadence->starts ? message_timestamp(arena, cadence->start_time_ms) : NULL;
    board->end_time = cadence->ends ? message_timestamp(arena, cadence->end_time_ms) : NULL;
    return board;
}

const struct error *create_board(struct rpc_call *call) {
    const Rankfeed__V1__CreateBoardRequest *request = call->request;
    Rankfeed__V1__CreateBoardResponse *response = call->response;
    struct boards *boards = call->context;
    struct arena *arena = call->arena;

    BoardRecord record;
    const struct error *error = check_board(arena, request->board);
    error = error ? error : record_of(arena, request->board, &record);
    if (error) {
        return error;
    }
    const char *id = request->board->id;
    struct bytes asked = message_pack(arena, &message_of(arena, id, &record)->base);
    error = catalog_create(boards->redis, arena, bytes_of(id), &record);
    if (error) {
        return error;
    }
    response->board = message_of(arena, id, &record);
    if (!bytes_equal(asked, message_pack(arena, &response->board->base))) {
        return error_new(arena, REASON_BOARD_EXISTS,
                         "board.id \"%s\" is taken by a board with another definition", id);
    }
    return NULL;
}

const struct error *get_board(struct rpc_call *call) {
    const Rankfeed__V1__GetBoardRequest *request = call->request;
    Rankfeed__V1__GetBoardResponse *response = call->response;

    struct board *board = NULL;
    const struct error *error = boards_get(call->context, call->arena, request->board_id, &board);
    if (!error) {
        response->board = message_of(call->arena, request->board_id, &board->record);
    }
    return error;
}

const struct error *list_boards(struct rpc_call *call) {
    const Rankfeed__V1__ListBoardsRequest *request = call->request;
    Rankfeed__V1__ListBoardsResponse *response = call->response;
    struct boards *boards = call->context;
    struct arena *arena = call->arena;
    const struct bytes_list scope = BYTES_LIST(BYTES("boards"));

    size_t size = 0;
    PageToken token;
    const struct error *error =
        check_page_size(arena, request->page_size, USUAL_PAGE_SIZE, LIMIT_BOARDS_PAGE, &size);
    error = error ? error : page_token_read(arena, scope, request->page_token, &token);
    size_t count = size + 1;
    struct catalog_entry *entries = arena_alloc(arena, count * sizeof *entries);
    error =
        error ? error : catalog_list(boards->redis, arena, page_token_key(&token), entries, &count);
    if (error) {
        return error;
    }
    response->n_boards = MIN(count, size);
    response->boards = ARENA_NEW(arena, Rankfeed__V1__Board *, response->n_boards);
    for (size_t i = 0; i < response->n_boards; i++) {
        response->boards[i] = message_of(arena, entries[i].id.data, &entries[i].record);
    }
    if (count > size) {
        token = page_token_at(entries[size - 1].id);
        response->next_page_token = page_token_write(arena, scope, &token);
    }
    return NULL;
}
