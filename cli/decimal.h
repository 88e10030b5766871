/* Scores as people write them: with a board's `decimals` of 1, the stored 3955 is "395.5". */
#pragma once

#include "base/bytes.h"

/* Never rounds. Returns NULL, or the rest of a sentence that says what is wrong with `text`. */
const char *decimal_parse(struct bytes text, int decimals, int64_t *score);

const char *decimal_format(struct arena *arena, int64_t score, int decimals);
