/* Taking erased ids out of a period's log, and out of a snapshot that is not final, where they
 * lie. The members' rows are gone already, so the cost follows the erasures, and the changes since
 * the last fold.
 *
 *     take some requests -> note the log's end -> have every snapshot that reads the log refreshed
 *     -> clear the log up to there -> fence off older folds -> blank the rows -> drop the requests
 *
 * The waiting is done in the background, and the rest by a visit. Every step can be repeated. */
#pragma once

#include "scheduler/edition.h"
#include "scheduler/orders.h"

/* Does what is due, and brings `alarm_ms` forward while requests are left. */
const struct error *scrub_advance(struct edition *edition, struct arena *arena,
                                  struct situation *situation, int64_t *alarm_ms);
