#include "base/check.h"
#include "loop/fiber.h"
#include "scheduler/timetable.h"
#include "service/service.h"

#include "rankfeed/v1/snapshot.pb-c.h"

#include <glib.h>

static const struct error *build_snapshot(struct rpc_call *call) {
    const Rankfeed__V1__BuildSnapshotRequest *request = call->request;
    Rankfeed__V1__BuildSnapshotResponse *response = call->response;

    const struct error *error = check_id(call->arena, "board_id", request->board_id);
    error = error ? error
                  : timetable_refresh(call->context, call->arena, request->board_id,
                                      request->full ? REFRESH_FULL : REFRESH_NOW, &response->view);
    /* The timer's clock is coarser than the lease's, hence the margin. */
    return error ? error : fiber_sleep(MANIFEST_LEASE_MS + 10);
}

static const struct rpc_method snapshot_methods[] = {
    {.name = "BuildSnapshot", .handler = build_snapshot},
    {0},
};

struct settings {
    const char *ranking;
};

static const struct error *start(const struct service *service, void *context) {
    const struct settings *settings = context;
    struct timetable *timetable = timetable_start(
        service->arena, service->redis, source_connect(service->arena, settings->ranking));
    rpc_server_add(service->server,
                   (struct rpc_service){.descriptor = &rankfeed__v1__snapshot_service__descriptor,
                                        .methods = snapshot_methods,
                                        .context = timetable});
    return NULL;
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    struct settings settings;
    const struct flag flags[] = {
        {"ranking", "ADDRESS", RANKING_ADDRESS, "The ranking service", .text = &settings.ranking},
        {0},
    };
    const struct service_definition definition = {
        .summary = "Builds the snapshots of Rankfeed's leaderboards.",
        .usual_address = SCHEDULER_ADDRESS,
        .flags = flags,
        .start = start,
        .context = &settings,
    };
    return service_main(argv, &definition);
}
