#include "ranking/methods/methods.h"

#include "base/limits.h"
#include "base/record.h"
#include "ranking/boards/catalog.h"
#include "ranking/boards/registry.h"
#include "ranking/methods/sources.h"
#include "ranking/upkeep/tend.h"

typedef Rankfeed__Internal__V1__Source Source;

static Source *source_named(struct arena *arena, struct subject subject) {
    Source *source = message_new(arena, &rankfeed__internal__v1__source__descriptor);
    source->subject = message_bytes(subject_encode(arena, subject));
    return source;
}

static Source *source_of(struct arena *arena, const struct board *board, struct period period) {
    Source *source = source_named(arena, board_subject(board, period.label));
    Cadence cadence = board_cadence(board, period);
    source->cadence = message_bytes(record_encode(arena, Cadence_fields, &cadence));
    source->live = board->store.live;
    source->periodic = board_is_periodic(board);
    source->score_ascending = board->store.directions.score_ascending;
    source->subscore_ascending = board->store.directions.subscore_ascending;
    source->ties = (int32_t)board->store.ties;
    source->finalize_ms = board_has_dropped(board, period)
                              ? NEVER_MS
                              : time_plus(period.end_ms, board->finalize_after_ms);
    source->expire_ms = board_expiry_ms(board, period);
    return source;
}

static const struct error *describe(const struct edition *edition, struct arena *arena,
                                    Source **result) {
    Source *source = *result = source_of(arena, edition->board, edition->period);
    struct plan plan;
    const struct error *error = source_plan(edition, arena, &plan);
    source->recipe = plan_recipe(&plan, arena);
    return error ? error : source_open_until(&plan, arena, &source->sources_end_ms);
}

const struct error *find_source(struct rpc_call *call) {
    const Rankfeed__Internal__V1__FindSourceRequest *request = call->request;
    Rankfeed__Internal__V1__FindSourceResponse *response = call->response;

    struct edition edition;
    const struct error *error =
        edition_asked(call->context, call->arena, request->board_id, request->at, &edition);
    bool enrolled = true;
    if (!error) {
        bool enrolls = request->enroll && !edition.board->store.live;
        error = registry_await(registry_enroll(edition.boards->redis, call->arena,
                                               edition.state->subject,
                                               enrolls ? ENROLL_QUIETLY : ENROLL_NOT),
                               &enrolled);
    }
    if (!error && !enrolled) {
        return error_new(call->arena, REASON_PERIOD_NOT_KEPT,
                         "at is in a period that has been deleted");
    }
    return error ? error : describe(&edition, call->arena, &response->source);
}

const struct error *describe_source(struct rpc_call *call) {
    const Rankfeed__Internal__V1__DescribeSourceRequest *request = call->request;
    Rankfeed__Internal__V1__DescribeSourceResponse *response = call->response;
    const struct boards *boards = call->context;

    struct subject subject;
    struct edition edition = {};
    const struct error *error =
        source_open(call, request->subject, TRUST_NOTHING, &subject, &edition);
    if (error || edition.board) {
        return error ? error : describe(&edition, call->arena, &response->source);
    }
    bool deleted = false;
    error = catalog_is_deleted(boards->redis, call->arena, subject.incarnation, &deleted);
    response->source = source_named(call->arena, subject);
    response->source->fate = deleted ? RANKFEED__INTERNAL__V1__FATE__FATE_DELETED
                                     : RANKFEED__INTERNAL__V1__FATE__FATE_UNKNOWN;
    return error;
}

/* Adds those of the board's periods that come after `after`, while there is room. */
static const struct error *list_periods_of(struct rpc_call *call, const struct board *board,
                                           int64_t after, size_t most) {
    Rankfeed__Internal__V1__ListSourcesResponse *response = call->response;
    struct labels labels = {&(int64_t){}, after < 0 && response->n_sources < most};
    const struct error *error = nullptr;
    if (board_is_periodic(board)) {
        error = registry_list(board->store.redis, call->arena, board->store.incarnation, after + 1,
                              INT64_MAX, most - response->n_sources, &labels);
    }
    for (size_t i = 0; i < labels.count; i++) {
        response->sources[response->n_sources++] =
            source_of(call->arena, board, board_period_labelled(board, labels.at[i]));
    }
    return error;
}

const struct error *list_sources(struct rpc_call *call) {
    const Rankfeed__Internal__V1__ListSourcesRequest *request = call->request;
    Rankfeed__Internal__V1__ListSourcesResponse *response = call->response;
    struct boards *boards = call->context;
    struct arena *arena = call->arena;

    size_t most = (size_t)CLAMP(request->count, 1, LIMIT_BOARDS_PAGE);
    response->sources = ARENA_NEW(arena, Source *, most);
    struct subject after = {.board_id = ""};
    struct board *board = nullptr;
    const struct error *error = nullptr;
    if (request->after.len > 0) {
        error = source_read_subject(arena, request->after, &after);
        error = error ? error : boards_find_subject(boards, arena, after, TRUST_LEASE, &board);
        error = board ? list_periods_of(call, board, after.period, most) : error;
    }
    struct bytes_list stored = {};
    error =
        error ? error : catalog_list(boards->redis, arena, bytes_of(after.board_id), most, &stored);
    for (size_t i = 0; !error && i < stored.count && response->n_sources < most; i++) {
        error = board_read(boards->redis, arena, stored.items[i], &board);
        if (!error) {
            response->sources[response->n_sources++] =
                source_named(arena, board_subject(board, WHOLE_BOARD));
            error = list_periods_of(call, board, WHOLE_BOARD, most);
        }
    }
    return error;
}

const struct error *tend_source_board(struct rpc_call *call) {
    const Rankfeed__Internal__V1__TendBoardRequest *request = call->request;
    Rankfeed__Internal__V1__TendBoardResponse *response = call->response;

    struct subject subject;
    const struct error *error = source_read_subject(call->arena, request->subject, &subject);
    return error ? error : tend_board(call->context, call->arena, subject, &response->next_ms);
}
