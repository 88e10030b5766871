/* Which periods of its sources a rollup's period draws on, and the reverse. */
#pragma once

#include "ranking/boards/edition.h"

/* One source's periods, from `first` to `last`. There are none if their labels are reversed. */
struct share {
    struct board *source;
    const Rankfeed__V1__RollupSource *terms;
    struct period first;
    struct period last;
};

/* The rollup's period must have both bounds if the source is periodic. */
struct share share_of(const struct board *rollup, struct period period, struct board *source,
                      const Rankfeed__V1__RollupSource *terms);

int64_t share_weight(const struct share *share, struct arena *arena, int64_t label);

/* Leaves out sources that have been deleted. */
struct plan {
    struct share *shares;
    size_t count;
};

const struct error *plan_make(struct boards *boards, struct arena *arena,
                              const struct board *rollup, struct period period, struct plan *plan);

/* Changes when the rows that the plan gives would. */
uint64_t plan_recipe(const struct plan *plan, struct arena *arena);

struct fed_period {
    struct board *rollup;
    struct period period;
};

struct fed_periods {
    struct fed_period *at;
    size_t count;
};

/* The rollups' periods that draw on this edition, have begun, and are not final. */
const struct error *plan_fed_periods(const struct edition *edition, struct arena *arena,
                                     struct fed_periods *fed);

static inline struct subject fed_subject(const struct fed_period *fed) {
    return board_subject(fed->rollup, fed->period.label);
}
