#include "snapshot/delta.h"

#include "snapshot/bucket.h"

static void encode_positions(GByteArray *out, const struct positions *positions) {
    g_autofree uint64_t *cells = g_new(uint64_t, positions->count);
    for (size_t i = 0; i < positions->count; i++) {
        cells[i] = positions->at[i];
    }
    table_encode(out, cells, positions->count, 1);
}

enum {
    CLASS_COLUMNS = 3,
    /* Keeps a column of small numbers of either sign narrow. */
    GAIN_BIAS = 1 << 30,
};

static void encode_classes(GByteArray *out, struct class_edits classes) {
    g_autofree uint64_t *cells = g_new(uint64_t, classes.count * CLASS_COLUMNS);
    for (size_t i = 0; i < classes.count; i++) {
        cells[i * CLASS_COLUMNS] = classes.at[i].score_key;
        cells[i * CLASS_COLUMNS + 1] = classes.at[i].subscore_key;
        cells[i * CLASS_COLUMNS + 2] = (uint64_t)(classes.at[i].gained + GAIN_BIAS);
    }
    table_encode(out, cells, classes.count, CLASS_COLUMNS);
}

static struct class_edits decode_classes(const struct table *table, struct arena *arena) {
    struct class_edits classes = {arena_alloc(arena, table->count * sizeof *classes.at),
                                  table->count};
    for (size_t i = 0; i < table->count; i++) {
        classes.at[i] = (struct class_edit){table_get(table, i, 0), table_get(table, i, 1),
                                            (int64_t)(table_get(table, i, 2) - GAIN_BIAS)};
    }
    return classes;
}

struct bytes delta_encode(struct arena *arena, const struct edits *edits) {
    g_autoptr(GByteArray) out = g_byte_array_new();
    encode_positions(out, &edits->removed);
    encode_positions(out, &edits->added);
    encode_classes(out, edits->classes);
    g_autofree struct row *rows = g_new(struct row, edits->added.count);
    for (size_t i = 0; i < edits->added.count; i++) {
        rows[i] = *edits->additions[i].row;
    }
    bucket_encode(out, rows, edits->added.count);
    return bytes_copy(arena, (struct bytes){(const char *)out->data, out->len});
}

bool delta_decode(struct bytes encoded, struct arena *arena, struct arena *row_arena,
                  struct edits *edits) {
    struct table removed;
    struct table added;
    struct table classes;
    struct bucket rows;
    if (!table_open(&encoded, 1, &removed) || !table_open(&encoded, 1, &added) ||
        !table_open(&encoded, CLASS_COLUMNS, &classes) || !bucket_open(encoded, &rows) ||
        bucket_count(&rows) != added.count) {
        return false;
    }
    *edits = edits_new(arena, removed.count, added.count);
    edits->classes = decode_classes(&classes, arena);
    for (size_t i = 0; i < removed.count; i++) {
        edits->removed.at[edits->removed.count++] = (uint32_t)table_get(&removed, i, 0);
    }
    for (size_t i = 0; i < added.count; i++) {
        /* One at a time, so that each id lies right after its row. */
        struct row *row = arena_alloc(row_arena, sizeof *row);
        bucket_read(&rows, row_arena, i, row, 1);
        edits_add(edits, table_get(&added, i, 0), row);
    }
    return true;
}
