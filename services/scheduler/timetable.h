/* Visits every board when its refresh or a removal is due. A board has one build at a time. */
#pragma once

#include "scheduler/refresh.h"

struct timetable;

/* Runs in the background until `arena` is freed. */
struct timetable *timetable_start(struct arena *arena, struct redis *redis,
                                  struct rpc_client *ranking);

/* Waits for a build under way, then refreshes the board out of turn. */
const struct error *timetable_refresh(struct timetable *timetable, struct arena *arena,
                                      const char *board_id, enum refresh_reason reason,
                                      Rankfeed__V1__View **view);
