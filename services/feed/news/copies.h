/* What this replica has read lately: posts, and authors' newest stamps. They are as fresh as the
 * news that it has heard. The oldest copies make room for new ones. */
#pragma once

#include "feed/news/news.h"

struct copies;

/* Freed with `arena`. */
struct copies *copies_new(struct arena *arena, size_t budget_bytes);

/* What stands for the author's newest stamps. No post has it. */
static inline struct ref newest_of(uint64_t author) {
    return (struct ref){UINT64_MAX, author};
}

/* The copy is good until the next wait. */
bool copies_get(const struct copies *copies, struct ref key, struct bytes *value);

/* Take it before asking Redis: what has been in the news since is not kept. */
uint64_t copies_moment(const struct copies *copies);
void copies_put(struct copies *copies, struct ref key, struct bytes value, uint64_t moment);

void copies_hear(struct copies *copies, struct news news);
void copies_forget_all(struct copies *copies);
