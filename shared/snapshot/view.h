/* What callers are told of a period. */
#pragma once

#include "snapshot/manifest.h"

#include "rankfeed/v1/board.pb-c.h"

/* Without a manifest, the view of a live board. Its caller sets `as_of_time`. */
Rankfeed__V1__View *view_of_manifest(struct arena *arena, const Manifest *manifest,
                                     const Cadence *cadence, int64_t total);

const struct error *view_not_kept(struct arena *arena);
