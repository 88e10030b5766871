/* A file or standard input, gzipped or not, as UTF-8. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

struct input;

/* A `path` of "-" is standard input. `encoding` is null for UTF-8. It is closed with `arena`. */
const struct error *input_open(struct arena *arena, const char *path, const char *encoding,
                               struct input **input);

/* The next piece, which is good until the next call. The first has 64 KiB or all that there is, and
 * no byte order mark. Empty at the end, and after a fault. */
struct bytes input_next(struct input *input);

/* Null, or why it ended early. */
const char *input_fault(const struct input *input);

/* How much of it has been read, from 0 to 1. Negative if that is not known. */
double input_share(const struct input *input);

struct bytes without_byte_order_mark(struct bytes text);
