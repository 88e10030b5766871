/* Erasing a member from everything that ranking keeps. It is a job, so no crash leaves it half
 * done.
 *
 * The job deletes the member's rows. Each place where the id may linger then knows it: a log is
 * marked for a full build to clear, and a final is asked to be written anew. */
#pragma once

#include "ranking/boards/boards.h"

/* Runs in the background until `arena` is freed. */
void erasure_start(struct boards *boards, struct arena *arena);

/* Returns once the job is done. */
const struct error *erasure_run(struct boards *boards, struct arena *arena, struct bytes member);
