/* From positions to ranks. Rows with the same score and subscore form a class, and tie. */
#pragma once

#include "rank/list.h"

/* Numbered as in rankfeed.v1.Ties. */
enum ties {
    TIES_ORDINAL = 1,
    TIES_COMPETITION,
    TIES_DENSE,
};

/* Numbers rows that come one after another. */
struct ranker {
    enum ties ties;
    int64_t position; /* Of the next row. */
    int64_t rank;     /* Of the last row, or of the first before it is taken. */
    bool began;
    struct row last;
};

static inline struct ranker ranker_from(enum ties ties, int64_t position, int64_t rank) {
    return (struct ranker){.ties = ties, .position = position, .rank = rank};
}

static inline int64_t ranker_next(struct ranker *ranker, const struct row *row) {
    ranker->position++;
    if (ranker->began && (ranker->ties == TIES_ORDINAL || !rows_tie(&ranker->last, row))) {
        ranker->rank = ranker->ties == TIES_DENSE ? ranker->rank + 1 : ranker->position;
    }
    ranker->began = true;
    ranker->last = *row;
    return ranker->rank;
}

/* Given rows of the list and their positions, leaves in each position the rank less one. */
const struct error *list_rank(const struct list *list, struct arena *arena, enum ties ties,
                              struct placed_row *rows, size_t count);
