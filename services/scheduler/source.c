#include "scheduler/source.h"

#include "base/record.h"
#include "loop/group.h"
#include "snapshot/bucket.h"

#include "rankfeed/internal/v1/source.pb-c.h"
#include "rankfeed/v1/ranking.pb-c.h"

enum {
    TIMEOUT_MS = 15000,
    /* Enough to keep Redis, ranking and this process all at work. More would only make other
     * callers of that ranking replica queue behind the pages. */
    SCANS_AT_ONCE = 2,
    MOST_ROWS_PER_SCAN = 8192,
};

struct rpc_client *source_connect(struct arena *arena, struct rpc_peer ranking) {
    return rpc_client_new(arena, ranking,
                          (const ProtobufCServiceDescriptor *[]){
                              &rankfeed__internal__v1__source_service__descriptor,
                              &rankfeed__v1__ranking_service__descriptor, nullptr});
}

static ProtobufCBinaryData name_of(const struct source *source, struct arena *arena) {
    return message_bytes(subject_encode(arena, source->subject));
}

static const struct error *unreadable_answer(struct arena *arena) {
    return error_new(arena, REASON_INTERNAL, "the ranking service's answer is unreadable");
}

static const struct error *take_description(struct source *source, struct arena *arena,
                                            const Rankfeed__Internal__V1__Source *described) {
    if (!described ||
        !record_decode(bytes_of_field(described->cadence), Cadence_fields, &source->cadence) ||
        (!source->subject.board_id &&
         !subject_decode(arena, bytes_of_field(described->subject), &source->subject))) {
        return unreadable_answer(arena);
    }
    source->fate = (enum fate)described->fate;
    source->live = described->live;
    source->periodic = described->periodic;
    source->directions =
        (struct directions){described->score_ascending, described->subscore_ascending};
    source->ties = (enum ties)described->ties;
    source->recipe = described->recipe;
    source->finalize_ms = described->finalize_ms;
    source->expire_ms = described->expire_ms;
    source->sources_end_ms = described->sources_end_ms;
    return nullptr;
}

const struct error *source_find(struct rpc_client *ranking, struct arena *arena,
                                const char *board_id, Google__Protobuf__Timestamp *at, bool enroll,
                                struct source *source) {
    Rankfeed__Internal__V1__FindSourceRequest request =
        RANKFEED__INTERNAL__V1__FIND_SOURCE_REQUEST__INIT;
    request.board_id = message_string(board_id);
    request.at = at;
    request.enroll = enroll;
    const Rankfeed__Internal__V1__FindSourceResponse *response = nullptr;
    const struct error *error = rpc_invoke(ranking, arena, &request.base, TIMEOUT_MS, &response);
    *source = (struct source){.ranking = ranking};
    return error ? error : take_description(source, arena, response->source);
}

const struct error *source_live_view(const struct source *source, struct arena *arena,
                                     Google__Protobuf__Timestamp *at, Rankfeed__V1__View **view) {
    Rankfeed__V1__CountEntriesRequest request = RANKFEED__V1__COUNT_ENTRIES_REQUEST__INIT;
    request.board_id = message_string(source->subject.board_id);
    request.at = at;
    const Rankfeed__V1__CountEntriesResponse *response = nullptr;
    const struct error *error =
        rpc_invoke(source->ranking, arena, &request.base, TIMEOUT_MS, &response);
    *view = error ? nullptr : response->view;
    return error;
}

const struct error *source_describe(struct source *source, struct arena *arena) {
    Rankfeed__Internal__V1__DescribeSourceRequest request =
        RANKFEED__INTERNAL__V1__DESCRIBE_SOURCE_REQUEST__INIT;
    request.subject = name_of(source, arena);
    const Rankfeed__Internal__V1__DescribeSourceResponse *response = nullptr;
    const struct error *error =
        rpc_invoke(source->ranking, arena, &request.base, TIMEOUT_MS, &response);
    return error ? error : take_description(source, arena, response->source);
}

const struct error *source_list(struct rpc_client *ranking, struct arena *arena, struct bytes after,
                                struct source **sources, size_t *count) {
    Rankfeed__Internal__V1__ListSourcesRequest request =
        RANKFEED__INTERNAL__V1__LIST_SOURCES_REQUEST__INIT;
    request.after = message_bytes(after);
    request.count = (int32_t)*count;
    const Rankfeed__Internal__V1__ListSourcesResponse *response = nullptr;
    const struct error *error = rpc_invoke(ranking, arena, &request.base, TIMEOUT_MS, &response);
    *count = error ? 0 : response->n_sources;
    *sources = ARENA_NEW(arena, struct source, *count);
    for (size_t i = 0; !error && i < *count; i++) {
        (*sources)[i].ranking = ranking;
        error = take_description(&(*sources)[i], arena, response->sources[i]);
    }
    return error;
}

static const struct error *unpack_rows(struct arena *arena, ProtobufCBinaryData packed,
                                       struct row **rows, size_t *count) {
    struct bucket bucket;
    if (!bucket_open(bytes_of_field(packed), &bucket)) {
        return unreadable_answer(arena);
    }
    *count = bucket_count(&bucket);
    *rows = arena_alloc(arena, *count * sizeof **rows);
    bucket_read(&bucket, arena, 0, *rows, *count);
    return nullptr;
}

struct scan {
    const struct source *source;
    struct sorter *sorter;
    uint32_t bits;
};

static const struct error *scan_slice(void *context, struct arena *arena, size_t slice) {
    const struct scan *scan = context;
    Rankfeed__Internal__V1__ScanSourceRequest request =
        RANKFEED__INTERNAL__V1__SCAN_SOURCE_REQUEST__INIT;
    request.subject = name_of(scan->source, arena);
    request.recipe = scan->source->recipe;
    request.bits = scan->bits;
    request.slice = (uint32_t)slice;
    const Rankfeed__Internal__V1__ScanSourceResponse *response = nullptr;
    struct row *rows = nullptr;
    size_t count = 0;
    const struct error *error =
        rpc_invoke(scan->source->ranking, arena, &request.base, TIMEOUT_MS, &response);
    error = error ? error : unpack_rows(arena, response->rows, &rows, &count);
    if (!error) {
        sorter_add(scan->sorter, rows, count);
    }
    return error;
}

const struct error *source_scan(const struct source *source, struct arena *arena, size_t members,
                                struct sorter *sorter) {
    struct scan scan = {source, sorter, 0};
    while (members >> scan.bits > MOST_ROWS_PER_SCAN) {
        scan.bits++;
    }
    return group_for_each(arena, (size_t)1 << scan.bits, SCANS_AT_ONCE, scan_slice, &scan);
}

const struct error *source_read_changes(const struct source *source, struct arena *arena,
                                        struct bytes cursor, bool trim, struct change_page *page) {
    Rankfeed__Internal__V1__ReadChangesRequest request =
        RANKFEED__INTERNAL__V1__READ_CHANGES_REQUEST__INIT;
    request.subject = name_of(source, arena);
    request.recipe = source->recipe;
    request.cursor = message_bytes(cursor);
    request.trim = trim;
    const Rankfeed__Internal__V1__ReadChangesResponse *response = nullptr;
    const struct error *error =
        rpc_invoke(source->ranking, arena, &request.base, TIMEOUT_MS, &response);
    if (error) {
        return error;
    }
    *page = (struct change_page){.cursor = bytes_of_field(response->cursor),
                                 .more = response->more,
                                 .lost = response->lost,
                                 .members = (size_t)response->members};
    return unpack_rows(arena, response->rows, &page->rows, &page->count);
}

static const struct error *take_subjects(struct arena *arena, const ProtobufCBinaryData *encoded,
                                         size_t count, struct subject **subjects) {
    *subjects = ARENA_NEW(arena, struct subject, count);
    for (size_t i = 0; i < count; i++) {
        if (!subject_decode(arena, bytes_of_field(encoded[i]), &(*subjects)[i])) {
            return unreadable_answer(arena);
        }
    }
    return nullptr;
}

const struct error *source_find_log_end(const struct source *source, struct arena *arena,
                                        struct log_end *end) {
    Rankfeed__Internal__V1__FindLogEndRequest request =
        RANKFEED__INTERNAL__V1__FIND_LOG_END_REQUEST__INIT;
    request.subject = name_of(source, arena);
    const Rankfeed__Internal__V1__FindLogEndResponse *response = nullptr;
    const struct error *error =
        rpc_invoke(source->ranking, arena, &request.base, TIMEOUT_MS, &response);
    if (error) {
        return error;
    }
    *end = (struct log_end){bytes_of_field(response->cursor), .rollup_count = response->n_rollups};
    return take_subjects(arena, response->rollups, response->n_rollups, &end->rollups);
}

const struct error *source_clear_log(const struct source *source, struct arena *arena,
                                     struct bytes cursor) {
    Rankfeed__Internal__V1__ClearLogRequest request =
        RANKFEED__INTERNAL__V1__CLEAR_LOG_REQUEST__INIT;
    request.subject = name_of(source, arena);
    request.cursor = message_bytes(cursor);
    return rpc_invoke(source->ranking, arena, &request.base, TIMEOUT_MS,
                      &(const ProtobufCMessage *){nullptr});
}

const struct error *source_close(const struct source *source, struct arena *arena,
                                 struct subject **subjects, size_t *count) {
    Rankfeed__Internal__V1__CloseSourceRequest request =
        RANKFEED__INTERNAL__V1__CLOSE_SOURCE_REQUEST__INIT;
    request.subject = name_of(source, arena);
    const Rankfeed__Internal__V1__CloseSourceResponse *response = nullptr;
    const struct error *error =
        rpc_invoke(source->ranking, arena, &request.base, TIMEOUT_MS, &response);
    *count = error ? 0 : response->n_sources;
    return error ? error : take_subjects(arena, response->sources, *count, subjects);
}

const struct error *source_reopen(const struct source *source, struct arena *arena) {
    Rankfeed__Internal__V1__ReopenSourceRequest request =
        RANKFEED__INTERNAL__V1__REOPEN_SOURCE_REQUEST__INIT;
    request.subject = name_of(source, arena);
    return rpc_invoke(source->ranking, arena, &request.base, TIMEOUT_MS, &(void *){nullptr});
}

const struct error *source_purge(const struct source *source, struct arena *arena, bool *held) {
    Rankfeed__Internal__V1__PurgeSourceRequest request =
        RANKFEED__INTERNAL__V1__PURGE_SOURCE_REQUEST__INIT;
    request.subject = name_of(source, arena);
    const struct error *error = nullptr;
    do {
        const Rankfeed__Internal__V1__PurgeSourceResponse *response = nullptr;
        error = rpc_invoke(source->ranking, arena, &request.base, TIMEOUT_MS, &response);
        request.cursor = error ? 0 : response->cursor;
        *held = !error && response->held;
    } while (request.cursor != 0);
    return error;
}

const struct error *source_forget(const struct source *source, struct arena *arena) {
    Rankfeed__Internal__V1__ForgetSourceRequest request =
        RANKFEED__INTERNAL__V1__FORGET_SOURCE_REQUEST__INIT;
    request.subject = name_of(source, arena);
    return rpc_invoke(source->ranking, arena, &request.base, TIMEOUT_MS,
                      &(const ProtobufCMessage *){nullptr});
}

const struct error *source_tend(const struct source *source, struct arena *arena,
                                int64_t *next_ms) {
    Rankfeed__Internal__V1__TendBoardRequest request =
        RANKFEED__INTERNAL__V1__TEND_BOARD_REQUEST__INIT;
    request.subject = name_of(source, arena);
    const Rankfeed__Internal__V1__TendBoardResponse *response = nullptr;
    const struct error *error =
        rpc_invoke(source->ranking, arena, &request.base, TIMEOUT_MS, &response);
    *next_ms = error ? 0 : response->next_ms;
    return error;
}
