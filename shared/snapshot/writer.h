/* Turns sorted rows into the bytes of a base. It does no I/O, and may run off the loop. */
#pragma once

#include "snapshot/format.h"

struct writer;

struct writer *writer_new(uint64_t base_id, uint64_t seed);
void writer_free(struct writer *writer);

/* Takes the next rows in order, and appends to `out` the buckets that they complete. */
void writer_add(struct writer *writer, GByteArray *out, const struct row *rows, size_t count);

/* After the last rows: appends the next block. Returns false once it was the last. */
bool writer_finish_step(struct writer *writer, GByteArray *out);

/* After the last step. */
Base writer_base(const struct writer *writer);
