/* Rows, packed so that they can be searched and read in place.
 *
 *     table (the row's keys, where its suffix ends)  prefix size:1  prefix  suffixes
 *
 * The prefix is what all the ids begin with, such as "player:". An empty suffix is a blank row,
 * whose id is empty (rank/blanks.h). */
#pragma once

#include "rank/row.h"
#include "snapshot/table.h"

struct bucket {
    struct table table;
    struct bytes prefix;
    struct bytes suffixes;
};

void bucket_encode(GByteArray *out, const struct row *rows, size_t count);
bool bucket_open(struct bytes bytes, struct bucket *bucket);

static inline size_t bucket_count(const struct bucket *bucket) {
    return bucket->table.count;
}

/* The ids are copied into the arena, each followed by a NUL. */
void bucket_read(const struct bucket *bucket, struct arena *arena, size_t first, struct row *rows,
                 size_t count);

/* If the row at `index` is that of `row->member`, fills in its keys. */
bool bucket_match(const struct bucket *bucket, size_t index, struct row *row);

/* In a sorted bucket, how many rows have smaller keys than this one. */
size_t bucket_place(const struct bucket *bucket, const struct row *row);

bool bucket_has_keys(const struct bucket *bucket, size_t index, const struct row *row);

/* In a sorted bucket, how many classes of tied rows there are from this row on. */
size_t bucket_classes_from(const struct bucket *bucket, size_t first);

/* What all but the empty ids begin with, short of the whole of any. */
struct bytes rows_common_prefix(const struct row *rows, size_t count);
