/* A snapshot's blocks and deltas, as if their checksums had passed. */
#include "fuzz.h"

#include "snapshot/delta.h"
#include "snapshot/index.h"

static void read_bucket(struct arena *arena, const struct bucket *bucket) {
    size_t count = MIN(bucket_count(bucket), BUCKET_ROWS);
    struct row *rows = ARENA_NEW(arena, struct row, count);
    bucket_read(bucket, arena, 0, rows, count);
    for (size_t i = 0; i < count; i++) {
        bucket_match(bucket, i, &rows[i]);
        bucket_place(bucket, &rows[i]);
    }
}

void fuzz(struct arena *arena, struct bytes input) {
    size_t kind = take_byte(&input) % 4;
    const Base base = {.rows = 1 + 100 * (int64_t)take_byte(&input)};
    struct bucket bucket;
    struct directory directory;
    struct index_probe probe;
    if (kind == 0 && bucket_open(input, &bucket)) {
        read_bucket(arena, &bucket);
    } else if (kind == 1 && directory_open(input, &base, &directory)) {
        directory_extent(&directory, base_directory_block(&base) - 1);
        read_bucket(arena, &directory.last_rows);
    } else if (kind == 2 && index_probe_open(&probe, input, &base, index_hash(&base, input))) {
        for (uint64_t position = 0, tries = 0;
             tries < INDEX_PAGE_ROWS && index_probe_next(&probe, &position);) {
            tries++;
        }
    } else if (kind == 3) {
        g_autoptr(GByteArray) sealed = g_byte_array_append(
            g_byte_array_sized_new(1), (const guint8 *)input.data, (guint)input.size);
        block_close(&(Base){}, 0, sealed, 0);
        delta_decode((struct bytes){(const char *)sealed->data, sealed->len}, arena, arena,
                     &(struct edits){});
    }
}
