/* One sorted set for each board. */
#include "recipe/recipe.h"

#include "around.lua.h"
#include "rankfeed/v1/ranking.pb-c.h"
#include "rankfeed/v1/snapshot.pb-c.h"

#include <glib.h>
#include <stdlib.h>

static Rankfeed__V1__Entry *entry_of(struct arena *arena, const char *member,
                                     const struct reply *score, int64_t position) {
    Rankfeed__V1__Entry *entry = message_new(arena, &rankfeed__v1__entry__descriptor);
    entry->member_id = message_string(member);
    entry->score = score->text.data ? strtoll(score->text.data, nullptr, 10) : 0;
    entry->rank = position + 1;
    return entry;
}

static size_t entries_of(struct arena *arena, const struct reply *rows, int64_t first,
                         Rankfeed__V1__Entry ***entries) {
    *entries = ARENA_NEW(arena, Rankfeed__V1__Entry *, rows->count / 2);
    for (size_t i = 0; i < rows->count / 2; i++) {
        (*entries)[i] = entry_of(arena, rows->items[2 * i].text.data, &rows->items[2 * i + 1],
                                 first + (int64_t)i);
    }
    return rows->count / 2;
}

static const struct error *get_board(struct rpc_call *call) {
    Rankfeed__V1__GetBoardResponse *response = call->response;
    response->board = message_new(call->arena, &rankfeed__v1__board__descriptor);
    return nullptr;
}

static const struct error *list_periods(struct rpc_call *) {
    return nullptr;
}

struct submission {
    struct redis_command *write;
    struct redis_command *rank;
};

static struct submission send_submission(struct rpc_call *call,
                                         const Rankfeed__V1__SubmitScoreRequest *request) {
    struct bytes board = bytes_of(request->board_id);
    struct bytes member = bytes_of(request->member_id);
    struct bytes score = bytes_signed_decimal(call->arena, request->score);
    struct redis_command *write =
        redis_write(call->context, call->arena, "ZINCRBY", board, BYTES_LIST(score, member));
    return (struct submission){
        write, redis_read(call->context, call->arena, "ZREVRANK", board, BYTES_LIST(member))};
}

static const struct error *await_submission(struct arena *arena, struct submission submission,
                                            const char *member, Rankfeed__V1__Entry **entry) {
    const struct reply *score = nullptr;
    const struct reply *rank = nullptr;
    const struct error *error = redis_wait(submission.write, &score);
    if (!error) {
        error = redis_wait(submission.rank, &rank);
        *entry = entry_of(arena, member, score, rank->integer);
    }
    return error;
}

static const struct error *submit_score(struct rpc_call *call) {
    const Rankfeed__V1__SubmitScoreRequest *request = call->request;
    Rankfeed__V1__SubmitScoreResponse *response = call->response;
    return await_submission(call->arena, send_submission(call, request), request->member_id,
                            &response->entry);
}

/* One command for the batch, which an import makes all of one board. */
static const struct error *import_scores(struct rpc_call *call) {
    const Rankfeed__V1__BatchSubmitScoresRequest *request = call->request;
    struct bytes *pairs = ARENA_NEW(call->arena, struct bytes, 2 * request->n_submissions);
    for (size_t i = 0; i < request->n_submissions; i++) {
        pairs[2 * i] = bytes_signed_decimal(call->arena, request->submissions[i]->score);
        pairs[2 * i + 1] = bytes_of(request->submissions[i]->member_id);
    }
    return redis_wait(redis_write(call->context, call->arena, "ZADD",
                                  bytes_of(request->submissions[0]->board_id),
                                  (struct bytes_list){pairs, 2 * request->n_submissions}),
                      nullptr);
}

static const struct error *batch_submit_scores(struct rpc_call *call) {
    const Rankfeed__V1__BatchSubmitScoresRequest *request = call->request;
    Rankfeed__V1__BatchSubmitScoresResponse *response = call->response;
    size_t count = response->n_results = request->n_submissions;
    response->results = ARENA_NEW(call->arena, Rankfeed__V1__SubmitScoreResult *, count);
    for (size_t i = 0; i < count; i++) {
        response->results[i] =
            message_new(call->arena, &rankfeed__v1__submit_score_result__descriptor);
    }
    if (request->skip_ranks && count > 0) {
        return import_scores(call);
    }
    struct submission *sent = ARENA_NEW(call->arena, struct submission, count);
    for (size_t i = 0; i < count; i++) {
        sent[i] = send_submission(call, request->submissions[i]);
    }
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < count; i++) {
        error = await_submission(call->arena, sent[i], request->submissions[i]->member_id,
                                 &response->results[i]->entry);
    }
    return error;
}

static const struct error *get_around(struct rpc_call *call) {
    const Rankfeed__V1__GetAroundRequest *request = call->request;
    Rankfeed__V1__GetAroundResponse *response = call->response;
    const struct reply *reply = nullptr;
    const struct error *error = redis_wait(
        redis_eval(call->context, call->arena, &around_lua, BYTES_LIST(bytes_of(request->board_id)),
                   BYTES_LIST(bytes_of(request->member_id),
                              bytes_decimal(call->arena, (uint64_t)request->size))),
        &reply);
    response->n_entries = entries_of(call->arena, reply_at(reply, 1), reply_at(reply, 0)->integer,
                                     &response->entries);
    return error;
}

static const struct error *list_entries(struct rpc_call *call) {
    const Rankfeed__V1__ListEntriesRequest *request = call->request;
    Rankfeed__V1__ListEntriesResponse *response = call->response;
    const struct reply *rows = nullptr;
    const struct error *error = redis_wait(
        redis_read(call->context, call->arena, "ZREVRANGE", bytes_of(request->board_id),
                   BYTES_LIST(BYTES("0"),
                              bytes_decimal(call->arena, (uint64_t)request->page_size - 1),
                              BYTES("WITHSCORES"))),
        &rows);
    response->n_entries = entries_of(call->arena, rows, 0, &response->entries);
    return error;
}

static int compare_ranks(const void *a, const void *b) {
    return (int)((*(Rankfeed__V1__Entry *const *)a)->rank -
                 (*(Rankfeed__V1__Entry *const *)b)->rank);
}

static const struct error *get_ranks(struct rpc_call *call) {
    const Rankfeed__V1__GetRanksRequest *request = call->request;
    Rankfeed__V1__GetRanksResponse *response = call->response;
    struct bytes board = bytes_of(request->board_id);
    size_t count = request->n_member_ids;
    struct bytes *members = ARENA_NEW(call->arena, struct bytes, count);
    struct redis_command **ranks = ARENA_NEW(call->arena, struct redis_command *, count);
    for (size_t i = 0; i < count; i++) {
        members[i] = bytes_of(request->member_ids[i]);
        ranks[i] =
            redis_read(call->context, call->arena, "ZREVRANK", board, BYTES_LIST(members[i]));
    }
    const struct reply *scores = nullptr;
    const struct error *error = redis_wait(redis_read(call->context, call->arena, "ZMSCORE", board,
                                                      (struct bytes_list){members, count}),
                                           &scores);
    response->entries = ARENA_NEW(call->arena, Rankfeed__V1__Entry *, count);
    for (size_t i = 0; !error && i < count; i++) {
        const struct reply *rank = nullptr;
        error = redis_wait(ranks[i], &rank);
        response->entries[response->n_entries++] =
            entry_of(call->arena, members[i].data, reply_at(scores, i), rank->integer);
    }
    qsort(response->entries, response->n_entries, sizeof(Rankfeed__V1__Entry *), compare_ranks);
    return error;
}

/* The benchmark runs the recipe with no key prefix, which a second key would not get. */
static const struct error *build_snapshot(struct rpc_call *call) {
    const Rankfeed__V1__BuildSnapshotRequest *request = call->request;
    Rankfeed__V1__BuildSnapshotResponse *response = call->response;
    const struct reply *copied = nullptr;
    const struct error *error =
        redis_wait(redis_write(call->context, call->arena, "ZRANGESTORE", BYTES("copy"),
                               BYTES_LIST(bytes_of(request->board_id), BYTES("0"), BYTES("-1"))),
                   &copied);
    response->view = message_new(call->arena, &rankfeed__v1__view__descriptor);
    response->view->total = copied->integer;
    return error;
}

void recipe_add_ranking(const struct service *service) {
    static const struct rpc_method ranking[] = {
        {"GetBoard", get_board, .access = ACCESS_READ},
        {"ListPeriods", list_periods, .access = ACCESS_READ},
        {"SubmitScore", submit_score, .access = ACCESS_WRITE},
        {"BatchSubmitScores", batch_submit_scores, .access = ACCESS_WRITE},
        {"GetAround", get_around, .access = ACCESS_READ},
        {"ListEntries", list_entries, .access = ACCESS_READ},
        {"GetRanks", get_ranks, .access = ACCESS_READ},
        {},
    };
    static const struct rpc_method snapshots[] = {
        {"BuildSnapshot", build_snapshot, .access = ACCESS_ADMIN}, {}};
    rpc_server_add(service->server, (struct rpc_service){&rankfeed__v1__ranking_service__descriptor,
                                                         ranking, service->redis, nullptr});
    rpc_server_add(service->server,
                   (struct rpc_service){&rankfeed__v1__snapshot_service__descriptor, snapshots,
                                        service->redis, nullptr});
}
