#include "snapshot/sorter.h"

#include "snapshot/sort.h"
#include "snapshot/table.h"

enum {
    ROWS_PER_RANGE = 16 * 1024,
    SAMPLES_PER_RANGE = 4,
    KEYS_SIZE = ROW_KEYS * sizeof(uint64_t),
};

struct range {
    GByteArray *packed; /* For each row: its keys, a byte of length, and its id. */
    size_t count;
};

struct sorter {
    struct arena *arena;
    size_t expected_rows;
    struct range *ranges;
    struct row *first_rows; /* Where each range but the first begins. */
    size_t range_count;
    size_t next_range;
    GArray *sorted;
};

struct sorter *sorter_new(size_t expected_rows) {
    struct arena *arena = arena_new();
    struct sorter *sorter = ARENA_NEW(arena, struct sorter, 1);
    sorter->arena = arena;
    sorter->expected_rows = expected_rows;
    sorter->sorted = g_array_new(FALSE, FALSE, sizeof(struct row));
    return sorter;
}

void sorter_free(struct sorter *sorter) {
    for (size_t i = 0; i < sorter->range_count; i++) {
        g_clear_pointer(&sorter->ranges[i].packed, g_byte_array_unref);
    }
    g_array_unref(sorter->sorted);
    arena_free(sorter->arena);
}

static void choose_ranges(struct sorter *sorter, struct row *sample, size_t sample_count) {
    size_t count =
        1 + MIN(sorter->expected_rows / ROWS_PER_RANGE, sample_count / SAMPLES_PER_RANGE);
    sorter->range_count = count;
    sorter->ranges = ARENA_NEW(sorter->arena, struct range, count);
    sorter->first_rows = ARENA_NEW(sorter->arena, struct row, count);
    sort_rows(sample, sample_count);
    for (size_t i = 0; i < count; i++) {
        sorter->ranges[i].packed = g_byte_array_new();
        sorter->first_rows[i] = sample[i * sample_count / count];
        sorter->first_rows[i].member = bytes_copy(sorter->arena, sorter->first_rows[i].member);
    }
}

static struct range *range_of(const struct sorter *sorter, const struct row *row) {
    size_t low = 0;
    for (size_t count = sorter->range_count; count > 1; count -= count / 2) {
        low += row_compare(&sorter->first_rows[low + count / 2], row) <= 0 ? count / 2 : 0;
    }
    return &sorter->ranges[low];
}

void sorter_add(struct sorter *sorter, struct row *rows, size_t count) {
    if (sorter->range_count == 0 && count > 0) {
        choose_ranges(sorter, rows, count);
    }
    for (const struct row *row = rows; row < rows + count; row++) {
        struct range *range = range_of(sorter, row);
        char *at = byte_array_extend(range->packed, KEYS_SIZE + 1 + row->member.size);
        at = mempcpy(at, row->keys, KEYS_SIZE);
        *at++ = (char)row->member.size;
        memcpy(at, row->member.data, row->member.size);
        range->count++;
    }
}

static void unpack_range(const struct range *range, struct row *rows) {
    const char *at = (const char *)range->packed->data;
    for (struct row *row = rows; row < rows + range->count; row++) {
        memcpy(row->keys, at, KEYS_SIZE);
        row->member = (struct bytes){at + KEYS_SIZE + 1, (uint8_t)at[KEYS_SIZE]};
        at = row->member.data + row->member.size;
    }
}

size_t sorter_next(struct sorter *sorter, struct row **rows) {
    while (sorter->next_range < sorter->range_count) {
        if (sorter->next_range > 0) {
            g_clear_pointer(&sorter->ranges[sorter->next_range - 1].packed, g_byte_array_unref);
        }
        const struct range *range = &sorter->ranges[sorter->next_range++];
        if (range->count > 0) {
            struct row *sorted =
                (void *)g_array_set_size(sorter->sorted, (guint)range->count)->data;
            unpack_range(range, sorted);
            sort_rows(sorted, range->count);
            *rows = sorted;
            return range->count;
        }
    }
    return 0;
}
