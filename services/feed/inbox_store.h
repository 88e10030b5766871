/* Inboxes in Redis: loading, repairing and compacting them. */
#pragma once

#include "feed/feed.h"
#include "feed/inbox.h"

/* An inbox that covers the reader and everyone the reader follows now. */
const struct error *inbox_load(struct feed *feed, struct arena *arena, struct bytes user_id,
                               struct inbox *inbox);

/* Appends a post to the inboxes of those readers who have one. */
const struct error *inbox_deliver(struct feed *feed, struct arena *arena, struct ref post,
                                  struct bytes_list readers);
