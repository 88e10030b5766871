/* Inboxes in Redis: loading, repairing and compacting them. */
#pragma once

#include "feed/feed.h"
#include "feed/inbox/inbox.h"

/* An inbox that covers the reader, and everyone whom the reader follows now and has not muted. */
const struct error *inbox_load(struct feed *feed, struct arena *arena, struct bytes user_id,
                               struct inbox *inbox);

struct parcel {
    struct bytes reader;
    struct bytes refs; /* Encoded, one after another. */
};

/* Appends posts to the inboxes of those readers who have one. */
const struct error *inbox_deliver(struct feed *feed, struct arena *arena,
                                  const struct parcel *parcels, size_t count);
