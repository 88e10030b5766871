/* When a board is refreshed. The times follow from its definition alone, so every replica can
 * name the next one:
 *
 *     created                               rush_window        end
 *     |---------|---------|---------|-----|--|--|--|--|--|--|--|-------|---------|
 *      interval, counted from creation     rush_interval, counted back from the end
 */
#pragma once

#include "rankfeed/store/v1/records.pb.h"

/* The first refresh time after `ms`. */
int64_t cadence_next(const Cadence *cadence, int64_t ms);
