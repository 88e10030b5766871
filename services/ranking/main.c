#include "ranking/members/erasure.h"
#include "ranking/methods/methods.h"
#include "service/service.h"

static const struct rpc_method ranking_methods[] = {
    {.name = "CreateBoard", .handler = create_board},
    {.name = "GetBoard", .handler = get_board},
    {.name = "ListBoards", .handler = list_boards},
    {.name = "UpdateBoard", .handler = update_board},
    {.name = "DeleteBoard", .handler = delete_board},
    {.name = "ListPeriods", .handler = list_periods},
    {.name = "SubmitScore", .handler = submit_score},
    {.name = "BatchSubmitScores", .handler = batch_submit_scores},
    {.name = "GetAround", .handler = get_around},
    {.name = "GetRanks", .handler = get_ranks},
    {.name = "ListEntries", .handler = list_entries},
    {.name = "CountEntries", .handler = count_entries},
    {.name = "ExportEntries", .handler = export_entries, .streams = true},
    {.name = "RemoveEntry", .handler = remove_entry},
    {.name = "HideMember", .handler = hide_member},
    {.name = "UnhideMember", .handler = unhide_member},
    {.name = "EraseMember", .handler = erase_member},
    {.name = "UpdateGroup", .handler = update_group},
    {.name = "GetGroup", .handler = get_group},
    {.name = "DeleteGroup", .handler = delete_group},
    {0},
};

static const struct rpc_method recent_methods[] = {
    {.name = "AddRecent", .handler = add_recent},
    {.name = "ListRecent", .handler = list_recent},
    {.name = "RemoveRecent", .handler = remove_recent},
    {.name = "ClearRecent", .handler = clear_recent},
    {0},
};

static const struct rpc_method source_methods[] = {
    {.name = "FindSource", .handler = find_source},
    {.name = "DescribeSource", .handler = describe_source},
    {.name = "ListSources", .handler = list_sources},
    {.name = "ScanSource", .handler = scan_source},
    {.name = "ReadChanges", .handler = read_changes},
    {.name = "FindLogEnd", .handler = find_log_end},
    {.name = "ClearLog", .handler = clear_log},
    {.name = "CloseSource", .handler = close_source},
    {.name = "PurgeSource", .handler = purge_source},
    {.name = "ForgetSource", .handler = forget_source},
    {.name = "TendBoard", .handler = tend_source_board},
    {0},
};

struct settings {
    int64_t cache_mb;
};

static const struct error *start(const struct service *service, void *context) {
    const struct settings *settings = context;
    struct boards *boards =
        boards_new(service->arena, service->redis, (size_t)settings->cache_mb << 20);
    erasure_start(boards, service->arena);
    const struct rpc_service services[] = {
        {&rankfeed__v1__ranking_service__descriptor, ranking_methods, .context = boards},
        {&rankfeed__v1__recent_service__descriptor, recent_methods, .context = boards},
        {&rankfeed__internal__v1__source_service__descriptor, source_methods, .context = boards},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(services); i++) {
        rpc_server_add(service->server, services[i]);
    }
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
