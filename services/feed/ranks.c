#include "feed/ranks.h"

#include "rankfeed/v1/ranking.pb-c.h"

#include <glib.h>

enum { TIMEOUT_MS = 100 };

struct rpc_client *ranks_connect(struct arena *arena, const char *ranking_address) {
    return rpc_client_new(
        arena, ranking_address,
        (const ProtobufCServiceDescriptor *[]){&rankfeed__v1__ranking_service__descriptor, NULL});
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
    const Rankfeed__V1__GetRanksResponse *answer = NULL;
    const struct error *error =
        rpc_invoke(feed->ranking, arena, &question.base, TIMEOUT_MS, &answer);
    if (error) {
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
        /* A ban is not for other readers to see. */
        item->author_entry = entry && !entry->hidden ? entry : NULL;
    }
    response->viewer_entry = g_hash_table_lookup(entries, request->user_id);
    response->view = answer->view;
}
