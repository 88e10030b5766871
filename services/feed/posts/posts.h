/* Fetching posts by reference, and editing and deleting them. */
#pragma once

#include "feed/feed.h"
#include "feed/ref.h"

struct post {
    struct ref ref;
    const char *author_id; /* Null if there is no such post. */
    struct bytes body;
    int64_t edit_ms; /* 0: never. */
};

/* Given each reference, fills in the rest. They are as fresh as the bulletin that was last read. */
const struct error *posts_fetch(struct feed *feed, struct arena *arena, struct post *posts,
                                size_t count);

/* Given the reference, replaces the post's body with `*body`, or if that is null deletes it. Fills
 * in the post as it is after an edit, or was before it was deleted. */
const struct error *posts_revise(struct feed *feed, struct arena *arena, const struct bytes *body,
                                 struct post *post);
