#include "base/heap.h"
#include "ranking/members/erasure.h"
#include "ranking/methods/methods.h"
#include "service/service.h"

static const struct rpc_method ranking_methods[] = {
    {"CreateBoard", create_board, .access = ACCESS_ADMIN},
    {"GetBoard", get_board, .access = ACCESS_READ},
    {"ListBoards", list_boards, .access = ACCESS_READ},
    {"UpdateBoard", update_board, .access = ACCESS_ADMIN},
    {"DeleteBoard", delete_board, .access = ACCESS_ADMIN},
    {"ListPeriods", list_periods, .access = ACCESS_READ},
    {"SubmitScore", submit_score, .access = ACCESS_WRITE},
    {"BatchSubmitScores", batch_submit_scores, .access = ACCESS_WRITE},
    {"GetAround", get_around, .access = ACCESS_READ},
    {"GetRanks", get_ranks, .access = ACCESS_READ},
    {"ListEntries", list_entries, .access = ACCESS_READ},
    {"CountEntries", count_entries, .access = ACCESS_READ},
    {"ExportEntries", export_entries, .access = ACCESS_READ, .streams = true},
    {"RemoveEntry", remove_entry, .access = ACCESS_ADMIN},
    {"HideMember", hide_member, .access = ACCESS_ADMIN},
    {"UnhideMember", unhide_member, .access = ACCESS_ADMIN},
    {"EraseMember", erase_member, .access = ACCESS_ADMIN},
    {"UpdateGroup", update_group, .access = ACCESS_WRITE},
    {"GetGroup", get_group, .access = ACCESS_READ},
    {"DeleteGroup", delete_group, .access = ACCESS_WRITE},
    {},
};

static const struct rpc_method recent_methods[] = {
    {"AddRecent", add_recent, .access = ACCESS_WRITE},
    {"ListRecent", list_recent, .access = ACCESS_READ},
    {"RemoveRecent", remove_recent, .access = ACCESS_WRITE},
    {"ClearRecent", clear_recent, .access = ACCESS_WRITE},
    {},
};

static const struct rpc_method source_methods[] = {
    {"FindSource", find_source, .access = ACCESS_INTERNAL},
    {"DescribeSource", describe_source, .access = ACCESS_INTERNAL},
    {"ListSources", list_sources, .access = ACCESS_INTERNAL},
    {"ScanSource", scan_source, .access = ACCESS_INTERNAL},
    {"ReadChanges", read_changes, .access = ACCESS_INTERNAL},
    {"FindLogEnd", find_log_end, .access = ACCESS_INTERNAL},
    {"ClearLog", clear_log, .access = ACCESS_INTERNAL},
    {"CloseSource", close_source, .access = ACCESS_INTERNAL},
    {"ReopenSource", reopen_source, .access = ACCESS_INTERNAL},
    {"PurgeSource", purge_source, .access = ACCESS_INTERNAL},
    {"ForgetSource", forget_source, .access = ACCESS_INTERNAL},
    {"TendBoard", tend_source_board, .access = ACCESS_INTERNAL},
    {},
};

struct settings {
    int64_t cache_mb;
};

static const struct error *start(const struct service *service, void *context) {
    const struct settings *settings = context;
    heap_use_huge_pages((size_t)settings->cache_mb << 20);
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
    return nullptr;
}

int main(int, char **argv) {
    struct settings settings;
    const struct flag flags[] = {
        {"snapshot-cache-mb", "MIB", "512", "Memory for copies of snapshots",
         .number = &settings.cache_mb, .min = 1, .max = 1 << 20},
        {},
    };
    const struct service_definition definition = {
        .summary = "Serves Rankfeed's leaderboards.",
        .usual_address = RANKING_ADDRESS,
        .flags = flags,
        .metrics = IN_RANKING,
        .start = start,
        .context = &settings,
    };
    return service_main(argv, &definition);
}
