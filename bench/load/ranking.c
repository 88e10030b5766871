#include "load/load.h"

#include "loop/fiber.h"

#include "rankfeed/v1/ranking.pb-c.h"
#include "rankfeed/v1/snapshot.pb-c.h"

enum {
    AROUND_SIZE = 11,
    BATCH_SIZE = 100,
    PROBE_POLL_MS = 20,
};

constexpr int64_t PROBE_GAP = 1'000'000;

/* Each place in a batch draws from its own share of the members, so none comes twice. */
static char *batch_member(struct load *load, struct arena *arena, size_t place) {
    gint32 share = (gint32)(load->population / (int64_t)as_many_as(load, BATCH_SIZE));
    int64_t within = load->hot ? 0 : g_rand_int_range(load->random, 0, share);
    return member_numbered(load, arena, (int64_t)place * share + within);
}

static bool in_order(Rankfeed__V1__Entry *const *entries, size_t count, bool adjacent) {
    for (size_t i = 1; i < count; i++) {
        int64_t step = entries[i]->rank - entries[i - 1]->rank;
        if (entries[i]->score > entries[i - 1]->score || step < 0 || (adjacent && step != 1)) {
            return false;
        }
    }
    return count > 0 && entries[0]->rank >= 1;
}

static const struct error *get_around(struct load *load, struct arena *arena) {
    Rankfeed__V1__GetAroundRequest request = RANKFEED__V1__GET_AROUND_REQUEST__INIT;
    request.board_id = load->board_id;
    request.member_id = random_member(load, arena);
    request.size = AROUND_SIZE;
    const Rankfeed__V1__GetAroundResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    if (error) {
        return error;
    }
    size_t appearances = 0;
    for (size_t i = 0; i < reply->n_entries; i++) {
        appearances += strcmp(reply->entries[i]->member_id, request.member_id) == 0;
    }
    bool full = reply->n_entries == as_many_as(load, AROUND_SIZE) ||
                (appearances && reply->entries[reply->n_entries - 1]->rank == load->population);
    return expect(arena,
                  appearances == 1 && full && in_order(reply->entries, reply->n_entries, true),
                  "11 adjacent rows with the member once");
}

static const struct error *list_top(struct load *load, struct arena *arena) {
    Rankfeed__V1__ListEntriesRequest request = RANKFEED__V1__LIST_ENTRIES_REQUEST__INIT;
    request.board_id = load->board_id;
    request.page_size = BATCH_SIZE;
    const Rankfeed__V1__ListEntriesResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    return error ? error
                 : expect(arena,
                          reply->n_entries == as_many_as(load, BATCH_SIZE) &&
                              reply->entries[0]->rank == 1 &&
                              in_order(reply->entries, reply->n_entries, true),
                          "ranks 1 to 100");
}

static const struct error *get_ranks(struct load *load, struct arena *arena) {
    char *members[BATCH_SIZE];
    size_t count = as_many_as(load, BATCH_SIZE);
    for (size_t i = 0; i < count; i++) {
        members[i] = batch_member(load, arena, i);
    }
    Rankfeed__V1__GetRanksRequest request = RANKFEED__V1__GET_RANKS_REQUEST__INIT;
    request.board_id = load->board_id;
    request.member_ids = members;
    request.n_member_ids = count;
    const Rankfeed__V1__GetRanksResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    return error
               ? error
               : expect(arena, reply->n_entries == count && in_order(reply->entries, count, false),
                        "100 entries in order");
}

static Rankfeed__V1__SubmitScoreRequest *random_submission(struct load *load, struct arena *arena,
                                                           char *member_id) {
    Rankfeed__V1__SubmitScoreRequest *request =
        message_new(arena, &rankfeed__v1__submit_score_request__descriptor);
    request->board_id = load->board_id;
    request->member_id = member_id;
    request->score = g_rand_int_range(load->random, 1, 1000);
    return request;
}

static const struct error *expect_ranked(struct load *load, struct arena *arena,
                                         const Rankfeed__V1__SubmitScoreRequest *request,
                                         const Rankfeed__V1__Entry *entry) {
    return expect(arena,
                  entry && strcmp(entry->member_id, request->member_id) == 0 &&
                      entry->score >= request->score && entry->rank >= 1 &&
                      entry->rank <= load->population,
                  "the member's new score and rank");
}

static const struct error *submit(struct load *load, struct arena *arena) {
    const Rankfeed__V1__SubmitScoreRequest *request =
        random_submission(load, arena, random_member(load, arena));
    const Rankfeed__V1__SubmitScoreResponse *reply = nullptr;
    const struct error *error = call(load, arena, request, &reply);
    return error ? error : expect_ranked(load, arena, request, reply->entry);
}

static const struct error *submit_once(struct load *load, struct arena *arena) {
    Rankfeed__V1__SubmitScoreRequest *request =
        random_submission(load, arena, random_member(load, arena));
    request->request_id = numbered(arena, "request:", load->calls_begun);
    return call(load, arena, request, nullptr);
}

static const struct error *submit_batch(struct load *load, struct arena *arena) {
    Rankfeed__V1__SubmitScoreRequest *submissions[BATCH_SIZE];
    size_t count = as_many_as(load, BATCH_SIZE);
    for (size_t i = 0; i < count; i++) {
        submissions[i] = random_submission(load, arena, batch_member(load, arena, i));
    }
    Rankfeed__V1__BatchSubmitScoresRequest request =
        RANKFEED__V1__BATCH_SUBMIT_SCORES_REQUEST__INIT;
    request.submissions = submissions;
    request.n_submissions = count;
    const Rankfeed__V1__BatchSubmitScoresResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    error = error ? error : expect(arena, reply->n_results == count, "a result for each");
    for (size_t i = 0; !error && i < count; i++) {
        error = expect_ranked(load, arena, submissions[i], reply->results[i]->entry);
    }
    return error;
}

static const struct error *build(struct load *load, struct arena *arena) {
    Rankfeed__V1__BuildSnapshotRequest request = RANKFEED__V1__BUILD_SNAPSHOT_REQUEST__INIT;
    request.board_id = load->board_id;
    request.full = true;
    const Rankfeed__V1__BuildSnapshotResponse *reply = nullptr;
    const struct error *error = call(load, arena, &request, &reply);
    return error ? error : expect(arena, reply->view->total == load->population, "every member");
}

/* Gives a member a score far above all others, and waits until a stranger sees it there. */
static const struct error *await_visible(struct load *load, struct arena *arena) {
    Rankfeed__V1__SubmitScoreRequest *write = random_submission(
        load, arena, member_numbered(load, arena, load->calls_begun % load->population));
    write->operation = RANKFEED__V1__OPERATION__OPERATION_SET;
    write->score = (PROBE_GAP + load->calls_begun) * PROBE_GAP;

    const struct error *error = call(load, arena, write, nullptr);

    Rankfeed__V1__ListEntriesRequest read = RANKFEED__V1__LIST_ENTRIES_REQUEST__INIT;
    read.board_id = load->board_id;
    read.page_size = 1;
    read.start_case = RANKFEED__V1__LIST_ENTRIES_REQUEST__START_START_SCORE;
    read.start_score = write->score + PROBE_GAP - 1;
    for (bool seen = false; !error && !seen;) {
        const Rankfeed__V1__ListEntriesResponse *page = nullptr;
        error = fiber_sleep(PROBE_POLL_MS);
        error = error ? error : call(load, arena, &read, &page);
        seen = !error && page->entries[0]->score >= write->score;
    }
    return error;
}

static const struct error *create_board(struct load *load, struct arena *arena) {
    Rankfeed__V1__Board board = RANKFEED__V1__BOARD__INIT;
    board.id = load->board_id;
    board.mode = RANKFEED__V1__MODE__MODE_SNAPSHOT;
    board.operation = RANKFEED__V1__OPERATION__OPERATION_ADD;
    Rankfeed__V1__CreateBoardRequest request = RANKFEED__V1__CREATE_BOARD_REQUEST__INIT;
    request.board = &board;
    return call(load, arena, &request, nullptr);
}

const struct workload ranking_workloads[] = {
    {"around", get_around},
    {"top", list_top},
    {"ranks", get_ranks},
    {"submit", submit},
    {"submit-once", submit_once},
    {"batch", submit_batch},
    {"build", build},
    {"visible", await_visible},
    {"create-board", create_board},
    {},
};
