#include "scheduler/final_rows.h"

#include "base/limits.h"

enum {
    POSITION_SIZE = 4,
    NUMBER_SIZE = 8,
};

struct final_rows {
    struct arena *stand_ins; /* Used off the loop. */
    struct shelf shelf;
    struct directions directions;
    GHashTable *erasing;
    GHashTable *disqualified;
    struct ranker ranker;
    GChecksum *checksum;

    struct row last_named; /* The last row that kept its id. */
    char last_id[LIMIT_ID_BYTES];
};

static void destroy(void *context) {
    struct final_rows *rows = context;
    arena_free(rows->stand_ins);
    g_hash_table_unref(rows->erasing);
    g_hash_table_unref(rows->disqualified);
    g_checksum_free(rows->checksum);
}

struct final_rows *final_rows_new(struct arena *arena, const struct edition *edition,
                                  struct bytes erasing, struct bytes_list disqualified) {
    struct final_rows *rows = ARENA_NEW(arena, struct final_rows, 1);
    *rows =
        (struct final_rows){.stand_ins = arena_new(),
                            .shelf = edition->mirror.shelf,
                            .directions = edition->source.directions,
                            .erasing = g_hash_table_new(g_int64_hash, g_int64_equal),
                            .disqualified = g_hash_table_new(bytes_table_hash, bytes_table_equal),
                            .ranker = ranker_from(edition->source.ties, 0, 1),
                            .checksum = g_checksum_new(G_CHECKSUM_SHA256),
                            .last_named.member = {rows->last_id, 0}};
    arena_defer(arena, destroy, rows);
    uint64_t *erasures = ARENA_NEW(arena, uint64_t, erasing.size / ERASURE_SIZE);
    for (size_t i = 0; i < erasing.size / ERASURE_SIZE; i++) {
        erasures[i] = bytes_get_number(erasing.data + i * ERASURE_SIZE, ERASURE_SIZE);
        g_hash_table_add(rows->erasing, &erasures[i]);
    }
    for (size_t i = 0; i < disqualified.count; i++) {
        g_hash_table_add(rows->disqualified, (void *)&disqualified.items[i]);
    }
    return rows;
}

static bool is_erased(const struct final_rows *rows, struct bytes member) {
    return memchr(member.data, ERASED_MARK, member.size) ||
           (g_hash_table_size(rows->erasing) > 0 &&
            g_hash_table_contains(rows->erasing, &(uint64_t){erasure_of(rows->shelf, member)}));
}

/* It must sort where the id did, so among rows that differ in nothing else it extends the id
 * before it. Every stand-in is made anew each time, so none outlives that id. */
static struct bytes stand_in(struct final_rows *rows, const struct row *row) {
    bool same_keys = memcmp(rows->last_named.keys, row->keys, sizeof row->keys) == 0;
    char suffix[1 + POSITION_SIZE] = {ERASED_MARK};
    bytes_put_number(suffix + 1, (uint64_t)rows->ranker.position, POSITION_SIZE);
    return bytes_join(rows->stand_ins, BYTES_LIST(same_keys ? rows->last_named.member : BYTES(""),
                                                  {suffix, sizeof suffix}));
}

static void remember(struct final_rows *rows, const struct row *row) {
    memcpy(rows->last_named.keys, row->keys, sizeof row->keys);
    rows->last_named.member.size = MIN(row->member.size, sizeof rows->last_id);
    memcpy(rows->last_id, row->member.data, rows->last_named.member.size);
}

static void sum_up(struct final_rows *rows, const struct row *row) {
    struct standing standing = row_standing(rows->directions, row);
    char numbers[3 * NUMBER_SIZE];
    bytes_put_number(numbers, (uint64_t)ranker_next(&rows->ranker, row), NUMBER_SIZE);
    bytes_put_number(numbers + NUMBER_SIZE, (uint64_t)standing.score, NUMBER_SIZE);
    bytes_put_number(numbers + NUMBER_SIZE + NUMBER_SIZE, (uint64_t)standing.subscore, NUMBER_SIZE);
    g_checksum_update(rows->checksum, (const guchar *)numbers, sizeof numbers);
}

static size_t pass(void *context, struct row *given, size_t count) {
    struct final_rows *rows = context;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct row row = given[i];
        if (g_hash_table_size(rows->disqualified) > 0 &&
            g_hash_table_contains(rows->disqualified, &row.member)) {
            continue;
        }
        if (is_erased(rows, row.member)) {
            row.member = stand_in(rows, &row);
        } else {
            remember(rows, &row);
        }
        sum_up(rows, &row);
        given[kept++] = row;
    }
    return kept;
}

struct row_filter final_rows_filter(struct final_rows *rows) {
    return (struct row_filter){pass, rows};
}

void final_rows_seal(struct final_rows *rows, Seal *seal) {
    g_checksum_get_digest(rows->checksum, seal->checksum, &(gsize){sizeof seal->checksum});
}
