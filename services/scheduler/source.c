#include "scheduler/source.h"

#include "base/record.h"
#include "loop/group.h"
#include "snapshot/bucket.h"

#include "rankfeed/internal/v1/source.pb-c.h"

enum {
    TIMEOUT_MS = 15000,
    /* Enough to keep Redis, ranking and this process all at work. More would only make other
     * callers of that ranking replica queue behind the pages. */
    SCANS_AT_ONCE = 2,
};

struct rpc_client *source_connect(struct arena *arena, const char *ranking_address) {
    return rpc_client_new(arena, ranking_address,
                          (const ProtobufCServiceDescriptor *[]){
                              &rankfeed__internal__v1__source_service__descriptor, NULL});
}

static const struct error *unreadable_answer(struct arena *arena) {
    return error_new(arena, REASON_INTERNAL, "the ranking service's answer is unreadable");
}

static const struct error *take_description(struct source *source, struct arena *arena,
                                            const Rankfeed__Internal__V1__Source *described) {
    if (!described ||
        !record_decode(bytes_of_field(described->cadence), Cadence_fields, &source->cadence)) {
        return unreadable_answer(arena);
    }
    source->incarnation = described->incarnation;
    source->partitions = (size_t)described->partitions;
    return NULL;
}

const struct error *source_describe(struct source *source, struct arena *arena) {
    Rankfeed__Internal__V1__DescribeSourceRequest request =
        RANKFEED__INTERNAL__V1__DESCRIBE_SOURCE_REQUEST__INIT;
    request.board_id = message_string(source->board_id);
    const Rankfeed__Internal__V1__DescribeSourceResponse *response = NULL;
    const struct error *error =
        rpc_invoke(source->ranking, arena, &request.base, TIMEOUT_MS, &response);
    return error ? error : take_description(source, arena, response->source);
}

const struct error *source_list(struct rpc_client *ranking, struct arena *arena, const char *after,
                                struct source **sources, size_t *count) {
    Rankfeed__Internal__V1__ListSourcesRequest request =
        RANKFEED__INTERNAL__V1__LIST_SOURCES_REQUEST__INIT;
    request.after = message_string(after);
    request.count = (int32_t)*count;
    const Rankfeed__Internal__V1__ListSourcesResponse *response = NULL;
    const struct error *error = rpc_invoke(ranking, arena, &request.base, TIMEOUT_MS, &response);
    *count = error ? 0 : response->n_sources;
    *sources = ARENA_NEW(arena, struct source, *count);
    for (size_t i = 0; !error && i < *count; i++) {
        (*sources)[i] = (struct source){ranking, .board_id = response->sources[i]->board_id};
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
    return NULL;
}

struct scan {
    const struct source *source;
    struct arena *arena;
    struct sorter *sorter;
    size_t next_partition;
    const struct error *error;
};

static const struct error *scan_page(struct scan *scan, struct arena *arena,
                                     Rankfeed__Internal__V1__ScanSourceRequest *request) {
    const Rankfeed__Internal__V1__ScanSourceResponse *response = NULL;
    struct row *rows = NULL;
    size_t count = 0;
    const struct error *error =
        rpc_invoke(scan->source->ranking, arena, &request->base, TIMEOUT_MS, &response);
    error = error ? error : unpack_rows(arena, response->rows, &rows, &count);
    if (!error) {
        sorter_add(scan->sorter, rows, count);
        request->cursor = response->cursor;
    }
    return error;
}

static void scan_partitions(void *context) {
    struct scan *scan = context;
    Rankfeed__Internal__V1__ScanSourceRequest request =
        RANKFEED__INTERNAL__V1__SCAN_SOURCE_REQUEST__INIT;
    request.board_id = message_string(scan->source->board_id);
    request.incarnation = scan->source->incarnation;
    while (!scan->error && (request.cursor || scan->next_partition < scan->source->partitions)) {
        if (request.cursor == 0) {
            request.partition = (int32_t)scan->next_partition++;
        }
        struct arena *arena = arena_new();
        const struct error *error = scan_page(scan, arena, &request);
        if (error) {
            scan->error = error_copy(scan->arena, error);
        }
        arena_free(arena);
    }
}

const struct error *source_scan(const struct source *source, struct arena *arena,
                                struct sorter *sorter) {
    struct scan scan = {.source = source, .arena = arena, .sorter = sorter};
    group_run(SCANS_AT_ONCE, scan_partitions, &scan);
    return scan.error;
}

const struct error *source_read_changes(const struct source *source, struct arena *arena,
                                        struct bytes cursor, bool trim, struct change_page *page) {
    Rankfeed__Internal__V1__ReadChangesRequest request =
        RANKFEED__INTERNAL__V1__READ_CHANGES_REQUEST__INIT;
    request.board_id = message_string(source->board_id);
    request.incarnation = source->incarnation;
    request.cursor = message_bytes(cursor);
    request.trim = trim;
    const Rankfeed__Internal__V1__ReadChangesResponse *response = NULL;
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
