#include "snapshot/writer.h"

#include "snapshot/index.h"
#include "snapshot/sort.h"

struct writer {
    Base base;
    bool rows_done;
    uint64_t classes;

    /* The start of a bucket that the next rows will fill. */
    struct row carried[BUCKET_ROWS];
    size_t carried_count;
    struct arena *carried_ids;

    GArray *index_entries;
    size_t index_entries_written;
    size_t index_pages_written;

    GArray *directory_cells;
    GArray *last_rows;
};

struct writer *writer_new(uint64_t base_id, uint64_t seed) {
    struct writer *writer = g_new0(struct writer, 1);
    writer->base.id = base_id;
    writer->base.seed = seed;
    writer->carried_ids = arena_new();
    writer->index_entries = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    writer->directory_cells = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    writer->last_rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    return writer;
}

void writer_free(struct writer *writer) {
    arena_free(writer->carried_ids);
    g_array_unref(writer->index_entries);
    g_array_unref(writer->directory_cells);
    g_array_unref(writer->last_rows);
    g_free(writer);
}

/* Ends the block that begins at `start`. */
static void list_block(struct writer *writer, GByteArray *out, size_t start) {
    Base *base = &writer->base;
    block_close(base, writer->directory_cells->len / DIRECTORY_COLUMNS, out, start);
    size_t size = out->len - start;
    size_t room = CHUNK_SIZE - base->directory_offset % CHUNK_SIZE;
    if (size > room) {
        char *block = byte_array_extend(out, room) - size;
        memmove(block + room, block, size);
        memset(block, 0, room);
        base->directory_offset += room;
    }
    uint64_t cells[DIRECTORY_COLUMNS] = {
        [DIRECTORY_OFFSET] = base->directory_offset,
        [DIRECTORY_SIZE] = size,
        [DIRECTORY_CLASSES] = writer->classes,
    };
    g_array_append_vals(writer->directory_cells, cells, DIRECTORY_COLUMNS);
    base->directory_offset += size;
}

static struct row copy_row(struct arena *arena, struct row row) {
    row.member = bytes_copy(arena, row.member);
    return row;
}

static void write_bucket(struct writer *writer, GByteArray *out, const struct row *rows,
                         size_t count) {
    size_t start = out->len;
    bucket_encode(out, rows, count);
    const struct row *before =
        writer->last_rows->len
            ? &g_array_index(writer->last_rows, struct row, writer->last_rows->len - 1)
            : nullptr;
    for (size_t i = 0; i < count; before = &rows[i++]) {
        writer->classes += !before || !rows_tie(before, &rows[i]);
    }
    list_block(writer, out, start);

    struct row last = rows[count - 1];
    last.member = BYTES("");
    g_array_append_val(writer->last_rows, last);

    uint64_t entries[BUCKET_ROWS];
    guint named = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = index_hash(&writer->base, rows[i].member);
        entries[named] = hash << 32 | (uint64_t)writer->base.rows++;
        named += rows[i].member.size > 0;
    }
    g_array_append_vals(writer->index_entries, entries, named);
}

static void write_carried(struct writer *writer, GByteArray *out) {
    write_bucket(writer, out, writer->carried, writer->carried_count);
    writer->carried_count = 0;
    arena_free(writer->carried_ids);
    writer->carried_ids = arena_new();
}

void writer_add(struct writer *writer, GByteArray *out, const struct row *rows, size_t count) {
    for (size_t done = 0; done < count;) {
        if (writer->carried_count == 0 && count - done >= BUCKET_ROWS) {
            write_bucket(writer, out, rows + done, BUCKET_ROWS);
            done += BUCKET_ROWS;
            continue;
        }
        writer->carried[writer->carried_count++] = copy_row(writer->carried_ids, rows[done++]);
        if (writer->carried_count == BUCKET_ROWS) {
            write_carried(writer, out);
        }
    }
}

static void finish_rows(struct writer *writer, GByteArray *out) {
    if (writer->carried_count > 0) {
        write_carried(writer, out);
    }
    sort_by_upper_half((void *)writer->index_entries->data, writer->index_entries->len);
    writer->rows_done = true;
}

static void write_index_page(struct writer *writer, GByteArray *out) {
    size_t start = out->len;
    size_t written = writer->index_entries_written;
    writer->index_entries_written +=
        index_encode_page(out, &writer->base, writer->index_pages_written++,
                          &g_array_index(writer->index_entries, uint64_t, written),
                          writer->index_entries->len - written);
    list_block(writer, out, start);
}

static void write_directory(struct writer *writer, GByteArray *out) {
    size_t start = out->len;
    table_encode(out, (void *)writer->directory_cells->data, base_directory_block(&writer->base),
                 DIRECTORY_COLUMNS);
    bucket_encode(out, (void *)writer->last_rows->data, writer->last_rows->len);
    block_close(&writer->base, base_directory_block(&writer->base), out, start);
    writer->base.directory_size = out->len - start;
}

bool writer_finish_step(struct writer *writer, GByteArray *out) {
    if (!writer->rows_done) {
        finish_rows(writer, out);
    } else if (writer->index_pages_written < base_index_page_count(&writer->base)) {
        write_index_page(writer, out);
    } else {
        write_directory(writer, out);
        return false;
    }
    return true;
}

Base writer_base(const struct writer *writer) {
    return writer->base;
}
