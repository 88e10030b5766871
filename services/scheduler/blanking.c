#include "scheduler/blanking.h"

#include "base/clock.h"
#include "scheduler/ledger.h"
#include "snapshot/delta.h"
#include "snapshot/index.h"
#include "snapshot/requests.h"

#include "replace_block.lua.h"

struct blanking {
    const struct mirror *mirror;
    GHashTable *erasures;
    /* Unless it is null, the rows that it has are kept: the id has been used again. */
    const struct list *current;
    GArray *blanked; /* The number of a bucket for each row. */
};

static bool is_erased(const struct blanking *blanking, const struct row *row) {
    return erasures_include(blanking->erasures, blanking->mirror->shelf, row->member);
}

static const struct error *blank_if_erased(const struct blanking *blanking, struct arena *arena,
                                           struct row *row, bool *changed) {
    if (!is_erased(blanking, row)) {
        return nullptr;
    }
    const struct list *current = blanking->current;
    struct placed_row listed = {*row, UNRANKED};
    const struct error *error = current ? current->find(current, arena, &listed, 1) : nullptr;
    if (!error && (listed.position == UNRANKED || row_compare(&listed.row, row) != 0)) {
        row->member.size = 0;
        *changed = true;
    }
    return error;
}

static struct row *rows_of(const struct bucket *bucket, struct arena *arena) {
    struct row *rows = ARENA_NEW(arena, struct row, bucket_count(bucket));
    bucket_read(bucket, arena, 0, rows, bucket_count(bucket));
    return rows;
}

/* Both end with their checksum. */
static const struct error *overwrite(struct redis *redis, struct arena *arena, struct bytes key,
                                     size_t offset, struct bytes old, struct bytes new) {
    const struct reply *done = nullptr;
    const struct error *error =
        redis_wait(redis_eval(redis, arena, &replace_block_lua, BYTES_LIST(key),
                              BYTES_LIST(bytes_decimal(arena, offset),
                                         bytes_after(old, old.size - BLOCK_CHECKSUM_SIZE), new)),
                   &done);
    return error || done->integer == 1
               ? error
               : error_new(arena, REASON_BUILD_SUPERSEDED, "the snapshot changed meanwhile");
}

/* A base's blocks, as they are in Redis now and not as a cache has them. */

struct stored_block {
    const Base *base;
    size_t number;
    struct extent extent;
    struct bytes key;
    struct bytes content;
};

static bool locate(void *context, size_t, struct bytes listing) {
    struct stored_block *block = context;
    struct directory directory;
    if (!directory_open(listing, block->base, &directory)) {
        return false;
    }
    block->extent = directory_extent(&directory, block->number);
    return true;
}

static const struct error *fetch(const struct mirror *mirror, struct arena *arena, size_t number,
                                 struct stored_block *block) {
    struct blocks *blocks = mirror->blocks;
    *block = (struct stored_block){&blocks->base, .number = number};
    size_t directory = base_directory_block(block->base);
    const struct error *error = blocks->visit(blocks, arena, &directory, 1, locate, block);
    if (error) {
        return error;
    }
    uint64_t first = block->extent.offset % CHUNK_SIZE;
    block->key = base_chunk_key(arena, block->base->id, block->extent.offset / CHUNK_SIZE);
    const struct reply *stored = nullptr;
    error = redis_wait(redis_read(mirror->shelf.redis, arena, "GETRANGE", block->key,
                                  BYTES_LIST(bytes_decimal(arena, first),
                                             bytes_decimal(arena, first + block->extent.size - 1))),
                       &stored);
    return error || block_open(block->base, number, stored->text, &block->content)
               ? error
               : snapshot_unreadable(arena);
}

static const struct error *replace(const struct mirror *mirror, struct arena *arena,
                                   const struct stored_block *block, GByteArray *content) {
    byte_array_pad(content, block->content.size);
    block_close(block->base, block->number, content, 0);
    return overwrite(mirror->shelf.redis, arena, block->key, block->extent.offset % CHUNK_SIZE,
                     (struct bytes){block->content.data, block->extent.size},
                     (struct bytes){(const char *)content->data, content->len});
}

/* An attempt that was cut short may have left it blank. */
static const struct error *blank_position(const struct blanking *blanking, struct arena *arena,
                                          uint64_t position, bool *is_blank) {
    struct stored_block block;
    struct bucket bucket;
    const struct error *error = fetch(blanking->mirror, arena, position / BUCKET_ROWS, &block);
    if (error || !bucket_open(block.content, &bucket) ||
        position % BUCKET_ROWS >= bucket_count(&bucket)) {
        return error ? error : snapshot_unreadable(arena);
    }
    struct row *rows = rows_of(&bucket, arena);
    bool changed = false;
    error = blank_if_erased(blanking, arena, &rows[position % BUCKET_ROWS], &changed);
    if (changed) {
        g_autoptr(GByteArray) content = g_byte_array_new();
        bucket_encode(content, rows, bucket_count(&bucket));
        error = replace(blanking->mirror, arena, &block, content);
        g_array_append_vals(blanking->blanked,
                            bytes_of_number(arena, block.number, BLANKED_SIZE).data, 1);
    }
    *is_blank = !error && rows[position % BUCKET_ROWS].member.size == 0;
    return error;
}

static const struct error *blank_in_base(const struct blanking *blanking, struct arena *arena,
                                         uint32_t hash) {
    const Base *base = &blanking->mirror->blocks->base;
    struct stored_block page;
    struct index_probe probe;
    const struct error *error =
        fetch(blanking->mirror, arena, base_bucket_count(base) + index_page_of(base, hash), &page);
    if (error || !index_probe_open(&probe, page.content, base, hash)) {
        return error ? error : snapshot_unreadable(arena);
    }
    g_autoptr(GByteArray) content = g_byte_array_new();
    for (uint64_t position = 0; !error && index_probe_next(&probe, &position);) {
        bool is_blank = false;
        error = blank_position(blanking, arena, position, &is_blank);
        if (is_blank) {
            index_encode_without(g_byte_array_set_size(content, 0), &probe);
        }
    }
    return error || content->len == 0 ? error : replace(blanking->mirror, arena, &page, content);
}

static const struct error *blank_base(const struct blanking *blanking, struct arena *arena) {
    const struct error *error = nullptr;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, blanking->erasures);
    for (void *erasure = nullptr; blanking->mirror->blocks->base.rows > 0 &&
                                  (!error || error->reason == REASON_SNAPSHOT_UNREADABLE) &&
                                  g_hash_table_iter_next(&iterator, &erasure, nullptr);) {
        struct arena *scratch = arena_new();
        const struct error *own = blank_in_base(blanking, scratch, (uint32_t)*(uint64_t *)erasure);
        error = own ? error_copy(arena, own) : error;
        arena_free(scratch);
    }
    return error;
}

/* Deltas. */

static const struct error *blank_delta(const struct blanking *blanking, struct arena *arena,
                                       size_t number, struct bytes delta) {
    struct bucket bucket;
    if (!delta_open_rows(delta, &bucket)) {
        return snapshot_unreadable(arena);
    }
    struct row *rows = rows_of(&bucket, arena);
    const struct error *error = nullptr;
    bool changed = false;
    for (size_t i = 0; !error && i < bucket_count(&bucket); i++) {
        error = blank_if_erased(blanking, arena, &rows[i], &changed);
    }
    struct shelf shelf = blanking->mirror->shelf;
    struct bytes key = shelf_delta_key(shelf, arena, blanking->mirror->manifest.base.id, number);
    return error || !changed
               ? error
               : overwrite(shelf.redis, arena, key, 0, delta, delta_with_rows(arena, delta, rows));
}

struct search {
    const struct blanking *blanking;
    const struct bytes *deltas;
    bool *has_erased; /* Of each. */
};

static void search_deltas(void *context) {
    const struct search *search = context;
    const struct mirror *mirror = search->blanking->mirror;
    for (size_t i = 0; i < mirror->manifest.deltas.count; i++) {
        struct arena *scratch = arena_new();
        struct bucket bucket = {};
        search->has_erased[i] = !delta_open_rows(search->deltas[i], &bucket);
        const struct row *rows = search->has_erased[i] ? nullptr : rows_of(&bucket, scratch);
        for (size_t j = 0; !search->has_erased[i] && j < bucket_count(&bucket); j++) {
            search->has_erased[i] = is_erased(search->blanking, &rows[j]);
        }
        arena_free(scratch);
    }
}

static const struct error *blank_deltas(const struct blanking *blanking, struct arena *arena) {
    const struct mirror *mirror = blanking->mirror;
    struct bytes *deltas = nullptr;
    const struct error *error =
        chain_fetch(mirror->shelf, arena, &mirror->manifest, (Deltas){}, &deltas);
    struct search search = {blanking, deltas,
                            ARENA_NEW(arena, bool, mirror->manifest.deltas.count)};
    if (!error) {
        loop_offload(search_deltas, &search);
    }
    for (size_t i = 0; !error && i < mirror->manifest.deltas.count; i++) {
        if (search.has_erased[i]) {
            struct arena *scratch = arena_new();
            error = error_copy(arena, blank_delta(blanking, scratch, i, deltas[i]));
            arena_free(scratch);
        }
    }
    return error;
}

const struct error *blanking_scrub(const struct mirror *mirror, struct arena *arena,
                                   struct bytes erasures) {
    const struct blanking blanking = {mirror, erasures_as_set(arena, erasures),
                                      mirror_open(mirror, arena), arena_array(arena, BLANKED_SIZE)};
    const struct error *error = blank_base(&blanking, arena);
    return error ? error : blank_deltas(&blanking, arena);
}

const struct error *blanking_run(struct mirror *mirror, struct arena *arena,
                                 struct published *published) {
    const struct blanking blanking = {mirror, erasures_as_set(arena, published->erasing), nullptr,
                                      arena_array(arena, BLANKED_SIZE)};
    const struct error *error = mirror_load(mirror, arena, &published->manifest);
    error = error ? error : blank_base(&blanking, arena);
    struct publication next = {published->manifest, .erased = published->erasing.size};
    next.manifest.base.revision++;
    next.manifest.base_time_ms = clock_wall_ms();
    /* Otherwise an attempt that was cut short may have changed other buckets. */
    if (blanking.blanked->len == g_hash_table_size(blanking.erasures)) {
        next.blanked =
            (struct bytes){blanking.blanked->data, (size_t)blanking.blanked->len * BLANKED_SIZE};
    }
    error = error ? error : ledger_publish(mirror->shelf, arena, published, &next);
    if (!error) {
        mirror_revise(mirror, &next.manifest.base, next.blanked);
    }
    return error ? error : mirror_load(mirror, arena, &next.manifest);
}
