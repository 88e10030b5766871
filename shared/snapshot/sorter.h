/* Sorts a whole board. Rows are dealt into ranges as they arrive, and each range is then small
 * enough to be sorted inside the processor's cache. */
#pragma once

#include "rank/row.h"

struct sorter;

struct sorter *sorter_new(size_t expected_rows);
void sorter_free(struct sorter *sorter);

/* Copies the rows, and may reorder the array. The first rows added choose the ranges, so they
 * should be a fair sample; if not, sorting is only slower. */
void sorter_add(struct sorter *sorter, struct row *rows, size_t count);

/* The next rows in order, good until the next call. Returns 0 at the end. */
size_t sorter_next(struct sorter *sorter, struct row **rows);
