/* Reaching a primary, and making sure that it is fit to use. Private to this directory. */
#pragma once

#include "redis/link.h"

/* Gives a link that does not block, or an error like link_open's. */
const struct error *dial(struct arena *arena, const struct target *target, const char *address,
                         struct link **link);
