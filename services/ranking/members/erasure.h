/* Erasing a member from everything that ranking keeps. It is a job, so no crash leaves it half
 * done.
 *
 * The job deletes the member's rows. Wherever the id may linger, in a log, a snapshot or a
 * final, it asks the scheduler to take it out. */
#pragma once

#include "ranking/boards/boards.h"

/* Runs in the background until `arena` is freed. */
void erasure_start(struct boards *boards, struct arena *arena);

/* Returns once the job is done. */
const struct error *erasure_run(struct boards *boards, struct arena *arena, struct bytes member);
