/* A base is one immutable run of bytes, made of numbered blocks:
 *
 *     buckets       BUCKET_ROWS rows each, in rank order, so a position names its bucket
 *     index pages   from a member's hash to the positions that may be its row
 *     directory     table (where each block ends, its checksum, the classes of tied rows up to its
 *                   end), then each bucket's last row
 *
 * Buckets have equal population, so skewed scores and huge ties cost nothing extra. The bytes are
 * stored as equal chunks in keys of their own, which spread over a cluster's nodes. */
#pragma once

#include "snapshot/bucket.h"

#include "rankfeed/store/v1/records.pb.h"

enum {
    BUCKET_ROWS = 512,
    INDEX_PAGE_ROWS = 1024,
    /* With Redis's string header, it just fills one of the allocator's size classes. */
    CHUNK_SIZE = 256 * 1024 - 16,
};

enum directory_column {
    DIRECTORY_END,
    DIRECTORY_CHECKSUM,
    DIRECTORY_CLASSES,
    DIRECTORY_COLUMNS,
};

struct directory {
    struct table blocks;
    struct bucket last_rows;
};

static inline uint64_t block_checksum(struct bytes block) {
    return bytes_hash(block, 0);
}

static inline size_t base_bucket_count(const Base *base) {
    return ((size_t)base->rows + BUCKET_ROWS - 1) / BUCKET_ROWS;
}

static inline size_t base_index_page_count(const Base *base) {
    return ((size_t)base->rows + INDEX_PAGE_ROWS - 1) / INDEX_PAGE_ROWS;
}

static inline size_t base_directory_block(const Base *base) {
    return base_bucket_count(base) + base_index_page_count(base);
}

static inline size_t base_size(const Base *base) {
    return base->directory_offset + base->directory_size;
}

static inline size_t base_chunk_count(const Base *base) {
    return (base_size(base) + CHUNK_SIZE - 1) / CHUNK_SIZE;
}

static inline struct bytes base_chunk_key(struct arena *arena, uint64_t base_id, size_t chunk) {
    return bytes_join(arena, BYTES_LIST(BYTES("{"), bytes_decimal(arena, base_id), BYTES("."),
                                        bytes_decimal(arena, chunk), BYTES("}chunk")));
}

static inline bool directory_open(struct bytes bytes, const Base *base,
                                  struct directory *directory) {
    return table_open(&bytes, DIRECTORY_COLUMNS, &directory->blocks) &&
           bucket_open(bytes, &directory->last_rows) &&
           directory->blocks.count == base_directory_block(base) &&
           bucket_count(&directory->last_rows) == base_bucket_count(base);
}
