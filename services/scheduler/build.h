/* Storing a new base. Publishing or abandoning the draft is the caller's step. */
#pragma once

#include "rank/list.h"
#include "scheduler/ledger.h"
#include "scheduler/source.h"

/* Sees the rows in order, off the loop, and returns how many it leaves. Zeroed, it leaves all. */
struct row_filter {
    size_t (*pass)(void *context, struct row *rows, size_t count);
    void *context;
};

/* Scans the source, which has about this many members, and sorts its rows. */
const struct error *build_from_source(struct draft *draft, struct arena *arena,
                                      const struct source *source, size_t members,
                                      struct row_filter filter, Base *base);

const struct error *build_from_list(struct draft *draft, struct arena *arena,
                                    const struct list *list, struct row_filter filter, Base *base);
