/* A base is one run of bytes, made of numbered blocks that each end with a checksum:
 *
 *     buckets       BUCKET_ROWS rows each, in rank order, so a position names its bucket
 *     index pages   from a member's hash to the positions that may be its row
 *     directory     table (each block's offset, its size, the classes of tied rows up to its end),
 *                   then the keys of each bucket's last row
 *
 * Buckets have equal population, so skewed scores and huge ties cost nothing extra. The bytes are
 * stored as equal chunks in keys of their own, which spread over a cluster's nodes.
 *
 * They change only when an id is erased, which leaves its row blank. So that one command can
 * replace a block, no bucket or page crosses from one chunk to the next, and the directory has no
 * ids. */
#pragma once

#include "snapshot/bucket.h"

#include "rankfeed/store/v1/records.pb.h"

enum {
    BUCKET_ROWS = 512,
    INDEX_PAGE_ROWS = 1024,
    /* With Redis's string header, it just fills one of the allocator's size classes. */
    CHUNK_SIZE = 256 * 1024 - 16,
    BLOCK_CHECKSUM_SIZE = 8,
};

enum directory_column {
    DIRECTORY_OFFSET,
    DIRECTORY_SIZE,
    DIRECTORY_CLASSES,
    DIRECTORY_COLUMNS,
};

struct directory {
    struct table blocks;
    struct bucket last_rows;
};

struct extent {
    uint64_t offset;
    uint64_t size;
};

static inline struct extent directory_extent(const struct directory *directory, size_t number) {
    return (struct extent){table_get(&directory->blocks, number, DIRECTORY_OFFSET),
                           table_get(&directory->blocks, number, DIRECTORY_SIZE)};
}

/* Appends the checksum of the block that begins at `start`. */
static inline void block_close(const Base *base, size_t number, GByteArray *out, size_t start) {
    struct bytes content = {(const char *)out->data + start, out->len - start};
    uint64_t checksum = bytes_hash(content, base->id + number);
    bytes_put_number(byte_array_extend(out, BLOCK_CHECKSUM_SIZE), checksum, BLOCK_CHECKSUM_SIZE);
}

/* False if it is damaged, or is not that block. */
static inline bool block_open(const Base *base, size_t number, struct bytes stored,
                              struct bytes *content) {
    if (stored.size < BLOCK_CHECKSUM_SIZE) {
        return false;
    }
    *content = (struct bytes){stored.data, stored.size - BLOCK_CHECKSUM_SIZE};
    return bytes_get_number(stored.data + content->size, BLOCK_CHECKSUM_SIZE) ==
           bytes_hash(*content, base->id + number);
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
