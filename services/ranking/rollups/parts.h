/* The editions that a rollup's edition is made of, and how their rows add up. */
#pragma once

#include "ranking/rollups/plan.h"

struct part {
    struct subject subject;
    struct scores *scores;
    struct directions directions;
    int64_t weight;
};

struct parts {
    struct part *at; /* Those that are enrolled, and that no boost leaves out. */
    size_t count;
    struct store *boards; /* Whose bans count: the rollup and its sources. */
    size_t board_count;
};

const struct error *parts_open(const struct edition *edition, struct arena *arena,
                               struct parts *parts);

/* Arenas align to 8. */
typedef __int128 wide_int [[gnu::aligned(8)]];

/* One member's rows so far. Zeroed, there are none. */
struct tally {
    wide_int score;
    wide_int subscore;
    int64_t time_ms;
    const struct part *origin; /* Of the time. */
};

void tally_add(struct tally *tally, const struct board *rollup, const struct part *part,
               const struct row *row);

struct row tally_row(const struct tally *tally, const struct board *rollup, struct bytes member);
