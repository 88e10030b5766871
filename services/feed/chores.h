/* The jobs that finish a call's work if it dies halfway. A chore's first byte says what it is. */
#pragma once

#include "job/job.h"

/* Its step is in recovery.c. */
extern const struct job_kind chore_job;
