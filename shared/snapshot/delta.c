#include "snapshot/delta.h"

#include "snapshot/format.h"

enum { NAME_SIZE = 8 };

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
    g_autofree uint64_t *cells = g_new(uint64_t, classes.count *CLASS_COLUMNS);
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

/* As a block of no base. */
static struct bytes close_delta(struct arena *arena, GByteArray *out) {
    block_close(&(Base){}, 0, out, 0);
    return bytes_copy(arena, (struct bytes){(const char *)out->data, out->len});
}

struct bytes delta_encode(struct arena *arena, const struct edits *edits) {
    g_autoptr(GByteArray) out = g_byte_array_new();
    byte_array_pad(out, NAME_SIZE);
    encode_positions(out, &edits->removed);
    encode_positions(out, &edits->added);
    encode_classes(out, edits->classes);
    g_autofree struct row *rows = g_new(struct row, edits->added.count);
    for (size_t i = 0; i < edits->added.count; i++) {
        rows[i] = *edits->additions[i].row;
    }
    bucket_encode(out, rows, edits->added.count);
    uint64_t name = bytes_hash((struct bytes){(const char *)out->data, out->len}, 0);
    bytes_put_number((char *)out->data, name, NAME_SIZE);
    return close_delta(arena, out);
}

bool delta_is_sound(struct bytes encoded) {
    return encoded.size >= NAME_SIZE + BLOCK_CHECKSUM_SIZE &&
           block_open(&(Base){}, 0, encoded, &(struct bytes){});
}

struct bytes delta_name(struct bytes encoded) {
    return (struct bytes){encoded.data, NAME_SIZE};
}

struct parts {
    struct table removed;
    struct table added;
    struct table classes;
    struct bytes packed_rows;
    struct bucket rows;
};

/* Its rows all differ, so they take room. Otherwise a few bytes could claim billions of them. */
static bool open_distinct(struct bytes *bytes, size_t columns, struct table *table) {
    return table_open(bytes, columns, table) && (table->count <= 1 || table->stride > 0);
}

static bool open_parts(struct bytes encoded, struct parts *parts) {
    if (encoded.size < NAME_SIZE + BLOCK_CHECKSUM_SIZE) {
        return false;
    }
    struct bytes *rest = &parts->packed_rows;
    *rest =
        (struct bytes){encoded.data + NAME_SIZE, encoded.size - NAME_SIZE - BLOCK_CHECKSUM_SIZE};
    return open_distinct(rest, 1, &parts->removed) && open_distinct(rest, 1, &parts->added) &&
           open_distinct(rest, CLASS_COLUMNS, &parts->classes) &&
           bucket_open(*rest, &parts->rows) && bucket_count(&parts->rows) == parts->added.count;
}

bool delta_open_rows(struct bytes encoded, struct bucket *rows) {
    struct parts parts = {};
    bool opened = open_parts(encoded, &parts);
    *rows = parts.rows;
    return opened;
}

struct bytes delta_with_rows(struct arena *arena, struct bytes encoded, const struct row *rows) {
    struct parts parts = {};
    if (!open_parts(encoded, &parts)) {
        g_error("a delta that was opened once cannot be opened again");
    }
    g_autoptr(GByteArray) out = g_byte_array_new();
    g_byte_array_append(out, (const guint8 *)encoded.data,
                        (guint)(parts.packed_rows.data - encoded.data));
    bucket_encode(out, rows, parts.added.count);
    byte_array_pad(out, encoded.size - BLOCK_CHECKSUM_SIZE);
    return close_delta(arena, out);
}

bool delta_decode(struct bytes encoded, struct arena *arena, struct arena *row_arena,
                  struct edits *edits) {
    struct parts parts;
    if (!open_parts(encoded, &parts)) {
        return false;
    }
    *edits = edits_new(arena, parts.removed.count, parts.added.count);
    edits->classes = decode_classes(&parts.classes, arena);
    for (size_t i = 0; i < parts.removed.count; i++) {
        edits->removed.at[edits->removed.count++] = (uint32_t)table_get(&parts.removed, i, 0);
    }
    for (size_t i = 0; i < parts.added.count; i++) {
        /* One at a time, so that each id lies right after its row. */
        struct row *row = arena_alloc(row_arena, sizeof *row);
        bucket_read(&parts.rows, row_arena, i, row, 1);
        edits_add(edits, table_get(&parts.added, i, 0), row);
    }
    return true;
}
