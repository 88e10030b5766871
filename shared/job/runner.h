/* A replica's part in doing the jobs of one kind. */
#pragma once

#include "job/job.h"

struct job_runner;

/* Works in the background until `arena` is freed. Jobs take turns, a step each. */
struct job_runner *job_runner_start(struct arena *arena, struct redis *redis,
                                    const struct job_kind *kind, void *context);

/* Begins on a job that this replica has just recorded. */
void job_runner_add(struct job_runner *runner, struct job job);
