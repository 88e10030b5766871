/* Taking a member out of rankings: for one period, or by a ban. */
#pragma once

#include "ranking/boards/edition.h"

const struct error *moderation_remove(const struct edition *edition, struct arena *arena,
                                      struct bytes member, bool *removed);

/* Repeating it completes one that broke off. */
const struct error *moderation_ban(struct boards *boards, struct arena *arena, struct board *board,
                                   struct bytes member, bool banned);
