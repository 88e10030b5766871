/* Visits this scheduler's subjects when their time comes. Each has one visit at a time. */
#pragma once

#include "scheduler/edition.h"

struct timetable;

/* Runs in the background until `arena` is freed. */
struct timetable *timetable_start(struct arena *arena, struct workshop *workshop);

/* Visits it soon, unless it is being looked after already. */
void timetable_check(struct timetable *timetable, struct subject subject);
