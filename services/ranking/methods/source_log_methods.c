/* The parts of SourceService that clear erased ids from a log. */
#include "ranking/methods/methods.h"

#include "ranking/boards/registry.h"
#include "ranking/methods/sources.h"

static const struct error *open_living(struct rpc_call *call, ProtobufCBinaryData subject,
                                       struct edition *edition) {
    const struct error *error =
        source_open(call, subject, TRUST_LEASE, &(struct subject){}, edition);
    return error || edition->board
               ? error
               : error_new(call->arena, REASON_BUILD_SUPERSEDED, "the board has been deleted");
}

const struct error *find_log_end(struct rpc_call *call) {
    const Rankfeed__Internal__V1__FindLogEndRequest *request = call->request;
    Rankfeed__Internal__V1__FindLogEndResponse *response = call->response;
    struct arena *arena = call->arena;
    struct edition edition;
    struct score_changes end = {};
    struct fed_periods fed = {};
    const struct error *error = open_living(call, request->subject, &edition);
    error = error ? error : scores_changes(edition.scores, arena, (struct changes_query){}, &end);
    error = error ? error : plan_fed_periods(&edition, arena, &fed);
    response->cursor = message_bytes(end.cursor);
    response->rollups = ARENA_NEW(arena, ProtobufCBinaryData, fed.count);
    for (size_t i = 0; !error && i < fed.count; i++) {
        struct subject subject = fed_subject(&fed.at[i]);
        bool enrolled = false;
        error = registry_await(
            registry_enroll(edition.boards->redis, arena, subject, ENROLL_QUIETLY), &enrolled);
        response->rollups[response->n_rollups] = message_bytes(subject_encode(arena, subject));
        response->n_rollups += enrolled;
    }
    return error;
}

const struct error *clear_log(struct rpc_call *call) {
    const Rankfeed__Internal__V1__ClearLogRequest *request = call->request;
    struct edition edition;
    const struct changes_query query = {bytes_of_field(request->cursor), .trim = TRIM_EXACTLY};
    const struct error *error = open_living(call, request->subject, &edition);
    return error ? error
                 : scores_changes(edition.scores, call->arena, query, &(struct score_changes){});
}
