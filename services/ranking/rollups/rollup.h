/* A rollup's rows, computed from its sources'. They are as the functions of edition.h. */
#pragma once

#include "ranking/boards/edition.h"

/* `origins` may be null. It gets the scores that each row's time is from, or null. */
const struct error *rollup_get(const struct edition *edition, struct arena *arena,
                               struct live_row *rows, size_t count, struct scores **origins);

const struct error *rollup_scan(const struct edition *edition, struct arena *arena,
                                struct slice slice, struct row **rows, size_t *count);

const struct error *rollup_changes(const struct edition *edition, struct arena *arena,
                                   struct bytes cursor, bool trim, struct score_changes *changes);
