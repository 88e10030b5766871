/* A final's rows whose ids have been erased. They are stored with an empty id, which does not say
 * where they sort, so readers see a stand-in that does. */
#pragma once

#include "rank/list.h"

/* `under` is only asked to place rows by their keys, so it need not order ids. */
const struct list *blanks_open(struct arena *arena, const struct list *under);

bool blanks_is_stand_in(struct bytes member);
