/* A new base from a source's rows: scan, sort, and store. Publishing it is the caller's step. */
#pragma once

#include "scheduler/ledger.h"
#include "scheduler/source.h"

const struct error *build_base(struct ledger ledger, const struct source *source,
                               struct arena *arena, Base *base);
