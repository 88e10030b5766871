/* Storing a new base. Publishing or abandoning the draft is the caller's step. */
#pragma once

#include "rank/list.h"
#include "scheduler/final_rows.h"
#include "scheduler/ledger.h"
#include "scheduler/source.h"

/* Scans the source, which has about this many members, and sorts its rows. Unless `final` is null,
 * the base is a final's, and its rows pass through that. */
const struct error *build_from_source(struct draft *draft, struct arena *arena,
                                      const struct source *source, size_t members,
                                      struct final_rows *final, Base *base);

const struct error *build_from_list(struct draft *draft, struct arena *arena,
                                    const struct list *list, struct final_rows *final, Base *base);
