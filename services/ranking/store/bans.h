/* The members that are hidden on a board, in all its periods. A new row takes its ban from here. */
#pragma once

#include "ranking/store/scores.h"

const struct error *bans_set(struct store store, struct arena *arena, struct bytes member,
                             bool banned);

/* Makes hidden those of the rows that exist and are banned on any of the boards. */
const struct error *bans_apply(const struct store *stores, size_t store_count, struct arena *arena,
                               struct live_row *rows, size_t count);

const struct error *bans_delete(struct store store, struct arena *arena);
