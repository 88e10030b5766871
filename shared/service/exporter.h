/* Serves /metrics over HTTP. */
#pragma once

#include "base/address.h"
#include "base/error.h"
#include "base/metrics.h"

/* Until `arena` is freed. If the address has port 0, it gets the one that was picked. */
const struct error *exporter_start(struct arena *arena, struct address *address,
                                   enum metric_scope scope);
