/* Which posts a poller has been given. The newest is not enough to say, because posts arrive out
 * of order. So it is all posts up to one reference, and the hashes of those past it.
 *
 * When those are too many, each hash is added to one of a fixed number of sums. The next poll lists
 * the posts, oldest first. Those of a sum have been given if they are the first so many that belong
 * in it, or those less one that came late. If neither, they are given again, which is safe. This
 * file does no I/O. */
#pragma once

#include "feed/ref.h"

enum { PROGRESS_SUMS = 48 };

struct progress {
    struct ref settled;
    size_t span;  /* How far into that list the last that was given came. */
    size_t count; /* Of the hashes. With PROGRESS_SUMS, they are sums. */
    uint64_t hashes[PROGRESS_SUMS];
};

/* Posts past `settled`, oldest first. */
struct pending {
    const struct ref *refs;
    bool *given;
    size_t count;
};

/* Sets `given`. */
void progress_recognize(const struct progress *progress, struct pending pending);

/* `complete` is the newest reference up to which the list lacks nothing, and never will. */
struct progress progress_after(struct ref settled, struct pending pending, struct ref complete);

struct bytes progress_encode(struct arena *arena, const struct progress *progress);
bool progress_decode(struct bytes encoded, struct progress *progress);
