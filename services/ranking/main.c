#include "ranking/boards.h"
#include "ranking/methods.h"
#include "service/service.h"

static const struct rpc_method ranking_methods[] = {
    {.name = "CreateBoard", .handler = create_board},
    {.name = "GetBoard", .handler = get_board},
    {.name = "ListBoards", .handler = list_boards},
    {.name = "SubmitScore", .handler = submit_score},
    {.name = "BatchSubmitScores", .handler = batch_submit_scores},
    {.name = "GetAround", .handler = get_around},
    {.name = "GetRanks", .handler = get_ranks},
    {.name = "ListEntries", .handler = list_entries},
    {0},
};

static const struct rpc_method source_methods[] = {
    {.name = "DescribeSource", .handler = describe_source},
    {.name = "ListSources", .handler = list_sources},
    {.name = "ScanSource", .handler = scan_source},
    {.name = "ReadChanges", .handler = read_changes},
    {0},
};

struct settings {
    int64_t cache_mb;
};

static const struct error *start(const struct service *service, void *context) {
    const struct settings *settings = context;
    struct boards *boards =
        boards_new(service->arena, service->redis, (size_t)settings->cache_mb << 20);
    rpc_server_add(service->server,
                   (struct rpc_service){.descriptor = &rankfeed__v1__ranking_service__descriptor,
                                        .methods = ranking_methods,
                                        .context = boards});
    rpc_server_add(
        service->server,
        (struct rpc_service){.descriptor = &rankfeed__internal__v1__source_service__descriptor,
                             .methods = source_methods,
                             .context = boards});
    return NULL;
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    struct settings settings;
    const struct flag flags[] = {
        {"snapshot-cache-mb", "MIB", "512", "Memory for copies of snapshots",
         .number = &settings.cache_mb, .min = 1, .max = 1 << 20},
        {0},
    };
    const struct service_definition definition = {
        .summary = "Serves Rankfeed's leaderboards.",
        .usual_address = RANKING_ADDRESS,
        .flags = flags,
        .start = start,
        .context = &settings,
    };
    return service_main(argv, &definition);
}
