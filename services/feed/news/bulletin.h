/* The latest news, which keeps every replica's copies right and wakes its watchers.
 *
 *     {feed}bulletin        stream, capped: each entry is some news
 *     {feed}pull-authors    set: those who have ever published by pull, until they are erased
 *
 * A read asks for the entries from the last that its replica knows, once for all the calls of a
 * loop turn. If that one is gone, or the connection has been lost, it may have missed some, and
 * starts afresh. */
#pragma once

#include "feed/authors.h"
#include "feed/feed.h"
#include "feed/news/news.h"

const struct error *bulletin_announce(struct redis *redis, struct arena *arena,
                                      const struct news *news, size_t count);

/* Also follows it in the background, until `arena` is freed. */
struct bulletin *bulletin_follow(struct arena *arena, struct feed *feed);

/* Catching up is two steps, so that the question can travel with others. */
struct bulletin_question {
    struct redis_command *command;
    uint64_t epoch;
    struct bytes from;
};

struct bulletin_question bulletin_ask(struct bulletin *bulletin, struct arena *arena);
const struct error *bulletin_learn(struct bulletin *bulletin, struct arena *arena,
                                   struct bulletin_question question);

/* Those of `authors` whose posts do not all reach inboxes. */
struct author_set bulletin_pull_authors(const struct bulletin *bulletin, struct arena *arena,
                                        struct author_set authors);
bool bulletin_is_pull_author(const struct bulletin *bulletin, uint64_t author);
