/* HOST:PORT, where an IPv6 host may be in brackets. */
#pragma once

#include "base/arena.h"

struct address {
    const char *host; /* Without brackets. */
    int port;
};

bool address_parse(struct arena *arena, const char *text, struct address *address);

/* Only where no lookup is needed to tell. */
bool address_is_loopback(struct address address);

/* Empty if it has no host. */
const char *address_text(struct arena *arena, struct address address);
