/* Brings the agenda in line with a board's definition and with the calendar. */
#pragma once

#include "ranking/boards/boards.h"

/* Does a bounded part of it. `next_ms` is when to go on, or NEVER_MS. */
const struct error *tend_board(struct boards *boards, struct arena *arena, struct subject subject,
                               int64_t *next_ms);

/* Whether every period that a periodic board will have has been enrolled. */
const struct error *tend_has_finished(struct boards *boards, struct arena *arena,
                                      struct board *board, bool *finished);
