#include "ranking/methods.h"

#include "base/limits.h"
#include "base/record.h"
#include "ranking/boards.h"
#include "ranking/catalog.h"

static Rankfeed__Internal__V1__Source *source_of(struct arena *arena, const char *board_id,
                                                 const BoardRecord *record) {
    Rankfeed__Internal__V1__Source *source =
        message_new(arena, &rankfeed__internal__v1__source__descriptor);
    source->board_id = message_string(board_id);
    source->incarnation = record->incarnation;
    source->cadence = message_bytes(record_encode(arena, Cadence_fields, &record->cadence));
    source->partitions = SCORE_PARTITIONS;
    return source;
}

const struct error *describe_source(struct rpc_call *call) {
    const Rankfeed__Internal__V1__DescribeSourceRequest *request = call->request;
    Rankfeed__Internal__V1__DescribeSourceResponse *response = call->response;

    struct board *board = NULL;
    const struct error *error = boards_get(call->context, call->arena, request->board_id, &board);
    if (!error) {
        response->source = source_of(call->arena, request->board_id, &board->record);
    }
    return error;
}

const struct error *list_sources(struct rpc_call *call) {
    const Rankfeed__Internal__V1__ListSourcesRequest *request = call->request;
    Rankfeed__Internal__V1__ListSourcesResponse *response = call->response;
    struct boards *boards = call->context;

    size_t count = (size_t)CLAMP(request->count, 1, LIMIT_BOARDS_PAGE + 1);
    struct catalog_entry *entries = arena_alloc(call->arena, count * sizeof *entries);
    const struct error *error =
        catalog_list(boards->redis, call->arena, bytes_of(request->after), entries, &count);
    response->sources = ARENA_NEW(call->arena, Rankfeed__Internal__V1__Source *, count);
    for (size_t i = 0; !error && i < count; i++) {
        response->sources[response->n_sources++] =
            source_of(call->arena, entries[i].id.data, &entries[i].record);
    }
    return error;
}

static const struct error *get_incarnation(struct rpc_call *call, const char *board_id,
                                           uint64_t incarnation, struct board **board) {
    const struct error *error = boards_get(call->context, call->arena, board_id, board);
    if (!error && (*board)->record.incarnation != incarnation) {
        return error_new(call->arena, REASON_BOARD_NOT_FOUND, "board_id now names another board");
    }
    return error;
}

static void free_byte_array(void *array) {
    g_byte_array_unref(array);
}

static ProtobufCBinaryData pack_rows(struct arena *arena, const struct row *rows, size_t count) {
    GByteArray *packed = g_byte_array_new();
    arena_defer(arena, free_byte_array, packed);
    bucket_encode(packed, rows, count);
    return (ProtobufCBinaryData){packed->len, packed->data};
}

const struct error *scan_source(struct rpc_call *call) {
    const Rankfeed__Internal__V1__ScanSourceRequest *request = call->request;
    Rankfeed__Internal__V1__ScanSourceResponse *response = call->response;
    if (request->partition < 0 || request->partition >= SCORE_PARTITIONS) {
        return error_new(call->arena, REASON_INVALID_ARGUMENT, "partition does not exist");
    }

    struct board *board = NULL;
    const struct error *error =
        get_incarnation(call, request->board_id, request->incarnation, &board);
    struct row *rows = NULL;
    size_t count = 0;
    response->cursor = request->cursor;
    error = error ? error
                  : scores_scan(board->scores, call->arena, (size_t)request->partition,
                                &response->cursor, &rows, &count);
    if (!error) {
        response->rows = pack_rows(call->arena, rows, count);
    }
    return error;
}

const struct error *read_changes(struct rpc_call *call) {
    const Rankfeed__Internal__V1__ReadChangesRequest *request = call->request;
    Rankfeed__Internal__V1__ReadChangesResponse *response = call->response;

    struct board *board = NULL;
    struct score_changes changes;
    const struct error *error =
        get_incarnation(call, request->board_id, request->incarnation, &board);
    error = error ? error
                  : scores_changes(board->scores, call->arena, bytes_of_field(request->cursor),
                                   request->trim, &changes);
    if (error) {
        return error;
    }
    response->rows = pack_rows(call->arena, changes.rows, changes.count);
    response->cursor = message_bytes(changes.cursor);
    response->more = changes.more;
    response->lost = changes.lost;
    response->members = changes.members;
    return NULL;
}
