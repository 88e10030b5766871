/* Pushing posts to their authors' followers, and then announcing them. A job's id is the post's
 * news, and its cursor is how many pages of followers are left.
 *
 * A step takes a few pages of each job that is waiting, so a small delivery never waits for all of
 * a large one, and under a backlog each reader's posts go in one write. */
#pragma once

#include "feed/feed.h"
#include "feed/news/news.h"

extern const struct job_kind delivery_job;

/* The job of a post that has just been stored, by an author who has given out so many seats. */
struct job delivery_of_post(struct arena *arena, struct news news, uint64_t seats);
