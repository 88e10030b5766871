/* Scores as people write them: with a board's `decimals` of 1, the stored 3955 is "395.5". */
#pragma once

#include "base/bytes.h"
#include "cli/text/reading.h"

enum decimal_mark { MARK_POINT, MARK_COMMA };

/* Never rounds. Digits may be grouped by the other mark, by spaces or by apostrophes. */
struct reading decimal_read(struct bytes text, int decimals, enum decimal_mark mark);

/* With a sign and a point. */
enum { DECIMAL_MOST_BYTES = BYTES_DECIMAL_MAX + 2 };

/* Returns what it wrote at `out`. */
struct bytes decimal_put(char *out, int64_t score, int decimals);

const char *decimal_format(struct arena *arena, int64_t score, int decimals);
