/* Erasing a user. One script deletes the posts and the inbox, and sets the user's own edges and
 * record aside, with a chore for the rest:
 *
 *     announce it -> give up the seats of the user's edges -> end others' edges, a page at a time
 *
 *     erased:N             what was author:N
 *     erased:N.RELATION    what were the user's edges
 *     erasing:ID           N, until the user is unseen
 *
 * From the script on, the id is free to be a new user, with a new number. */
#pragma once

#include "feed/feed.h"

/* Returns once the user is unseen, and unless many have edges to the user, wholly gone. */
const struct error *erasure_run(struct feed *feed, struct arena *arena, struct bytes user_id);

/* The chore is the news, and then the user's id. */
const struct error *erasure_step(struct feed *feed, struct arena *arena, struct job *job);
