/* Reads use plain commands, which cost Redis far less than scripts. A member is in exactly one
 * cell, so a hit is always right. A miss is right only if the partition has not split since this
 * replica last looked, which is checked afterwards. */
#include "ranking/score_layout.h"

enum {
    CELLS_PER_SCAN_PAGE = 256,
    /* Other calls' commands queue behind these. */
    CELLS_AT_ONCE = 32,
};

struct lookup {
    struct live_row *live;
    uint64_t hash;
    struct partition *partition;
    uint32_t cells;
    struct redis_command *command;
};

/* Leaves in `lookups` those that found nothing. */
static const struct error *look_in_cells(struct scores *scores, struct arena *arena,
                                         struct lookup *lookups, size_t *count) {
    struct lookup *end = lookups + *count;
    for (struct lookup *lookup = lookups; lookup < end; lookup++) {
        lookup->cells = lookup->partition->cells;
        struct bytes key = cell_key(arena, lookup->partition, cell_of(lookup->hash, lookup->cells));
        lookup->command =
            redis_read(scores->redis, arena, "HGET", key, BYTES_LIST(lookup->live->row.member));
    }
    const struct error *error = NULL;
    *count = 0;
    for (struct lookup *lookup = lookups; !error && lookup < end; lookup++) {
        struct live_row *live = lookup->live;
        const struct reply *stored = NULL;
        error = redis_wait(lookup->command, &stored);
        live->exists = stored->type == REPLY_STRING;
        if (live->exists) {
            error = score_decode(arena, scores, live->row.member, stored->text, &live->row);
        } else {
            lookups[(*count)++] = *lookup;
        }
    }
    return error;
}

/* Leaves in `lookups` those that may have looked in the wrong cell. */
static const struct error *confirm_misses(struct arena *arena, struct lookup *lookups,
                                          size_t *count) {
    struct lookup *end = lookups + *count;
    for (struct lookup *lookup = lookups; lookup < end; lookup++) {
        lookup->command = partition_ask_cells(lookup->partition, arena);
    }
    const struct error *error = NULL;
    *count = 0;
    for (struct lookup *lookup = lookups; !error && lookup < end; lookup++) {
        uint32_t cells_now = 0;
        error = partition_take_cells(lookup->partition, lookup->command, &cells_now);
        if (cell_of(lookup->hash, cells_now) != cell_of(lookup->hash, lookup->cells)) {
            lookups[(*count)++] = *lookup;
        }
    }
    return error;
}

const struct error *scores_get(struct scores *scores, struct arena *arena, struct live_row *rows,
                               size_t count) {
    const struct error *error = redis_await_room(scores->redis, count);
    struct lookup *lookups = arena_alloc(arena, count * sizeof *lookups);
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = bytes_hash(rows[i].row.member, 0);
        lookups[i] = (struct lookup){
            .live = &rows[i], .hash = hash, .partition = partition_of(scores, hash)};
    }
    while (!error && count > 0) {
        error = look_in_cells(scores, arena, lookups, &count);
        error = error ? error : confirm_misses(arena, lookups, &count);
    }
    return error;
}

/* A scan divides the partition by the cells that it had at the start. A page is some of those,
 * with all the cells split from them since. */
struct scan_page {
    uint32_t first_cells;
    uint32_t first;
    uint32_t end;
};

static bool page_holds(struct scan_page page, uint32_t cell) {
    uint32_t ancestor = cell_of(cell, page.first_cells);
    return ancestor >= page.first && ancestor < page.end;
}

static bool page_split_between(struct scan_page page, uint32_t cells_before, uint32_t cells_after) {
    for (uint32_t cell = cells_before; cell < cells_after; cell++) {
        if (page_holds(page, cell)) {
            return true;
        }
    }
    return false;
}

static const struct error *read_page(const struct partition *partition, struct arena *arena,
                                     struct scan_page page, uint32_t cells, GPtrArray *replies) {
    const struct error *error = NULL;
    g_ptr_array_set_size(replies, 0);
    for (uint32_t cell = page.first; !error && cell < cells;) {
        struct redis_command *commands[CELLS_AT_ONCE];
        size_t count = 0;
        for (; cell < cells && count < CELLS_AT_ONCE;
             cell = cell + 1 == page.end ? page.first_cells : cell + 1) {
            if (page_holds(page, cell)) {
                commands[count++] = redis_read(partition->scores->redis, arena, "HGETALL",
                                               cell_key(arena, partition, cell), BYTES_NONE);
            }
        }
        for (size_t i = 0; !error && i < count; i++) {
            const struct reply *reply = NULL;
            error = redis_wait(commands[i], &reply);
            g_ptr_array_add(replies, (void *)reply);
        }
    }
    return error;
}

/* Reads again if a split may have moved members between two of the page's commands. */
static const struct error *read_whole_page(struct partition *partition, struct arena *arena,
                                           struct scan_page page, GPtrArray *replies) {
    uint32_t cells_now = MAX(partition->cells, page.first_cells);
    for (;;) {
        uint32_t cells = cells_now;
        const struct error *error = read_page(partition, arena, page, cells, replies);
        if (!error) {
            error =
                partition_take_cells(partition, partition_ask_cells(partition, arena), &cells_now);
        }
        if (!error && cells_now < cells) {
            error = error_new(arena, REASON_STORAGE_UNAVAILABLE,
                              "Redis went back to an earlier state during the scan");
        }
        if (error || !page_split_between(page, cells, cells_now)) {
            return error;
        }
    }
}

static const struct error *decode_page(const struct scores *scores, struct arena *arena,
                                       const GPtrArray *replies, struct row **rows, size_t *count) {
    size_t fields = 0;
    for (unsigned i = 0; i < replies->len; i++) {
        fields += ((const struct reply *)replies->pdata[i])->count / 2;
    }
    *rows = arena_alloc(arena, fields * sizeof **rows);
    const struct error *error = NULL;
    for (unsigned i = 0; i < replies->len; i++) {
        const struct reply *cell = replies->pdata[i];
        for (size_t j = 0; !error && j + 1 < cell->count; j += 2) {
            error = score_decode(arena, scores, cell->items[j].text, cell->items[j + 1].text,
                                 &(*rows)[(*count)++]);
        }
    }
    return error;
}

const struct error *scores_scan(struct scores *scores, struct arena *arena, size_t partition_number,
                                uint64_t *cursor, struct row **rows, size_t *count) {
    struct partition *partition = &scores->partitions[partition_number];
    struct scan_page page = {.first_cells = (uint32_t)(*cursor >> 32), .first = (uint32_t)*cursor};
    uint32_t cells_now = 0;
    const struct error *error = NULL;
    *count = 0;
    if (*cursor == 0 || page.first_cells > partition->cells) {
        error = partition_take_cells(partition, partition_ask_cells(partition, arena), &cells_now);
        page.first_cells = *cursor ? page.first_cells : cells_now;
    }
    if (!error && (page.first >= page.first_cells || page.first_cells > partition->cells)) {
        error = error_new(arena, REASON_INVALID_ARGUMENT, "cursor is not from this partition");
    }
    page.end = MIN(page.first + CELLS_PER_SCAN_PAGE, page.first_cells);
    *cursor = page.end < page.first_cells ? (uint64_t)page.first_cells << 32 | page.end : 0;

    g_autoptr(GPtrArray) replies = g_ptr_array_new();
    error = error ? error : read_whole_page(partition, arena, page, replies);
    return error ? error : decode_page(scores, arena, replies, rows, count);
}
