/* The recipe: what a good engineer would write directly on Redis, served through Rankfeed's own
 * RPC layer and messages. It does less than Rankfeed (no tie-breaks, exact int64, request ids,
 * tokens or durable delivery), and is never slowed to flatter it. */
#pragma once

#include "service/service.h"

void recipe_add_ranking(const struct service *service);

static inline struct bytes recipe_key(struct arena *arena, const char *kind, struct bytes id) {
    return bytes_join(arena, BYTES_LIST(bytes_of(kind), id));
}
