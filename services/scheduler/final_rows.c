#include "scheduler/final_rows.h"

enum { NUMBER_SIZE = 8 };

struct final_rows {
    struct shelf shelf;
    struct directions directions;
    GHashTable *erasing;
    GHashTable *disqualified;
    struct ranker ranker;
    GChecksum *checksum;
};

static void destroy(void *context) {
    struct final_rows *rows = context;
    g_hash_table_unref(rows->disqualified);
    g_checksum_free(rows->checksum);
}

struct final_rows *final_rows_new(struct arena *arena, const struct edition *edition,
                                  struct bytes erasing, struct bytes_list disqualified) {
    struct final_rows *rows = ARENA_NEW(arena, struct final_rows, 1);
    *rows =
        (struct final_rows){.shelf = edition->mirror.shelf,
                            .directions = edition->source.directions,
                            .erasing = erasures_as_set(arena, erasing),
                            .disqualified = g_hash_table_new(bytes_table_hash, bytes_table_equal),
                            .ranker = ranker_from(edition->source.ties, 0, 1),
                            .checksum = g_checksum_new(G_CHECKSUM_SHA256)};
    arena_defer(arena, destroy, rows);
    for (size_t i = 0; i < disqualified.count; i++) {
        g_hash_table_add(rows->disqualified, (void *)&disqualified.items[i]);
    }
    return rows;
}

static void sum_up(struct final_rows *rows, const struct row *row) {
    struct standing standing = row_standing(rows->directions, row);
    char numbers[3 * NUMBER_SIZE];
    bytes_put_number(numbers, (uint64_t)ranker_next(&rows->ranker, row), NUMBER_SIZE);
    bytes_put_number(numbers + NUMBER_SIZE, (uint64_t)standing.score, NUMBER_SIZE);
    bytes_put_number(numbers + NUMBER_SIZE + NUMBER_SIZE, (uint64_t)standing.subscore, NUMBER_SIZE);
    g_checksum_update(rows->checksum, (const guchar *)numbers, sizeof numbers);
}

size_t final_rows_pass(struct final_rows *rows, struct row *given, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct row row = given[i];
        if (g_hash_table_size(rows->disqualified) > 0 &&
            g_hash_table_contains(rows->disqualified, &row.member)) {
            continue;
        }
        row.member =
            erasures_include(rows->erasing, rows->shelf, row.member) ? BYTES("") : row.member;
        sum_up(rows, &row);
        given[kept++] = row;
    }
    return kept;
}

void final_rows_seal(struct final_rows *rows, Seal *seal) {
    g_checksum_get_digest(rows->checksum, seal->checksum, &(gsize){sizeof seal->checksum});
}
