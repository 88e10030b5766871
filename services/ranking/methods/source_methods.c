#include "ranking/methods/methods.h"

#include "ranking/boards/catalog.h"
#include "ranking/boards/registry.h"
#include "ranking/editions/rows.h"
#include "ranking/methods/sources.h"
#include "snapshot/bucket.h"

static const struct error *superseded(struct arena *arena) {
    return error_new(arena, REASON_BUILD_SUPERSEDED, "the board has changed since the work began");
}

/* The scheduler may know of an update that this replica's lease does not. */
static const struct error *open_as_described(struct rpc_call *call, ProtobufCBinaryData field,
                                             uint64_t recipe, struct edition *edition) {
    for (enum trust trust = TRUST_LEASE; trust <= TRUST_NOTHING; trust++) {
        struct plan plan = {};
        const struct error *error = source_open(call, field, trust, &(struct subject){}, edition);
        error = error || !edition->board ? error : source_plan(edition, call->arena, &plan);
        if (error || (edition->board && plan_recipe(&plan, call->arena) == recipe)) {
            return error;
        }
    }
    return superseded(call->arena);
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
    if (request->bits > MOST_SLICE_BITS || request->slice >> request->bits) {
        return error_new(call->arena, REASON_INVALID_ARGUMENT, "slice does not exist");
    }
    struct edition edition;
    struct row *rows = nullptr;
    size_t count = 0;
    const struct error *error =
        open_as_described(call, request->subject, request->recipe, &edition);
    error = error ? error
                  : edition_scan(&edition, call->arena,
                                 (struct slice){request->bits, request->slice}, &rows, &count);
    if (!error) {
        response->rows = pack_rows(call->arena, rows, count);
    }
    return error;
}

const struct error *read_changes(struct rpc_call *call) {
    const Rankfeed__Internal__V1__ReadChangesRequest *request = call->request;
    Rankfeed__Internal__V1__ReadChangesResponse *response = call->response;

    struct edition edition;
    struct score_changes changes = {};
    const struct error *error =
        open_as_described(call, request->subject, request->recipe, &edition);
    error = error ? error
                  : edition_changes(&edition, call->arena, bytes_of_field(request->cursor),
                                    request->trim, &changes);
    if (error) {
        return error;
    }
    response->rows = pack_rows(call->arena, changes.rows, changes.count);
    response->cursor = message_bytes(changes.cursor);
    response->more = changes.more;
    response->lost = changes.lost;
    response->members = changes.members;
    return nullptr;
}

/* Even an empty period must be closed, or a late write to it would miss the rollup's final.
 * But not one that is still running, as the rollup may have been extended since it was described.
 */
static const struct error *list_sources_of(const struct edition *edition, struct arena *arena,
                                           GArray *subjects) {
    struct plan plan;
    int64_t open_until_ms = 0;
    const struct error *error = source_plan(edition, arena, &plan);
    error = error ? error : source_open_until(&plan, arena, &open_until_ms);
    if (!error && open_until_ms > 0) {
        return superseded(arena);
    }
    for (const struct share *share = plan.shares; !error && share < plan.shares + plan.count;
         share++) {
        struct labels labels;
        error = source_unfinal_periods(share, arena, EARLIEST_MS, &labels);
        for (size_t i = 0; !error && i < labels.count; i++) {
            struct subject subject = board_subject(share->source, labels.at[i]);
            ProtobufCBinaryData encoded = message_bytes(subject_encode(arena, subject));
            bool enrolled = false;
            error = registry_await(
                registry_enroll(edition->boards->redis, arena, subject, ENROLL_QUIETLY), &enrolled);
            g_array_append_vals(subjects, &encoded, enrolled);
        }
    }
    return error;
}

const struct error *close_source(struct rpc_call *call) {
    const Rankfeed__Internal__V1__CloseSourceRequest *request = call->request;
    Rankfeed__Internal__V1__CloseSourceResponse *response = call->response;
    struct arena *arena = call->arena;

    struct subject subject;
    struct edition edition = {};
    bool enrolled = false;
    const struct error *error =
        source_open(call, request->subject, TRUST_NOTHING, &subject, &edition);
    if (!error && edition.board) {
        error = registry_await(
            registry_enroll(edition.boards->redis, arena, subject, ENROLL_QUIETLY), &enrolled);
    }
    if (!enrolled) {
        return error ? error
                     : error_new(arena, REASON_PERIOD_NOT_KEPT, "the period has been deleted");
    }
    GArray *sources = arena_array(arena, sizeof(ProtobufCBinaryData));
    error = scores_close(edition.scores, arena, board_has_rollups(edition.board));
    error = error ? error : list_sources_of(&edition, arena, sources);
    response->sources = (void *)sources->data;
    response->n_sources = sources->len;
    return error;
}

const struct error *reopen_source(struct rpc_call *call) {
    const Rankfeed__Internal__V1__ReopenSourceRequest *request = call->request;
    struct arena *arena = call->arena;

    struct edition edition = {};
    struct plan plan = {};
    int64_t open_until_ms = 0;
    const struct error *error =
        source_open(call, request->subject, TRUST_NOTHING, &(struct subject){}, &edition);
    error = error || !edition.board ? error : source_plan(&edition, arena, &plan);
    error = error ? error : source_open_until(&plan, arena, &open_until_ms);
    if (error || open_until_ms == 0) {
        return error ? error : superseded(arena);
    }
    return scores_reopen(edition.scores, arena);
}

/* Deleting needs a reason that is on record: a board that is merely unknown keeps its data. */
static const struct error *check_doomed(struct rpc_call *call, struct subject subject,
                                        const struct edition *edition, protobuf_c_boolean *held) {
    const struct boards *boards = call->context;
    if (!edition->board) {
        bool deleted = false;
        const struct error *error =
            catalog_is_deleted(boards->redis, call->arena, subject.incarnation, &deleted);
        return error || deleted ? error : superseded(call->arena);
    }
    struct fed_periods fed = {};
    const struct error *error = plan_fed_periods(edition, call->arena, &fed);
    for (size_t i = 0; !error && i < fed.count; i++) {
        bool enrolled = false;
        error = registry_await(
            registry_enroll(boards->redis, call->arena, fed_subject(&fed.at[i]), ENROLL_QUIETLY),
            &enrolled);
        *held |= enrolled;
    }
    return error;
}

const struct error *purge_source(struct rpc_call *call) {
    const Rankfeed__Internal__V1__PurgeSourceRequest *request = call->request;
    Rankfeed__Internal__V1__PurgeSourceResponse *response = call->response;
    const struct boards *boards = call->context;

    struct subject subject;
    struct edition edition = {};
    const struct error *error =
        source_open(call, request->subject, TRUST_LEASE, &subject, &edition);
    error =
        error || request->cursor ? error : check_doomed(call, subject, &edition, &response->held);
    if (error || response->held) {
        return error;
    }
    /* A live board's one partition is the first of these. */
    struct scores *scores =
        scores_new((struct store){boards->redis, .incarnation = subject.incarnation,
                                  .partition_bits = MOST_PARTITION_BITS},
                   subject.period, nullptr);
    arena_defer(call->arena, scores_release, scores);
    response->cursor = request->cursor;
    return scores_purge(edition.board ? edition.scores : scores, call->arena, &response->cursor);
}

const struct error *forget_source(struct rpc_call *call) {
    const Rankfeed__Internal__V1__ForgetSourceRequest *request = call->request;
    const struct boards *boards = call->context;

    struct subject subject;
    const struct error *error = source_read_subject(call->arena, request->subject, &subject);
    return error ? error : registry_forget(boards->redis, call->arena, subject);
}
