#include "ranking/methods.h"

#include "ranking/boards.h"

const struct error *describe_source(struct rpc_call *call) {
    const Rankfeed__Internal__V1__DescribeSourceRequest *request = call->request;
    Rankfeed__Internal__V1__DescribeSourceResponse *response = call->response;

    struct board *board = NULL;
    struct scores_summary summary;
    const struct error *error = boards_get(call->context, call->arena, request->board_id, &board);
    error = error ? error : scores_summarize(board->scores, call->arena, &summary);
    if (error) {
        return error;
    }
    response->incarnation = board->record.incarnation;
    response->create_time_ms = board->record.create_time_ms;
    response->refresh_interval_ms = board->record.refresh_interval_ms;
    response->partitions = SCORE_PARTITIONS;
    response->members = summary.members;
    response->digest = summary.digest;
    return NULL;
}

static void free_byte_array(void *array) {
    g_byte_array_unref(array);
}

const struct error *scan_source(struct rpc_call *call) {
    const Rankfeed__Internal__V1__ScanSourceRequest *request = call->request;
    Rankfeed__Internal__V1__ScanSourceResponse *response = call->response;
    if (request->partition < 0 || request->partition >= SCORE_PARTITIONS) {
        return error_new(call->arena, REASON_INVALID_ARGUMENT, "partition does not exist");
    }

    struct board *board = NULL;
    const struct error *error = boards_get(call->context, call->arena, request->board_id, &board);
    if (!error && board->record.incarnation != request->incarnation) {
        error = error_new(call->arena, REASON_BOARD_NOT_FOUND, "board_id now names another board");
    }
    struct row *rows = NULL;
    size_t count = 0;
    response->cursor = request->cursor;
    error = error ? error
                  : scores_scan(board->scores, call->arena, (size_t)request->partition,
                                &response->cursor, &rows, &count);
    if (error) {
        return error;
    }
    GByteArray *packed = g_byte_array_new();
    arena_defer(call->arena, free_byte_array, packed);
    bucket_encode(packed, rows, count);
    response->rows = (ProtobufCBinaryData){packed->len, packed->data};
    return NULL;
}
