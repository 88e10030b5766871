/* Text for a terminal. */
#pragma once

#include "base/bytes.h"

/* `cells` holds the heading, then one row after another. `alignment` has a letter for each
 * column: 'l' or 'r'. */
void print_table(const char *alignment, const char *const *cells, size_t rows);

/* Users' bytes as one line of text, with nothing in it that a terminal would act on. */
const char *printable(struct arena *arena, struct bytes text);
