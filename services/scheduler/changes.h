/* What has been written to a board since a cursor: the last row of each member. */
#pragma once

#include "rank/splice.h"
#include "scheduler/source.h"

struct changes {
    /* They are not all in the log, or not worth reading. Then the rest is not set. */
    bool too_many;

    struct live_row *rows;
    size_t count;
    size_t size; /* The sum of their change_size. */
    struct bytes cursor;
    int64_t as_of_ms;
};

/* About what a row takes in a delta. */
static inline size_t change_size(const struct row *row) {
    return row->member.size + 12;
}

/* Reads to the log's end: a scan may have seen a later row than an early page holds. Everything
 * before `cursor` must have been published, and is dropped from the log. */
const struct error *changes_read(const struct source *source, struct arena *arena,
                                 struct bytes cursor, size_t most_size, struct changes *changes);
