/* Doing the chores of chores.h. */
#pragma once

#include "feed/feed.h"

struct job_runner *recovery_start(struct arena *arena, struct feed *feed);
