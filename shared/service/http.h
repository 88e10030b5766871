#pragma once

#include "base/address.h"

#include <event2/http.h>

/* A server for GET requests, until `arena` is freed. A port of 0 is replaced by the one that it
 * gets. Null if it cannot listen. */
struct evhttp *http_listen(struct arena *arena, struct address *address);
