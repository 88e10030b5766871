#include "scheduler/methods.h"
#include "scheduler/patrol.h"
#include "service/service.h"

static const struct rpc_method snapshot_methods[] = {
    {"BuildSnapshot", build_snapshot, .access = ACCESS_ADMIN},
    {"ListSnapshots", list_snapshots, .access = ACCESS_READ},
    {"FinalizePeriod", finalize_period, .access = ACCESS_ADMIN},
    {"AmendFinal", amend_final, .access = ACCESS_ADMIN},
    {"ListFinals", list_finals, .access = ACCESS_READ},
    {},
};

struct settings {
    const char *ranking;
    int64_t cache_mb;
};

static const struct error *start(const struct service *service, void *context) {
    const struct settings *settings = context;
    struct arena *arena = service->arena;
    struct workshop *workshop = ARENA_NEW(arena, struct workshop, 1);
    struct rpc_peer ranking;
    const struct error *error = service_peer(service, settings->ranking, &ranking);
    if (error) {
        return error;
    }
    workshop->redis = service->redis;
    workshop->ranking = source_connect(arena, ranking);
    workshop->cache = cache_new(arena, service->redis, (size_t)settings->cache_mb << 20);
    workshop->roster = roster_new(arena, service->redis);
    patrol_start(arena, workshop, timetable_start(arena, workshop));
    rpc_server_add(service->server,
                   (struct rpc_service){.descriptor = &rankfeed__v1__snapshot_service__descriptor,
                                        .methods = snapshot_methods,
                                        .context = workshop});
    return nullptr;
}

int main(int, char **argv) {
    struct settings settings;
    const struct flag flags[] = {
        {"ranking", "ADDRESS", RANKING_ADDRESS, "The ranking service", .text = &settings.ranking},
        {"snapshot-cache-mb", "MIB", "1024", "Memory for copies of the snapshots being refreshed",
         .number = &settings.cache_mb, .min = 1, .max = 1 << 20},
        {},
    };
    const struct service_definition definition = {
        .summary = "Builds the snapshots of Rankfeed's leaderboards.",
        .usual_address = SCHEDULER_ADDRESS,
        .flags = flags,
        .metrics = IN_SCHEDULER,
        .start = start,
        .context = &settings,
    };
    return service_main(argv, &definition);
}
