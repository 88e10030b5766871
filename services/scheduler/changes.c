#include "scheduler/changes.h"

#include "base/clock.h"

static void keep_last(GHashTable *by_member, struct arena *arena, const struct row *row,
                      struct changes *changes) {
    struct row *kept = g_hash_table_lookup(by_member, &row->member);
    if (!kept) {
        kept = arena_alloc(arena, sizeof *kept);
        kept->member = bytes_copy(arena, row->member);
        g_hash_table_insert(by_member, &kept->member, kept);
        changes->size += change_size(row);
    }
    memcpy(kept->keys, row->keys, sizeof row->keys);
}

static void list_rows(GHashTable *by_member, struct arena *arena, struct changes *changes) {
    changes->rows = arena_alloc(arena, g_hash_table_size(by_member) * sizeof *changes->rows);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_member);
    for (void *row = nullptr; g_hash_table_iter_next(&iterator, nullptr, &row);) {
        changes->rows[changes->count++] =
            (struct live_row){*(struct row *)row, .exists = !row_is_absent(row)};
    }
}

const struct error *changes_read(const struct source *source, struct arena *arena,
                                 struct bytes cursor, size_t most_size, struct changes *changes) {
    g_autoptr(GHashTable) by_member = g_hash_table_new(bytes_table_hash, bytes_table_equal);
    *changes = (struct changes){.cursor = cursor};
    const struct error *error = nullptr;
    for (bool first = true, more = true; !error && more && !changes->too_many; first = false) {
        struct arena *page_arena = arena_new();
        struct change_page page = {};
        changes->as_of_ms = clock_wall_ms();
        error = error_copy(arena,
                           source_read_changes(source, page_arena, changes->cursor, first, &page));
        for (size_t i = 0; i < page.count; i++) {
            keep_last(by_member, arena, &page.rows[i], changes);
        }
        changes->cursor = bytes_copy(arena, page.cursor);
        changes->too_many = page.lost || changes->size > most_size;
        more = page.more;
        arena_free(page_arena);
    }
    if (!error && !changes->too_many) {
        list_rows(by_member, arena, changes);
    }
    return error;
}
