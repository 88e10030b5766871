#include "scheduler/methods.h"

#include "base/check.h"
#include "base/clock.h"
#include "base/limits.h"
#include "rpc/page_token.h"
#include "scheduler/fold.h"

enum {
    USUAL_PAGE_SIZE = 100,
    READS_AT_ONCE = 32,
    /* The timer's clock is coarser than the lease's. */
    LEASE_MARGIN_MS = 10,
};

const struct error *build_snapshot(struct rpc_call *call) {
    const Rankfeed__V1__BuildSnapshotRequest *request = call->request;
    Rankfeed__V1__BuildSnapshotResponse *response = call->response;
    struct workshop *workshop = call->context;
    struct arena *arena = call->arena;

    struct source source = {workshop->ranking, .board_id = request->board_id};
    const struct error *error = check_id(arena, "board_id", request->board_id);
    error = error ? error : source_describe(&source, arena);
    struct shelf shelf = {workshop->redis, source.incarnation};
    error = error ? error
                  : orders_await_refresh(shelf, arena, bytes_of(request->board_id), request->full,
                                         roster_poke, workshop->roster);
    struct published published;
    error = error ? error : manifest_read(shelf, arena, &published);
    if (error) {
        return error;
    }
    response->view =
        manifest_view(arena, &published.manifest, &source.cadence, published.manifest.rows);
    return fiber_sleep(MANIFEST_LEASE_MS + LEASE_MARGIN_MS);
}

static const struct error *describe_snapshot(struct redis *redis, struct arena *arena,
                                             const struct source *source,
                                             Rankfeed__V1__Snapshot *snapshot) {
    struct shelf shelf = {redis, source->incarnation};
    struct published published;
    struct orders orders;
    const struct error *error = manifest_read(shelf, arena, &published);
    error = error ? error : orders_read(shelf, arena, &orders);
    if (error) {
        return error;
    }
    const Manifest *manifest = &published.manifest;
    int64_t age_ms = clock_wall_ms() - manifest_as_of_ms(manifest, &source->cadence);
    snapshot->board_id = message_string(source->board_id);
    snapshot->view = manifest_view(arena, manifest, &source->cadence, manifest->rows);
    snapshot->age = message_duration(arena, MAX(age_ms, 0));
    snapshot->size_bytes = (int64_t)(base_size(&manifest->base) + manifest->deltas.size);
    snapshot->delta_count = manifest->deltas.count;
    snapshot->delta_bytes = (int64_t)manifest->deltas.size;
    snapshot->fold_percent = (int32_t)fold_percent(manifest);
    snapshot->build_duration = message_duration(arena, manifest->build_ms);
    snapshot->base_build_duration = message_duration(arena, manifest->base_build_ms);
    if (orders.last_error) {
        snapshot->last_error = message_string(orders.last_error->message);
        snapshot->last_error_time = message_timestamp(arena, orders.last_error_ms);
    }
    return NULL;
}

struct listing {
    struct rpc_call *call;
    struct source *sources;
    size_t next;
    const struct error *error;
};

static void describe_snapshots(void *context) {
    struct listing *listing = context;
    struct rpc_call *call = listing->call;
    const struct workshop *workshop = call->context;
    Rankfeed__V1__ListSnapshotsResponse *response = call->response;
    while (!listing->error && listing->next < response->n_snapshots) {
        size_t i = listing->next++;
        response->snapshots[i] = message_new(call->arena, &rankfeed__v1__snapshot__descriptor);
        const struct error *error = describe_snapshot(workshop->redis, call->arena,
                                                      &listing->sources[i], response->snapshots[i]);
        listing->error = listing->error ? listing->error : error;
    }
}

const struct error *list_snapshots(struct rpc_call *call) {
    const Rankfeed__V1__ListSnapshotsRequest *request = call->request;
    Rankfeed__V1__ListSnapshotsResponse *response = call->response;
    const struct workshop *workshop = call->context;
    struct arena *arena = call->arena;
    const struct bytes_list scope = BYTES_LIST(BYTES("snapshots"));

    size_t size = 0;
    PageToken token;
    const struct error *error =
        check_page_size(arena, request->page_size, USUAL_PAGE_SIZE, LIMIT_BOARDS_PAGE, &size);
    error = error ? error : page_token_read(arena, scope, request->page_token, &token);
    size_t count = size + 1;
    struct listing listing = {.call = call};
    error = error ? error
                  : source_list(workshop->ranking, arena,
                                bytes_copy(arena, page_token_key(&token)).data, &listing.sources,
                                &count);
    if (error) {
        return error;
    }
    response->n_snapshots = MIN(count, size);
    response->snapshots = ARENA_NEW(arena, Rankfeed__V1__Snapshot *, response->n_snapshots);
    group_run(MIN(count, READS_AT_ONCE), describe_snapshots, &listing);
    if (count > size) {
        token = page_token_at(bytes_of(listing.sources[size - 1].board_id));
        response->next_page_token = page_token_write(arena, scope, &token);
    }
    return listing.error;
}
