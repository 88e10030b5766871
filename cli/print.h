/* Text for a terminal. */
#pragma once

#include "base/bytes.h"

#include "rankfeed/v1/board.pb-c.h"

/* `cells` holds the heading, then one row after another. `alignment` has a letter for each
 * column: 'l' or 'r'. */
void print_table(const char *alignment, const char *const *cells, size_t rows);

/* Users' bytes as one line of text, with nothing in it that a terminal would act on. */
const char *printable(struct arena *arena, struct bytes text);

/* A sentence on the state that a reply was read from. */
const char *printable_view(struct arena *arena, const Rankfeed__V1__View *view);
