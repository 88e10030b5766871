#include "ranking/methods/methods.h"

#include "base/check.h"
#include "base/limits.h"
#include "ranking/boards/catalog.h"
#include "ranking/boards/registry.h"
#include "ranking/upkeep/amend.h"
#include "rpc/page_token.h"
#include "snapshot/manifest.h"

enum {
    USUAL_PAGE_SIZE = 100,
    /* A page of large rollups is cut short, well within what a client takes by default. */
    MOST_PAGE_BYTES = 2 * 1024 * 1024,
};

static const struct error *await_replicas(struct arena *arena) {
    return error_after_writing(arena, fiber_sleep(LEASE_WAIT_MS));
}

const struct error *create_board(struct rpc_call *call) {
    const Rankfeed__V1__CreateBoardRequest *request = call->request;
    Rankfeed__V1__CreateBoardResponse *response = call->response;

    struct board *board = nullptr;
    const struct error *error = amend_create(call->context, call->arena, request->board, &board);
    if (error) {
        return error;
    }
    response->board = board->record->board;
    /* Its sources' writers must learn of a rollup. */
    return board->definition->rollup ? await_replicas(call->arena) : nullptr;
}

const struct error *get_board(struct rpc_call *call) {
    const Rankfeed__V1__GetBoardRequest *request = call->request;
    Rankfeed__V1__GetBoardResponse *response = call->response;

    struct board *board = nullptr;
    const struct error *error = boards_get(call->context, call->arena, request->board_id, &board);
    response->board = board ? board->record->board : nullptr;
    return error;
}

const struct error *update_board(struct rpc_call *call) {
    const Rankfeed__V1__UpdateBoardRequest *request = call->request;
    Rankfeed__V1__UpdateBoardResponse *response = call->response;

    struct board *board = nullptr;
    const struct error *error =
        amend_update(call->context, call->arena, request->board, request->update_mask, &board);
    if (error) {
        return error;
    }
    response->board = board->record->board;
    return await_replicas(call->arena);
}

const struct error *delete_board(struct rpc_call *call) {
    const Rankfeed__V1__DeleteBoardRequest *request = call->request;
    const struct error *error = amend_delete(call->context, call->arena, request->board_id);
    return error ? error : await_replicas(call->arena);
}

const struct error *list_boards(struct rpc_call *call) {
    const Rankfeed__V1__ListBoardsRequest *request = call->request;
    Rankfeed__V1__ListBoardsResponse *response = call->response;
    struct boards *boards = call->context;
    struct arena *arena = call->arena;
    const struct bytes_list scope = BYTES_LIST(BYTES("boards"));

    size_t size = 0;
    PageToken token;
    struct bytes_list stored = {};
    const struct error *error =
        check_page_size(arena, request->page_size, USUAL_PAGE_SIZE, LIMIT_BOARDS_PAGE, &size);
    error = error ? error : page_token_read(arena, scope, request->page_token, &token);
    error = error ? error
                  : catalog_list(boards->redis, arena, page_token_key(&token), size + 1, &stored);
    response->boards = ARENA_NEW(arena, Rankfeed__V1__Board *, stored.count);
    struct board *board = nullptr;
    for (size_t bytes = 0;
         !error && response->n_boards < MIN(stored.count, size) && bytes < MOST_PAGE_BYTES;) {
        bytes += stored.items[response->n_boards].size;
        error = board_read(boards->redis, arena, stored.items[response->n_boards], &board);
        response->boards[response->n_boards++] = error ? nullptr : board->record->board;
    }
    if (!error && board && response->n_boards < stored.count) {
        token = page_token_at(bytes_of(board->id));
        response->next_page_token = page_token_write(arena, scope, &token);
    }
    return error;
}

static Rankfeed__V1__BoardPeriod *period_message(struct arena *arena, struct period period,
                                                 bool final) {
    Rankfeed__V1__BoardPeriod *message =
        message_new(arena, &rankfeed__v1__board_period__descriptor);
    message->start_time = message_bound(arena, period.start_ms);
    message->end_time = message_bound(arena, period.end_ms);
    message->state = final ? RANKFEED__V1__PERIOD_STATE__PERIOD_STATE_FINAL
                     : clock_wall_ms() < period.end_ms
                         ? RANKFEED__V1__PERIOD_STATE__PERIOD_STATE_OPEN
                         : RANKFEED__V1__PERIOD_STATE__PERIOD_STATE_ENDED;
    return message;
}

const struct error *list_periods(struct rpc_call *call) {
    const Rankfeed__V1__ListPeriodsRequest *request = call->request;
    Rankfeed__V1__ListPeriodsResponse *response = call->response;
    struct boards *boards = call->context;
    struct arena *arena = call->arena;
    const struct bytes_list scope = BYTES_LIST(BYTES("periods"), bytes_of(request->board_id));

    size_t size = 0;
    PageToken token;
    struct board *board = nullptr;
    struct labels labels = {&(int64_t){}, 1};
    bool *final = nullptr;
    const struct error *error =
        check_page_size(arena, request->page_size, USUAL_PAGE_SIZE, LIMIT_BOARDS_PAGE, &size);
    error = error ? error : boards_get(boards, arena, request->board_id, &board);
    error = error ? error : page_token_read(arena, scope, request->page_token, &token);
    if (!error && board_is_periodic(board)) {
        error = registry_list(boards->redis, arena, board->store.incarnation,
                              *request->page_token ? token.period : INT64_MIN, INT64_MAX, size + 1,
                              &labels);
    }
    error = error ? error
                  : registry_finals(boards->redis, arena, board->store.incarnation, labels, &final);
    if (error) {
        return error;
    }
    response->periods = ARENA_NEW(arena, Rankfeed__V1__BoardPeriod *, labels.count);
    for (size_t i = 0; i < MIN(labels.count, size); i++) {
        struct period period = board_period_labelled(board, labels.at[i]);
        if (final[i] || clock_wall_ms() < board_expiry_ms(board, period)) {
            response->periods[response->n_periods++] = period_message(arena, period, final[i]);
        }
    }
    if (labels.count > size) {
        response->next_page_token =
            page_token_write(arena, scope, &(PageToken){.period = labels.at[size]});
    }
    return nullptr;
}
