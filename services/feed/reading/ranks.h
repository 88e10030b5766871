/* Users' positions, from the ranking service. */
#pragma once

#include "feed/feed.h"

#include "rankfeed/v1/feed.pb-c.h"

struct rpc_client *ranks_connect(struct arena *arena, struct rpc_peer ranking);

/* Adds the entries and the view to a page, or says in it why they are missing. */
void ranks_add(struct feed *feed, struct arena *arena, const Rankfeed__V1__GetFeedRequest *request,
               Rankfeed__V1__GetFeedResponse *response);

const struct error *ranks_of_following(struct feed *feed, struct arena *arena,
                                       const Rankfeed__V1__GetFollowingRankingRequest *request,
                                       Rankfeed__V1__GetFollowingRankingResponse *response);
