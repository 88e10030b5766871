#include "scheduler/methods.h"

#include "base/check.h"
#include "base/clock.h"
#include "base/limits.h"
#include "rpc/page_token.h"
#include "scheduler/fold.h"
#include "snapshot/view.h"

enum {
    USUAL_PAGE_SIZE = 100,
    READS_AT_ONCE = 32,
};

const struct error *build_snapshot(struct rpc_call *call) {
    const Rankfeed__V1__BuildSnapshotRequest *request = call->request;
    Rankfeed__V1__BuildSnapshotResponse *response = call->response;
    struct workshop *workshop = call->context;
    struct arena *arena = call->arena;

    struct source source;
    Manifest manifest = {};
    const struct error *error = nullptr;
    do {
        error =
            source_find(workshop->ranking, arena, request->board_id, request->at, true, &source);
        struct shelf shelf = {workshop->redis, source.subject};
        struct published published = {};
        error = error ? error : manifest_read(shelf, arena, &published);
        manifest = published.manifest;
        if (!error && !source.live && !manifest_is_final(&manifest)) {
            error =
                clock_wall_ms() >= source.expire_ms
                    ? view_not_kept(arena)
                    : orders_await(shelf, arena, workshop->roster,
                                   request->full ? REQUEST_FULL_BUILD : REQUEST_REFRESH, &manifest);
        }
    } while (error && error->reason == REASON_BUILD_SUPERSEDED);
    if (!error && source.live && !manifest_is_final(&manifest)) {
        return source_live_view(&source, arena, request->at, &response->view);
    }
    response->view =
        error ? nullptr : view_of_manifest(arena, &manifest, &source.cadence, manifest.rows);
    return error ? error : fiber_sleep(LEASE_WAIT_MS);
}

static const struct error *describe_snapshot(struct redis *redis, struct arena *arena,
                                             const struct source *source,
                                             Rankfeed__V1__Snapshot *snapshot) {
    struct situation situation = {};
    const struct error *error =
        situation_read((struct shelf){redis, source->subject}, arena, &situation);
    if (error) {
        return error;
    }
    const Manifest *manifest = &situation.published.manifest;
    int64_t age_ms = clock_wall_ms() - manifest_as_of_ms(manifest, &source->cadence);
    snapshot->board_id = message_string(source->subject.board_id);
    snapshot->view = view_of_manifest(arena, manifest, &source->cadence, manifest->rows);
    snapshot->age = message_duration(arena, MAX(age_ms, 0));
    snapshot->size_bytes = (int64_t)(base_size(&manifest->base) + manifest->deltas.size);
    snapshot->delta_count = manifest->deltas.count;
    snapshot->delta_bytes = (int64_t)manifest->deltas.size;
    snapshot->fold_percent = (int32_t)fold_percent(manifest);
    snapshot->build_duration = message_duration(arena, manifest->build_ms);
    snapshot->base_build_duration = message_duration(arena, manifest->base_build_ms);
    if (situation.orders.last_error) {
        snapshot->last_error = message_string(situation.orders.last_error->message);
        snapshot->last_error_time = message_timestamp(arena, situation.orders.last_error_ms);
    }
    return nullptr;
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

/* Fills `sources`, which has room for `*count`, with the snapshot boards' periods after a subject.
 */
static const struct error *list_periods(struct rpc_client *ranking, struct arena *arena,
                                        struct bytes after, struct source *sources, size_t *count) {
    size_t most = *count;
    const struct error *error = nullptr;
    *count = 0;
    for (size_t listed = LIMIT_BOARDS_PAGE;
         !error && *count < most && listed == LIMIT_BOARDS_PAGE;) {
        struct source *page = nullptr;
        error = source_list(ranking, arena, after, &page, &listed);
        for (size_t i = 0; !error && i < listed && *count < most; i++) {
            sources[*count] = page[i];
            *count += page[i].subject.period != WHOLE_BOARD && !page[i].live;
        }
        after = error || listed == 0 ? after : subject_encode(arena, page[listed - 1].subject);
    }
    return error;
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
    struct listing listing = {call, .sources = ARENA_NEW(arena, struct source, count)};
    error = error ? error
                  : list_periods(workshop->ranking, arena, page_token_key(&token), listing.sources,
                                 &count);
    if (error) {
        return error;
    }
    response->n_snapshots = MIN(count, size);
    response->snapshots = ARENA_NEW(arena, Rankfeed__V1__Snapshot *, response->n_snapshots);
    group_run(MIN(count, READS_AT_ONCE), describe_snapshots, &listing);
    if (count > size) {
        token = page_token_at(subject_encode(arena, listing.sources[size - 1].subject));
        response->next_page_token = page_token_write(arena, scope, &token);
    }
    return listing.error;
}
