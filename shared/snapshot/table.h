/* Rows of 64-bit numbers, each column stored as the distance from its minimum in as few bytes as
 * it needs. Any cell can be read in place, so a cached table is as small as a stored one.
 *
 *     count:4  (minimum:8 width:1) for each column  records  padding:8        little-endian
 */
#pragma once

#include "base/bytes.h"

#include <glib.h>

enum { TABLE_MOST_COLUMNS = 4 };

struct table {
    size_t count;
    size_t stride;
    const char *records;
    struct column {
        uint64_t minimum;
        uint64_t mask;
        size_t offset;
    } columns[TABLE_MOST_COLUMNS];
};

/* `cells` holds one row after another. */
void table_encode(GByteArray *out, const uint64_t *cells, size_t count, size_t columns);

/* Reads the table at the front of `bytes`, and leaves there what follows it. */
bool table_open(struct bytes *bytes, size_t columns, struct table *table);

static inline uint64_t table_get(const struct table *table, size_t row, size_t column) {
    const struct column *layout = &table->columns[column];
    uint64_t word = 0;
    memcpy(&word, table->records + row * table->stride + layout->offset, sizeof word);
    return layout->minimum + (GUINT64_FROM_LE(word) & layout->mask);
}

/* For a column of running totals: where this row's share begins. */
static inline uint64_t table_get_previous(const struct table *table, size_t row, size_t column) {
    return row > 0 ? table_get(table, row - 1, column) : 0;
}

/* Grows `out` by `size` bytes, for the caller to fill. */
static inline char *byte_array_extend(GByteArray *out, size_t size) {
    guint start = out->len;
    return (char *)g_byte_array_set_size(out, start + (guint)size)->data + start;
}

/* Taking an id or an entry out of a block never makes it longer. */
static inline void byte_array_pad(GByteArray *out, size_t size) {
    g_assert(out->len <= size);
    size_t padding = size - out->len;
    memset(byte_array_extend(out, padding), 0, padding);
}
