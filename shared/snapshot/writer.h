/* Turns sorted rows into the bytes of a base. It does no I/O, and may run off the loop. */
#pragma once

#include "snapshot/format.h"
#include "snapshot/sorter.h"

struct writer;

/* `sorter` has all its rows, and outlives the writer. */
struct writer *writer_new(struct sorter *sorter, uint64_t base_id);
void writer_free(struct writer *writer);

/* Appends the base's next few blocks to `out`. Returns false once they were the last. */
bool writer_step(struct writer *writer, GByteArray *out);

/* After the last step. */
Base writer_base(const struct writer *writer);
