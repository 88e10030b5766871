#include "feed/reading/ranks.h"

#include "base/limits.h"
#include "base/metrics.h"
#include "feed/graph/lists.h"
#include "rpc/message.h"

#include "rankfeed/v1/ranking.pb-c.h"

#include <glib.h>

enum {
    PAGE_TIMEOUT_MS = 100,
    FOLLOWING_TIMEOUT_MS = 10000,
};

struct rpc_client *ranks_connect(struct arena *arena, struct rpc_peer ranking) {
    return rpc_client_new(arena, ranking,
                          (const ProtobufCServiceDescriptor *[]){
                              &rankfeed__v1__ranking_service__descriptor, nullptr});
}

/* A ban is not for other readers to see. */
static bool is_shown(const Rankfeed__V1__Entry *entry, const char *reader_id) {
    return !entry->hidden || strcmp(entry->member_id, reader_id) == 0;
}

void ranks_add(struct feed *feed, struct arena *arena, const Rankfeed__V1__GetFeedRequest *request,
               Rankfeed__V1__GetFeedResponse *response) {
    Rankfeed__V1__GetRanksRequest question = RANKFEED__V1__GET_RANKS_REQUEST__INIT;
    question.board_id = request->board_id;
    question.member_ids = ARENA_NEW(arena, char *, response->n_items + 1);
    question.member_ids[question.n_member_ids++] = request->user_id;
    for (size_t i = 0; i < response->n_items; i++) {
        question.member_ids[question.n_member_ids++] = response->items[i]->post->author_id;
    }
    const Rankfeed__V1__GetRanksResponse *answer = nullptr;
    const struct error *error =
        rpc_invoke(feed->ranking, arena, &question.base, PAGE_TIMEOUT_MS, &answer);
    if (error) {
        metric_add(METRIC_RANKS_MISSED, 1);
        response->ranks_unavailable = true;
        response->ranks_error = message_string(error->message);
        return;
    }
    g_autoptr(GHashTable) entries = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < answer->n_entries; i++) {
        g_hash_table_insert(entries, answer->entries[i]->member_id, answer->entries[i]);
    }
    for (size_t i = 0; i < response->n_items; i++) {
        Rankfeed__V1__FeedItem *item = response->items[i];
        Rankfeed__V1__Entry *entry = g_hash_table_lookup(entries, item->post->author_id);
        item->author_entry = entry && is_shown(entry, request->user_id) ? entry : nullptr;
    }
    response->viewer_entry = g_hash_table_lookup(entries, request->user_id);
    response->view = answer->view;
}

const struct error *ranks_of_following(struct feed *feed, struct arena *arena,
                                       const Rankfeed__V1__GetFollowingRankingRequest *request,
                                       Rankfeed__V1__GetFollowingRankingResponse *response) {
    struct user_page following = {.size = LIMIT_FOLLOWING};
    const struct error *error =
        lists_targets(feed, arena, RELATION_FOLLOW, bytes_of(request->user_id), &following);
    Rankfeed__V1__GetRanksRequest question = RANKFEED__V1__GET_RANKS_REQUEST__INIT;
    question.board_id = request->board_id;
    question.at = request->at;
    question.member_ids = ARENA_NEW(arena, char *, following.count + 1);
    memcpy(question.member_ids, following.ids, following.count * sizeof(char *));
    question.member_ids[following.count] = request->user_id;
    question.n_member_ids = following.count + 1;

    const Rankfeed__V1__GetRanksResponse *answer = nullptr;
    error = error ? error
                  : rpc_invoke(feed->ranking, arena, &question.base, FOLLOWING_TIMEOUT_MS, &answer);
    if (error) {
        return error;
    }
    response->view = answer->view;
    response->entries = answer->entries;
    for (size_t i = 0; i < answer->n_entries; i++) {
        response->entries[response->n_entries] = answer->entries[i];
        response->n_entries += is_shown(answer->entries[i], request->user_id);
    }
    return nullptr;
}
