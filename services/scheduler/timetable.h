/* Visits this scheduler's boards when their time comes. A board has one visit at a time. */
#pragma once

#include "scheduler/board.h"

struct timetable;

/* Runs in the background until `arena` is freed. */
struct timetable *timetable_start(struct arena *arena, struct workshop *workshop);

/* Visits the board soon, unless it is being looked after already. */
void timetable_check(struct timetable *timetable, const char *board_id);
