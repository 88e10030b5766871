/* Folding a snapshot's deltas into a new base, in the background, while refreshes go on.
 *
 *     copy version N into a base -> announce it -> replicas warm it -> carry over the deltas since
 *     N -> swap the manifest
 *
 * The deltas since N apply to the new base as they are, because it is the same list as version N.
 * So a fold changes neither rows nor version. */
#pragma once

#include "scheduler/edition.h"
#include "scheduler/orders.h"

/* What a snapshot's deltas cost, in bytes. */
size_t fold_weight(const Manifest *manifest);

/* Of the weight at which they are folded. */
size_t fold_percent(const Manifest *manifest);

/* They may weigh this much while a fold catches up. */
size_t fold_most_weight(const Manifest *manifest);

/* Starts one if it is time. It ends by putting an urgent mark on the board. */
const struct error *fold_if_due(struct edition *edition, struct arena *arena,
                                const struct situation *situation);
