#include "snapshot/table.h"

enum {
    COUNT_SIZE = 4,
    WORD_SIZE = 8,
    COLUMN_HEADER_SIZE = WORD_SIZE + 1,
};

/* Always touches a whole word, which the padding allows for. */
static char *put(char *out, uint64_t number, size_t width) {
    uint64_t word = GUINT64_TO_LE(number);
    memcpy(out, &word, sizeof word);
    return out + width;
}

static uint64_t get(const char *in) {
    uint64_t word = 0;
    memcpy(&word, in, sizeof word);
    return GUINT64_FROM_LE(word);
}

void table_encode(GByteArray *out, const uint64_t *cells, size_t count, size_t columns) {
    uint64_t minimums[TABLE_MOST_COLUMNS];
    size_t widths[TABLE_MOST_COLUMNS];
    size_t stride = 0;
    for (size_t column = 0; column < columns; column++) {
        uint64_t least = count ? cells[column] : 0;
        uint64_t most = least;
        for (size_t row = 1; row < count; row++) {
            least = MIN(least, cells[row * columns + column]);
            most = MAX(most, cells[row * columns + column]);
        }
        minimums[column] = least;
        widths[column] = most == least ? 0 : WORD_SIZE - (size_t)__builtin_clzll(most - least) / 8;
        stride += widths[column];
    }

    char *at = byte_array_extend(out, COUNT_SIZE + columns * COLUMN_HEADER_SIZE + count * stride +
                                          WORD_SIZE);
    at = put(at, count, COUNT_SIZE);
    for (size_t column = 0; column < columns; column++) {
        at = put(at, minimums[column], WORD_SIZE);
        at = put(at, widths[column], 1);
    }
    for (size_t row = 0; row < count; row++) {
        for (size_t column = 0; column < columns; column++) {
            at = put(at, *cells++ - minimums[column], widths[column]);
        }
    }
    put(at, 0, WORD_SIZE);
}

bool table_open(struct bytes *bytes, size_t columns, struct table *table) {
    size_t header_size = COUNT_SIZE + columns * COLUMN_HEADER_SIZE;
    if (bytes->size < header_size + WORD_SIZE) {
        return false;
    }
    table->count = (uint32_t)get(bytes->data);
    table->stride = 0;
    table->records = bytes->data + header_size;
    for (size_t column = 0; column < columns; column++) {
        const char *header = bytes->data + COUNT_SIZE + column * COLUMN_HEADER_SIZE;
        size_t width = (uint8_t)header[WORD_SIZE];
        if (width > WORD_SIZE) {
            return false;
        }
        table->columns[column] = (struct column){
            .minimum = get(header),
            .mask = width ? UINT64_MAX >> (64 - 8 * width) : 0,
            .offset = table->stride,
        };
        table->stride += width;
    }
    size_t size = header_size + table->count * table->stride + WORD_SIZE;
    if (size > bytes->size) {
        return false;
    }
    *bytes = bytes_after(*bytes, size);
    return true;
}
