/* A rollup's changes are the present rows of the members in its parts' logs, and in its own, which
 * has those whose ban has changed. Its cursor has an entry for each of those logs:
 *
 *     incarnation:8  period:8  size:2  that log's cursor
 */
#include "ranking/rollups/rollup.h"

#include "ranking/rollups/parts.h"

enum {
    NAME_SIZE = 16,
    SIZE_SIZE = 2,
    /* Each member that has changed costs one for each part. */
    LOOKUPS_PER_PAGE = 100'000,
};

struct reading {
    struct arena *arena;
    struct subject *subjects;
    struct log_check *logs;
    size_t count;
    GHashTable *members;
    struct score_changes *changes;
};

static struct bytes name_of(struct arena *arena, struct subject subject) {
    return (struct bytes){subject_encode(arena, subject).data, NAME_SIZE};
}

/* A log that the cursor lacks is a new one. Returns false if it has one that is gone. */
static bool unpack_cursor(struct reading *reading, struct bytes cursor) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(bytes_table_hash, bytes_table_equal);
    while (cursor.size >= NAME_SIZE + SIZE_SIZE) {
        struct bytes *entry = ARENA_NEW(reading->arena, struct bytes, 2);
        size_t size = bytes_get_number(cursor.data + NAME_SIZE, SIZE_SIZE);
        entry[0] = (struct bytes){cursor.data, NAME_SIZE};
        cursor = bytes_after(cursor, NAME_SIZE + SIZE_SIZE);
        entry[1] = (struct bytes){cursor.data, MIN(size, cursor.size)};
        cursor = bytes_after(cursor, entry[1].size);
        g_hash_table_insert(by_name, &entry[0], &entry[1]);
    }
    g_autoptr(GHashTable) used = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < reading->count; i++) {
        struct bytes name = name_of(reading->arena, reading->subjects[i]);
        struct bytes *place = g_hash_table_lookup(by_name, &name);
        reading->logs[i].cursor =
            place ? *place : scores_first_cursor(reading->logs[i].scores, reading->arena);
        if (place) {
            g_hash_table_add(used, place);
        }
    }
    return g_hash_table_size(used) > 0 && g_hash_table_size(used) == g_hash_table_size(by_name);
}

static struct bytes pack_cursor(const struct reading *reading) {
    struct arena *arena = reading->arena;
    struct bytes *pieces = ARENA_NEW(arena, struct bytes, 3 * reading->count);
    for (size_t i = 0; i < reading->count; i++) {
        pieces[3 * i] = name_of(arena, reading->subjects[i]);
        pieces[3 * i + 1] = bytes_of_number(arena, reading->logs[i].cursor.size, SIZE_SIZE);
        pieces[3 * i + 2] = reading->logs[i].cursor;
    }
    return bytes_join(arena, (struct bytes_list){pieces, 3 * reading->count});
}

static const struct error *read_log(struct reading *reading, size_t index,
                                    struct changes_query query) {
    struct score_changes page = {};
    const struct error *error =
        scores_changes(reading->logs[index].scores, reading->arena, query, &page);
    for (size_t i = 0; i < page.count; i++) {
        g_hash_table_add(reading->members, &page.rows[i].member);
    }
    reading->logs[index].cursor = page.cursor;
    reading->changes->more |= page.more;
    reading->changes->lost |= page.lost;
    reading->changes->members += page.members;
    return error;
}

static const struct error *read_logs(struct reading *reading, bool trim) {
    size_t most_rows = LOOKUPS_PER_PAGE / MAX(reading->count, 1);
    const struct error *error =
        scores_check_logs(reading->arena, reading->logs + 1, reading->count - 1);
    for (size_t i = 0; !error && !reading->changes->lost && i < reading->count; i++) {
        if (reading->logs[i].at_end) {
            continue;
        }
        if (g_hash_table_size(reading->members) >= most_rows) {
            reading->changes->more = true;
            break;
        }
        /* Only the first log is the rollup's own. */
        enum trim how = trim && i == 0 ? TRIM_ROUGHLY : TRIM_NOTHING;
        error =
            read_log(reading, i, (struct changes_query){reading->logs[i].cursor, how, most_rows});
    }
    return error;
}

static const struct error *find_ends(struct reading *reading) {
    *reading->changes = (struct score_changes){};
    g_hash_table_remove_all(reading->members);
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < reading->count; i++) {
        error = read_log(reading, i, (struct changes_query){});
    }
    return error;
}

static const struct error *fetch_rows(const struct edition *edition, struct reading *reading) {
    size_t count = g_hash_table_size(reading->members);
    struct live_row *live = ARENA_NEW(reading->arena, struct live_row, count);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, reading->members);
    void *member = nullptr;
    for (size_t i = 0; g_hash_table_iter_next(&iterator, &member, nullptr); i++) {
        live[i].row.member = *(struct bytes *)member;
    }
    const struct error *error = rollup_get(edition, reading->arena, live, count, nullptr);
    reading->changes->rows = ARENA_NEW(reading->arena, struct row, count);
    reading->changes->count = count;
    for (size_t i = 0; i < count; i++) {
        reading->changes->rows[i] = live[i].exists ? live[i].row : row_absent(live[i].row.member);
    }
    return error;
}

const struct error *rollup_changes(const struct edition *edition, struct arena *arena,
                                   struct bytes cursor, bool trim, struct score_changes *changes) {
    struct parts parts;
    const struct error *error = parts_open(edition, arena, &parts);
    g_autoptr(GHashTable) members = g_hash_table_new(bytes_table_hash, bytes_table_equal);
    size_t count = 1 + parts.count;
    struct reading reading = {arena,
                              ARENA_NEW(arena, struct subject, count),
                              ARENA_NEW(arena, struct log_check, count),
                              count,
                              members,
                              changes};
    for (size_t i = 0; i < count; i++) {
        reading.subjects[i] = i ? parts.at[i - 1].subject : edition->state->subject;
        reading.logs[i].scores = i ? parts.at[i - 1].scores : edition->scores;
    }
    *changes = (struct score_changes){.lost = !unpack_cursor(&reading, cursor)};
    error = error || changes->lost ? error : read_logs(&reading, trim);
    error = error || !changes->lost ? error : find_ends(&reading);
    changes->cursor = pack_cursor(&reading);
    return error ? error : fetch_rows(edition, &reading);
}
