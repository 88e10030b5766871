#include "scheduler/blanking.h"

#include "base/clock.h"
#include "scheduler/ledger.h"
#include "scheduler/rebuild.h"
#include "snapshot/index.h"

#include "replace_block.lua.h"

/* Every read of the final checks these. */
enum { MOST_WAITING = 256 };

struct blanking {
    struct shelf shelf;
    struct blocks *blocks;
    struct arena *arena;
    uint64_t erasure;
};

/* As it is in Redis now, and not as a cache has it. */
struct stored_block {
    const Base *base;
    size_t number;
    struct extent extent;
    struct bytes key;
    struct bytes content;
};

static bool locate(void *context, size_t index G_GNUC_UNUSED, struct bytes listing) {
    struct stored_block *block = context;
    struct directory directory;
    if (!directory_open(listing, block->base, &directory)) {
        return false;
    }
    block->extent = directory_extent(&directory, block->number);
    return true;
}

static const struct error *fetch(const struct blanking *blanking, size_t number,
                                 struct stored_block *block) {
    struct arena *arena = blanking->arena;
    struct blocks *blocks = blanking->blocks;
    *block = (struct stored_block){&blocks->base, .number = number};
    size_t directory = base_directory_block(block->base);
    const struct error *error = blocks->visit(blocks, arena, &directory, 1, locate, block);
    if (error) {
        return error;
    }
    uint64_t first = block->extent.offset % CHUNK_SIZE;
    block->key = base_chunk_key(arena, block->base->id, block->extent.offset / CHUNK_SIZE);
    const struct reply *stored = NULL;
    error = redis_wait(redis_read(blanking->shelf.redis, arena, "GETRANGE", block->key,
                                  BYTES_LIST(bytes_decimal(arena, first),
                                             bytes_decimal(arena, first + block->extent.size - 1))),
                       &stored);
    return error || block_open(block->base, number, stored->text, &block->content)
               ? error
               : snapshot_unreadable(arena);
}

/* Taking an id or an entry out never makes a block longer. */
static const struct error *replace(const struct blanking *blanking,
                                   const struct stored_block *block, GByteArray *content) {
    struct arena *arena = blanking->arena;
    g_assert(content->len <= block->content.size);
    size_t padding = block->content.size - content->len;
    memset(byte_array_extend(content, padding), 0, padding);
    block_close(block->base, block->number, content, 0);
    struct bytes old_checksum = {block->content.data + block->content.size, BLOCK_CHECKSUM_SIZE};
    const struct reply *done = NULL;
    const struct error *error = redis_wait(
        redis_eval(blanking->shelf.redis, arena, &replace_block_lua, BYTES_LIST(block->key),
                   BYTES_LIST(bytes_decimal(arena, block->extent.offset % CHUNK_SIZE), old_checksum,
                              {(const char *)content->data, content->len})),
        &done);
    return error || done->integer == 1
               ? error
               : error_new(arena, REASON_BUILD_SUPERSEDED, "the final changed meanwhile");
}

/* Blanks the row if it is the member's. An attempt that was cut short may have done so. */
static const struct error *blank_row(const struct blanking *blanking, uint64_t position,
                                     bool *is_blank) {
    struct stored_block block;
    struct bucket bucket;
    const struct error *error = fetch(blanking, position / BUCKET_ROWS, &block);
    if (error || !bucket_open(block.content, &bucket) ||
        position % BUCKET_ROWS >= bucket_count(&bucket)) {
        return error ? error : snapshot_unreadable(blanking->arena);
    }
    struct row *rows = ARENA_NEW(blanking->arena, struct row, bucket_count(&bucket));
    bucket_read(&bucket, blanking->arena, 0, rows, bucket_count(&bucket));
    struct bytes *member = &rows[position % BUCKET_ROWS].member;
    if (member->size > 0 && erasure_of(blanking->shelf, *member) == blanking->erasure) {
        member->size = 0;
        g_autoptr(GByteArray) content = g_byte_array_new();
        bucket_encode(content, rows, bucket_count(&bucket));
        error = replace(blanking, &block, content);
    }
    *is_blank = !error && member->size == 0;
    return error;
}

static const struct error *blank_member(const struct blanking *blanking) {
    const Base *base = &blanking->blocks->base;
    uint32_t hash = (uint32_t)blanking->erasure;
    struct stored_block page;
    struct index_probe probe;
    const struct error *error =
        fetch(blanking, base_bucket_count(base) + index_page_of(base, hash), &page);
    if (error || !index_probe_open(&probe, page.content, base, hash)) {
        return error ? error : snapshot_unreadable(blanking->arena);
    }
    /* Erasures go in order, so no other's row is blank and yet in the index. */
    bool is_blank = false;
    for (uint64_t position = 0; !error && !is_blank && index_probe_next(&probe, &position);) {
        error = blank_row(blanking, position, &is_blank);
    }
    if (is_blank) {
        g_autoptr(GByteArray) content = g_byte_array_new();
        index_encode_without(content, &probe);
        error = replace(blanking, &page, content);
    }
    return error;
}

static const struct error *blank_all(struct mirror *mirror, struct arena *arena,
                                     struct bytes erasing) {
    const struct error *error = NULL;
    for (size_t at = 0;
         at < erasing.size && (!error || error->reason == REASON_SNAPSHOT_UNREADABLE);
         at += ERASURE_SIZE) {
        const struct blanking blanking = {mirror->shelf, mirror->blocks, arena_new(),
                                          bytes_get_number(erasing.data + at, ERASURE_SIZE)};
        const struct error *own = error_copy(arena, blank_member(&blanking));
        error = own ? own : error;
        arena_free(blanking.arena);
    }
    return error;
}

int64_t blanking_due_ms(const struct published *published) {
    size_t waiting = published->erasing.size / ERASURE_SIZE;
    return waiting == 0             ? NEVER_MS
           : waiting > MOST_WAITING ? 0
                                    : rebuild_scrub_ms(&published->manifest);
}

const struct error *blanking_run(struct edition *edition, struct arena *arena,
                                 struct published *published) {
    struct mirror *mirror = &edition->mirror;
    const struct error *error = mirror_load(mirror, arena, &published->manifest);
    if (!error && published->manifest.rows > 0) {
        error = blank_all(mirror, arena, published->erasing);
    }
    struct publication next = {published->manifest, .erased = published->erasing.size};
    next.manifest.base.revision++;
    next.manifest.rebuild_time_ms = clock_wall_ms();
    return error ? error : ledger_publish(mirror->shelf, arena, published, &next);
}
