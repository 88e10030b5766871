/* Sorting in memory, several times faster than qsort. */
#pragma once

#include "rank/row.h"

/* By the upper 32 bits alone. */
void sort_by_upper_half(uint64_t *words, size_t count);

void sort_rows(struct row *rows, size_t count);
