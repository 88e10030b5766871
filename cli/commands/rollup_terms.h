#pragma once

#include "cli/invocation.h"

#define ROLLUP_TERM_FLAGS                                                                          \
    FLAG("weight", nullptr, "Multiplies a source's scores, or those of all",                       \
         .placeholder = "[SOURCE=]N"),                                                             \
        FLAG("boost", nullptr, "The weight of one period. 0 leaves it out",                        \
             .placeholder = "[SOURCE@]TIME=N")

bool rollup_terms_given(const struct invocation *invocation);

/* Applies --weight, --last-periods, --no-boosts and --boost to the sources. `rollup` may be null.
 */
const struct error *rollup_terms_apply(struct invocation *invocation, Rankfeed__V1__Rollup *rollup);
