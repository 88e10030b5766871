/* Pushing a post to its author's followers, a slice at a time. The job's id is the post's
 * reference, and its cursor is the version of the next follower's edge. */
#pragma once

#include "job/job.h"

extern const struct job_kind delivery_job;
