/* A split moves members between two cells that end in the same bits, so a slice is some whole
 * cells, or part of one. It is read again if those turn out to have changed meanwhile. */
#include "ranking/store/score_layout.h"

/* Other calls' commands queue behind these. */
enum { CELLS_AT_ONCE = 32 };

struct cell_run {
    uint32_t first;
    uint32_t step;
    uint32_t count;
};

/* One partition's share of the slice. */
struct share {
    struct scanned *part;
    struct partition *partition;
    struct slice slice; /* Less the partition's bits. */
    struct cell_run run;
    struct redis_command **cells;
    struct redis_command *check;
};

static uint32_t last_bits(uint64_t value, uint32_t bits) {
    return (uint32_t)value & ((UINT32_C(1) << bits) - 1);
}

static struct cell_run cells_of(struct slice slice, uint32_t cells) {
    uint32_t step = UINT32_C(1) << slice.bits;
    return step > cells
               ? (struct cell_run){cell_of(slice.value, cells), step, 1}
               : (struct cell_run){slice.value, step, (cells - slice.value - 1) / step + 1};
}

static void add_shares(GArray *shares, struct scanned *part, struct slice slice) {
    uint32_t shift = MIN(slice.bits, part->scores->store.partition_bits);
    for (size_t number = last_bits(slice.value, shift); number < part->scores->partition_count;
         number += (size_t)1 << shift) {
        struct share share = {part, &part->scores->partitions[number],
                              .slice = {slice.bits - shift, slice.value >> shift}};
        g_array_append_val(shares, share);
    }
}

static const struct error *read_cells(struct arena *arena, struct share *first, struct share *end) {
    const struct error *error = nullptr;
    size_t sent = 0;
    for (struct share *share = first; !error && share < end; share++) {
        struct partition *partition = share->partition;
        share->run = cells_of(share->slice, partition->cells);
        share->cells = ARENA_NEW(arena, struct redis_command *, share->run.count);
        for (uint32_t i = 0; !error && i < share->run.count; i++) {
            struct bytes key = cell_key(arena, partition, share->run.first + i * share->run.step);
            share->cells[i] =
                redis_read(partition->scores->store.redis, arena, "HGETALL", key, BYTES_NONE);
            error = ++sent % CELLS_AT_ONCE == 0 ? redis_wait(share->cells[i], nullptr) : nullptr;
        }
    }
    for (struct share *share = first; !error && share < end; share++) {
        error = redis_wait_all(share->cells, share->run.count);
    }
    for (struct share *share = first; !error && share < end; share++) {
        share->check = partition_ask_cells(share->partition, arena);
    }
    return error;
}

static const struct error *check_cells(struct share *first, struct share *end, bool *unchanged) {
    const struct error *error = nullptr;
    *unchanged = true;
    for (struct share *share = first; !error && share < end; share++) {
        uint32_t cells = 0;
        error = partition_take_cells(share->partition, share->check, &cells);
        struct cell_run now = cells_of(share->slice, cells);
        *unchanged &= now.first == share->run.first && now.count == share->run.count;
    }
    return error;
}

static const struct error *count_rows(const struct share *share, size_t *count) {
    const struct error *error = nullptr;
    for (uint32_t i = 0; !error && i < share->run.count; i++) {
        const struct reply *cell = nullptr;
        error = redis_wait(share->cells[i], &cell);
        *count += cell->count / 2;
    }
    return error;
}

static const struct error *take_rows(struct arena *arena, const struct share *share,
                                     bool with_hidden) {
    struct scanned *part = share->part;
    const struct error *error = nullptr;
    for (uint32_t i = 0; !error && i < share->run.count; i++) {
        const struct reply *cell = nullptr;
        error = redis_wait(share->cells[i], &cell);
        for (size_t j = 0; !error && j + 1 < cell->count; j += 2) {
            struct live_row row = {.row.member = cell->items[j].text};
            struct bytes stored = cell->items[j + 1].text;
            error = score_decode(arena, part->scores->store, stored, &row);
            if (!error && (row.exists || (row.hidden && with_hidden)) &&
                last_bits(bytes_get_number(stored.data, STORED_HASH_SIZE), share->slice.bits) ==
                    share->slice.value) {
                part->rows[part->count++] = row.row;
            }
        }
    }
    return error;
}

const struct error *scores_scan(struct arena *arena, struct scanned *parts, size_t count,
                                struct slice slice, bool with_hidden) {
    g_autoptr(GArray) shares = g_array_sized_new(FALSE, FALSE, sizeof(struct share), 1);
    for (size_t i = 0; i < count; i++) {
        add_shares(shares, &parts[i], slice);
    }
    struct share *first = (void *)shares->data;
    struct share *end = first + shares->len;
    const struct error *error = nullptr;
    for (bool unchanged = false; !error && !unchanged;) {
        error = read_cells(arena, first, end);
        error = error ? error : check_cells(first, end, &unchanged);
    }
    for (struct share *share = first; !error && share < end; share++) {
        error = count_rows(share, &share->part->count);
    }
    for (size_t i = 0; i < count; i++) {
        parts[i].rows = arena_alloc(arena, parts[i].count * sizeof(struct row));
        parts[i].count = 0;
    }
    for (struct share *share = first; !error && share < end; share++) {
        error = take_rows(arena, share, with_hidden);
    }
    return error;
}
