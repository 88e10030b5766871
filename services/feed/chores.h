/* The jobs that finish a call's work if it dies halfway. A chore's first byte says what it is. */
#pragma once

#include "feed/feed.h"

extern const struct job_kind chore_job;
