#include "load/load.h"

#include "rankfeed/v1/ranking.pb-c.h"
#include "rankfeed/v1/recent.pb-c.h"
#include "rankfeed/v1/snapshot.pb-c.h"

enum {
    PAGE_SIZE = 100,
    GROUPS = 100,
    GROUP_SIZE = 50,
    COUNTED_SCORES = 10,
};

static int64_t random_rank(struct load *load) {
    return 1 + g_rand_int_range(load->random, 0, (gint32)MAX(load->population - PAGE_SIZE + 1, 1));
}

static const struct error *list_deep(struct load *load, struct arena *arena) {
    Rankfeed__V1__ListEntriesRequest request = RANKFEED__V1__LIST_ENTRIES_REQUEST__INIT;
    request.board_id = load->board_id;
    request.start_case = RANKFEED__V1__LIST_ENTRIES_REQUEST__START_START_POSITION;
    request.start_position = random_rank(load);
    request.with_metadata = true;
    const Rankfeed__V1__ListEntriesResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    return error ? error
                 : expect(arena,
                          reply->n_entries == as_many_as(load, PAGE_SIZE) &&
                              reply->entries[0]->rank == request.start_position,
                          "a page from there");
}

/* A stream of one message is a unary call on the wire. */
static const struct error *export_some(struct load *load, struct arena *arena) {
    Rankfeed__V1__ExportEntriesRequest request = RANKFEED__V1__EXPORT_ENTRIES_REQUEST__INIT;
    request.board_id = load->board_id;
    request.from_rank = random_rank(load);
    request.to_rank = request.from_rank + PAGE_SIZE - 1;
    const Rankfeed__V1__ExportEntriesResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    return error ? error
                 : expect(arena, reply->n_entries == as_many_as(load, PAGE_SIZE), "100 entries");
}

static const struct error *count(struct load *load, struct arena *arena) {
    int64_t scores[COUNTED_SCORES] = {};
    for (size_t i = 1; i < COUNTED_SCORES; i++) {
        scores[i] = g_rand_int_range(load->random, 0, 10000);
    }
    Rankfeed__V1__CountEntriesRequest request = RANKFEED__V1__COUNT_ENTRIES_REQUEST__INIT;
    request.board_id = load->board_id;
    request.scores = scores;
    request.n_scores = COUNTED_SCORES;
    const Rankfeed__V1__CountEntriesResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    return error ? error : expect(arena, reply->counts[0] == load->population, "all from 0 on");
}

static char *some_group(struct load *load, struct arena *arena) {
    return numbered(arena, "group:", load->calls_begun % GROUPS);
}

static const struct error *update_group(struct load *load, struct arena *arena) {
    char *members[GROUP_SIZE];
    for (int64_t i = 0; i < GROUP_SIZE; i++) {
        members[i] = member_numbered(
            load, arena, (load->calls_begun % GROUPS * GROUP_SIZE + i) % load->population);
    }
    Rankfeed__V1__UpdateGroupRequest request = RANKFEED__V1__UPDATE_GROUP_REQUEST__INIT;
    request.group_id = some_group(load, arena);
    request.add_member_ids = members;
    request.n_add_member_ids = GROUP_SIZE;
    const Rankfeed__V1__UpdateGroupResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    return error ? error
                 : expect(arena, (size_t)reply->member_count == as_many_as(load, GROUP_SIZE),
                          "50 members");
}

static const struct error *get_group(struct load *load, struct arena *arena) {
    Rankfeed__V1__GetGroupRequest request = RANKFEED__V1__GET_GROUP_REQUEST__INIT;
    request.group_id = some_group(load, arena);
    const Rankfeed__V1__GetGroupResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    return error ? error
                 : expect(arena, reply->n_member_ids == as_many_as(load, GROUP_SIZE), "50 members");
}

static const struct error *delete_group(struct load *load, struct arena *arena) {
    Rankfeed__V1__DeleteGroupRequest request = RANKFEED__V1__DELETE_GROUP_REQUEST__INIT;
    request.group_id = some_group(load, arena);
    return call(load, arena, &request, nullptr);
}

static const struct error *list_group(struct load *load, struct arena *arena) {
    Rankfeed__V1__ListEntriesRequest request = RANKFEED__V1__LIST_ENTRIES_REQUEST__INIT;
    request.board_id = load->board_id;
    request.group_id = some_group(load, arena);
    const Rankfeed__V1__ListEntriesResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    return error ? error
                 : expect(arena, reply->n_entries == as_many_as(load, GROUP_SIZE), "50 entries");
}

static const struct error *hide_and_unhide(struct load *load, struct arena *arena) {
    Rankfeed__V1__HideMemberRequest hide = RANKFEED__V1__HIDE_MEMBER_REQUEST__INIT;
    Rankfeed__V1__UnhideMemberRequest unhide = RANKFEED__V1__UNHIDE_MEMBER_REQUEST__INIT;
    hide.board_ids = unhide.board_ids = &load->board_id;
    hide.n_board_ids = unhide.n_board_ids = 1;
    hide.member_id = unhide.member_id = random_member(load, arena);
    const struct error *error = call(load, arena, &hide, nullptr);
    return error ? error : call(load, arena, &unhide, nullptr);
}

static const struct error *remove_entry(struct load *load, struct arena *arena) {
    Rankfeed__V1__RemoveEntryRequest request = RANKFEED__V1__REMOVE_ENTRY_REQUEST__INIT;
    request.board_id = load->board_id;
    request.member_id = random_member(load, arena);
    return call(load, arena, &request, nullptr);
}

static const struct error *erase(struct load *load, struct arena *arena) {
    Rankfeed__V1__EraseMemberRequest request = RANKFEED__V1__ERASE_MEMBER_REQUEST__INIT;
    request.member_id = random_member(load, arena);
    return call(load, arena, &request, nullptr);
}

static const struct error *use_recents(struct load *load, struct arena *arena) {
    Rankfeed__V1__AddRecentRequest add = RANKFEED__V1__ADD_RECENT_REQUEST__INIT;
    Rankfeed__V1__ListRecentRequest list = RANKFEED__V1__LIST_RECENT_REQUEST__INIT;
    Rankfeed__V1__RemoveRecentRequest remove = RANKFEED__V1__REMOVE_RECENT_REQUEST__INIT;
    Rankfeed__V1__ClearRecentRequest clear = RANKFEED__V1__CLEAR_RECENT_REQUEST__INIT;
    add.user_id = list.user_id = remove.user_id = clear.user_id =
        numbered(arena, "user:", load->calls_begun);
    add.item = remove.item = random_member(load, arena);
    const Rankfeed__V1__ListRecentResponse *reply = nullptr;
    const struct error *error = call(load, arena, &add, nullptr);
    error = error ? error : call(load, arena, &list, &reply);
    error = error ? error
                  : expect(arena, strcmp(reply->items[0]->item, add.item) == 0, "the item first");
    error = error ? error : call(load, arena, &remove, nullptr);
    return error ? error : call(load, arena, &clear, nullptr);
}

static const struct error *describe(struct load *load, struct arena *arena) {
    Rankfeed__V1__GetBoardRequest board = RANKFEED__V1__GET_BOARD_REQUEST__INIT;
    Rankfeed__V1__ListBoardsRequest boards = RANKFEED__V1__LIST_BOARDS_REQUEST__INIT;
    Rankfeed__V1__ListPeriodsRequest periods = RANKFEED__V1__LIST_PERIODS_REQUEST__INIT;
    board.board_id = periods.board_id = load->board_id;
    const struct error *error = call(load, arena, &board, nullptr);
    error = error ? error : call(load, arena, &boards, nullptr);
    return error ? error : call(load, arena, &periods, nullptr);
}

static const struct error *update_board(struct load *load, struct arena *arena) {
    Rankfeed__V1__Board board = RANKFEED__V1__BOARD__INIT;
    board.id = load->board_id;
    board.rush_window = message_duration(arena, load->calls_begun);
    Google__Protobuf__FieldMask mask = GOOGLE__PROTOBUF__FIELD_MASK__INIT;
    mask.paths = (char *[]){message_string("rush_window")};
    mask.n_paths = 1;
    Rankfeed__V1__UpdateBoardRequest request = RANKFEED__V1__UPDATE_BOARD_REQUEST__INIT;
    request.board = &board;
    request.update_mask = &mask;
    return call(load, arena, &request, nullptr);
}

static const struct error *delete_board(struct load *load, struct arena *arena) {
    Rankfeed__V1__DeleteBoardRequest request = RANKFEED__V1__DELETE_BOARD_REQUEST__INIT;
    request.board_id = load->board_id;
    return call(load, arena, &request, nullptr);
}

static const struct error *list_snapshots(struct load *load, struct arena *arena) {
    Rankfeed__V1__ListSnapshotsRequest snapshots = RANKFEED__V1__LIST_SNAPSHOTS_REQUEST__INIT;
    Rankfeed__V1__ListFinalsRequest finals = RANKFEED__V1__LIST_FINALS_REQUEST__INIT;
    const struct error *error = call(load, arena, &snapshots, nullptr);
    return error ? error : call(load, arena, &finals, nullptr);
}

static const struct error *finalize(struct load *load, struct arena *arena) {
    Rankfeed__V1__FinalizePeriodRequest request = RANKFEED__V1__FINALIZE_PERIOD_REQUEST__INIT;
    request.board_id = load->board_id;
    request.force = true;
    return call(load, arena, &request, nullptr);
}

static const struct error *amend(struct load *load, struct arena *arena) {
    char *members[GROUP_SIZE];
    for (size_t i = 0; i < GROUP_SIZE; i++) {
        members[i] = random_member(load, arena);
    }
    Rankfeed__V1__AmendFinalRequest request = RANKFEED__V1__AMEND_FINAL_REQUEST__INIT;
    request.board_id = load->board_id;
    request.disqualify_member_ids = members;
    request.n_disqualify_member_ids = GROUP_SIZE;
    return call(load, arena, &request, nullptr);
}

const struct workload ranking_method_workloads[] = {
    {"deep", list_deep},
    {"export", export_some},
    {"count", count},
    {"update-group", update_group},
    {"get-group", get_group},
    {"delete-group", delete_group},
    {"list-group", list_group},
    {"hide", hide_and_unhide},
    {"remove", remove_entry},
    {"erase", erase},
    {"recents", use_recents},
    {"describe", describe},
    {"update-board", update_board},
    {"delete-board", delete_board},
    {"list-snapshots", list_snapshots},
    {"finalize", finalize},
    {"amend", amend},
    {},
};
