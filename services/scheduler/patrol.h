/* A slow round of every board, for what the agenda cannot know: a mark that was lost with its
 * writer, or a node of a cluster that went back to an earlier state. */
#pragma once

#include "scheduler/timetable.h"

/* Runs in the background until `arena` is freed. */
void patrol_start(struct arena *arena, struct workshop *workshop, struct timetable *timetable);
