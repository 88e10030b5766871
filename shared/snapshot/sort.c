#include "snapshot/sort.h"

#include "snapshot/bucket.h"

#include <stdlib.h>

enum {
    DIGIT_BITS = 8,
    DIGIT_VALUES = 1 << DIGIT_BITS,
    SUMMARY_BITS = 32,
    DIGITS = SUMMARY_BITS / DIGIT_BITS,
    PARTS = ROW_KEYS + 1,
};

static size_t digit_of(uint64_t word, size_t digit) {
    return word >> (SUMMARY_BITS + digit * DIGIT_BITS) & (DIGIT_VALUES - 1);
}

void sort_by_upper_half(uint64_t *words, size_t count) {
    size_t counts[DIGITS][DIGIT_VALUES] = {};
    for (size_t i = 0; i < count; i++) {
        for (size_t digit = 0; digit < DIGITS; digit++) {
            counts[digit][digit_of(words[i], digit)]++;
        }
    }
    /* An even number of passes, so the last lands in `words`. */
    g_autofree uint64_t *spare = g_new(uint64_t, count);
    for (size_t digit = 0; digit < DIGITS; digit++) {
        const uint64_t *from = digit % 2 ? spare : words;
        uint64_t *to = digit % 2 ? words : spare;
        size_t starts[DIGIT_VALUES] = {};
        for (size_t value = 1; value < DIGIT_VALUES; value++) {
            starts[value] = starts[value - 1] + counts[digit][value - 1];
        }
        for (size_t i = 0; i < count; i++) {
            to[starts[digit_of(from[i], digit)]++] = from[i];
        }
    }
}

/* The row's keys, then the first bytes of its id that can differ from another's. */
static uint64_t part_of(const struct row *row, size_t part, size_t common_prefix) {
    if (part < ROW_KEYS) {
        return row->keys[part];
    }
    uint64_t head = 0;
    for (size_t i = common_prefix; i < common_prefix + SUMMARY_BITS / 8; i++) {
        head = head << 8 | (i < row->member.size ? (uint8_t)row->member.data[i] : 0);
    }
    return head;
}

/* Gives each row the 32 leading bits in which these rows differ. Rows with different summaries
 * sort as their summaries do. */
static void summarize(const struct row *rows, size_t count, uint64_t *summaries) {
    unsigned room = SUMMARY_BITS;
    for (size_t part = 0; part < PARTS && room > 0; part++) {
        size_t common_prefix = part == ROW_KEYS ? rows_common_prefix(rows, count).size : 0;
        uint64_t least = UINT64_MAX;
        uint64_t most = 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t value = part_of(&rows[i], part, common_prefix);
            least = MIN(least, value);
            most = MAX(most, value);
        }
        if (most <= least) {
            continue;
        }
        unsigned needed = 64 - (unsigned)__builtin_clzll(most - least);
        unsigned taken = MIN(needed, room);
        room -= taken;
        for (size_t i = 0; i < count; i++) {
            uint64_t value = part_of(&rows[i], part, common_prefix) - least;
            summaries[i] |= value >> (needed - taken) << (SUMMARY_BITS + room);
        }
    }
}

static int compare_rows(const void *a, const void *b) {
    return row_compare(a, b);
}

void sort_rows(struct row *rows, size_t count) {
    g_autofree uint64_t *order = g_new(uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
    }
    summarize(rows, count, order);
    sort_by_upper_half(order, count);

    g_autofree struct row *unsorted = g_memdup2(rows, count * sizeof *rows);
    for (size_t start = 0, end = 0; start < count; start = end) {
        for (; end < count && order[end] >> SUMMARY_BITS == order[start] >> SUMMARY_BITS; end++) {
            rows[end] = unsorted[(uint32_t)order[end]];
        }
        if (end - start > 1) {
            qsort(&rows[start], end - start, sizeof *rows, compare_rows);
        }
    }
}
