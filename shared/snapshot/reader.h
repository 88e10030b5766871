/* A base as a ranked list. */
#pragma once

#include "rank/list.h"
#include "snapshot/blocks.h"

/* `blocks` must last as long as `arena`. */
const struct list *reader_open(struct arena *arena, struct blocks *blocks);
