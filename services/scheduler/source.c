#include "scheduler/source.h"

#include "base/clock.h"
#include "base/limits.h"
#include "loop/group.h"
#include "snapshot/bucket.h"

#include "rankfeed/internal/v1/source.pb-c.h"
#include "rankfeed/v1/ranking.pb-c.h"

enum {
    TIMEOUT_MS = 15000,
    /* Enough to keep Redis, ranking and this process all at work. More would only make other
     * callers of that ranking replica queue behind the pages. */
    SCANS_AT_ONCE = 3,
};

struct rpc_client *source_connect(struct arena *arena, const char *ranking_address) {
    return rpc_client_new(arena, ranking_address,
                          (const ProtobufCServiceDescriptor *[]){
                              &rankfeed__v1__ranking_service__descriptor,
                              &rankfeed__internal__v1__source_service__descriptor, NULL});
}

const struct error *source_describe(struct source *source, struct arena *arena) {
    Rankfeed__Internal__V1__DescribeSourceRequest request =
        RANKFEED__INTERNAL__V1__DESCRIBE_SOURCE_REQUEST__INIT;
    request.board_id = message_string(source->board_id);
    const Rankfeed__Internal__V1__DescribeSourceResponse *response = NULL;
    source->as_of_ms = clock_wall_ms();
    const struct error *error =
        rpc_invoke(source->ranking, arena, &request.base, TIMEOUT_MS, &response);
    if (error) {
        return error;
    }
    source->incarnation = response->incarnation;
    source->cadence = (struct cadence){response->create_time_ms, response->refresh_interval_ms};
    source->partitions = (size_t)response->partitions;
    source->members = (size_t)response->members;
    source->digest = response->digest;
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
    const struct error *error =
        rpc_invoke(scan->source->ranking, arena, &request->base, TIMEOUT_MS, &response);
    if (error) {
        return error;
    }
    struct bucket page;
    if (!bucket_open(bytes_of_field(response->rows), &page)) {
        return error_new(arena, REASON_INTERNAL, "the ranking service sent unreadable rows");
    }
    struct row *rows = arena_alloc(arena, bucket_count(&page) * sizeof *rows);
    bucket_read(&page, arena, 0, rows, bucket_count(&page));
    sorter_add(scan->sorter, rows, bucket_count(&page));
    request->cursor = response->cursor;
    return NULL;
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

const struct error *source_list_boards(struct rpc_client *ranking, struct arena *arena,
                                       void (*visit)(void *context, const char *board_id),
                                       void *context) {
    Rankfeed__V1__ListBoardsRequest request = RANKFEED__V1__LIST_BOARDS_REQUEST__INIT;
    request.page_size = LIMIT_BOARDS_PAGE;
    do {
        const Rankfeed__V1__ListBoardsResponse *response = NULL;
        const struct error *error =
            rpc_invoke(ranking, arena, &request.base, TIMEOUT_MS, &response);
        if (error) {
            return error;
        }
        for (size_t i = 0; i < response->n_boards; i++) {
            visit(context, response->boards[i]->id);
        }
        request.page_token = response->next_page_token;
    } while (*request.page_token);
    return NULL;
}
