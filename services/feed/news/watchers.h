/* The streams that wait for news of some authors. A watcher rests until there is some, and then
 * waits for a turn, so that one famous post does not have them all read at once.
 *
 *     resting -> due -> in its turn -> writing, for as long as its caller takes -> resting
 */
#pragma once

#include "feed/authors.h"
#include "feed/news/news.h"
#include "rpc/server.h"

struct watchers;
struct watcher;

/* Every stream must have ended before `arena` is freed. */
struct watchers *watchers_new(struct arena *arena);

void watchers_hear(struct watchers *watchers, struct news news);
void watchers_wake_all(struct watchers *watchers);

/* It lasts as long as the call, which is woken for each turn. It is due from the first. */
struct watcher *watcher_new(struct watchers *watchers, struct rpc_call *call, struct bytes user_id);

/* If they are not those of its last turn, it gets another, since news may have passed it by. */
void watcher_end_turn(struct watcher *watcher, struct author_set authors);

/* With `more`, or if there was news meanwhile, it is due at once. */
void watcher_rest(struct watcher *watcher, bool more);
