/* The handlers. Each call's context is the replica's `struct feed`. */
#pragma once

#include "feed/posts/posts.h"
#include "rpc/message.h"
#include "rpc/server.h"

#include "rankfeed/v1/feed.pb-c.h"

/* relation_methods.c */
rpc_handler follow, unfollow, mute, unmute, block, unblock, batch_follow;

/* user_methods.c */
rpc_handler get_user, list_followers, list_following, list_muted, list_blocked;
rpc_handler list_authors, get_following_ranking, erase_user;

/* post_methods.c */
rpc_handler publish, batch_publish, get_posts, edit_post, delete_post, get_delivery_status;

/* feed_methods.c */
rpc_handler get_feed, list_user_posts, poll_feed, watch_feed;

Rankfeed__V1__Post *post_message(struct arena *arena, const struct post *post);

static inline Rankfeed__V1__Delivery delivery_of(bool pulled) {
    return pulled ? RANKFEED__V1__DELIVERY__DELIVERY_PULL : RANKFEED__V1__DELIVERY__DELIVERY_PUSH;
}
