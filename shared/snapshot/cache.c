/* A block is loading, then ready. Callers pin it while they wait for it and read it; they share
 * its load, which belongs to the block, so any of them may give up. A ready block that nobody
 * pins can be evicted. */
#include "snapshot/cache.h"

#include "base/metrics.h"

enum {
    WINDOW = 64, /* How many blocks one caller pins, and so loads, at a time. */
    PREFETCHED_LINES = 6,
    CACHE_LINE_SIZE = 64,
};

struct load {
    struct arena *arena;
    size_t count;
    struct redis_command *ranges[];
};

struct block {
    struct resident resident;
    struct cached_base *base;
    size_t number;
    struct load *load; /* Until the last caller who may be waiting on it has left. */
    size_t size;
    bool ready;
    char data[];
};

struct cached_base {
    struct blocks blocks;
    struct cache *cache;
    size_t references;
    struct block *slots[];
};

static void stop_warmers(void *cache) {
    group_stop(&((struct cache *)cache)->warmers);
}

static double bytes_used(const void *budget) {
    return (double)((const struct budget *)budget)->used;
}

struct cache *cache_new(struct arena *arena, struct redis *redis, size_t budget_bytes) {
    struct cache *cache = ARENA_NEW(arena, struct cache, 1);
    cache->redis = redis;
    cache->budget.limit = budget_bytes;
    arena_defer(arena, stop_warmers, cache);
    metric_bind(arena, METRIC_CACHE_SIZE, bytes_used, &cache->budget);
    metric_set(METRIC_CACHE_LIMIT, (double)budget_bytes);
    return cache;
}

static void drop(struct resident *resident) {
    struct block *block = (struct block *)resident;
    struct budget *budget = &block->base->cache->budget;
    if (block->ready) {
        budget_dismiss(budget, resident);
    }
    block->base->slots[block->number] = nullptr;
    budget->used -= sizeof *block + block->size;
    g_free(block);
}

static struct load *start_load(const struct cached_base *base, struct extent extent) {
    struct arena *arena = arena_new();
    size_t most = extent.size / CHUNK_SIZE + 2;
    struct load *load = arena_alloc(arena, sizeof *load + most * sizeof(struct redis_command *));
    *load = (struct load){.arena = arena};
    for (uint64_t at = extent.offset, end = at + extent.size; at < end;) {
        uint64_t first = at % CHUNK_SIZE;
        uint64_t size = MIN(CHUNK_SIZE - first, end - at);
        load->ranges[load->count++] = redis_read(
            base->cache->redis, arena, "GETRANGE",
            base_chunk_key(arena, base->blocks.base.id, at / CHUNK_SIZE),
            BYTES_LIST(bytes_decimal(arena, first), bytes_decimal(arena, first + size - 1)));
        at += size;
    }
    return load;
}

static struct block *pin(struct block *block) {
    resident_pin(&block->resident);
    return block;
}

static struct block *pin_new(struct cached_base *base, size_t number, struct extent extent) {
    budget_spend(&base->cache->budget, sizeof(struct block) + extent.size);
    struct block *block = g_malloc(sizeof *block + extent.size);
    *block = (struct block){
        .base = base, .number = number, .load = start_load(base, extent), .size = extent.size};
    base->slots[number] = block;
    metric_add(METRIC_CACHE_MISSES, 1);
    return pin(block);
}

static void unpin(struct block *block) {
    if (--block->resident.pins > 0 || !block->load) {
        return;
    }
    arena_free(g_steal_pointer(&block->load)->arena);
    if (!block->ready) {
        drop(&block->resident);
    }
}

static const struct error *unreadable(struct cached_base *base, struct arena *arena) {
    base->blocks.damaged = true;
    return snapshot_unreadable(arena);
}

static const struct error *await(struct arena *arena, struct block *block) {
    size_t filled = 0;
    for (size_t i = 0; !block->ready && i < block->load->count; i++) {
        const struct reply *range = nullptr;
        const struct error *error = redis_wait(block->load->ranges[i], &range);
        if (error) {
            return error_copy(arena, error);
        }
        if (range->text.size > 0 && range->text.size <= block->size - filled) {
            memcpy(block->data + filled, range->text.data, range->text.size);
            filled += range->text.size;
        }
    }
    if (block->ready) {
        return nullptr;
    }
    if (filled != block->size ||
        !block_open(&block->base->blocks.base, block->number, (struct bytes){block->data, filled},
                    &(struct bytes){})) {
        return unreadable(block->base, arena);
    }
    block->ready = true;
    budget_admit(&block->base->cache->budget, &block->resident, drop);
    return nullptr;
}

/* Pins the directory, which says where the other blocks are. */
static struct block *pin_directory(struct cached_base *cached) {
    const Base *base = &cached->blocks.base;
    size_t number = base_directory_block(base);
    struct extent extent = {base->directory_offset, base->directory_size};
    return cached->slots[number] ? pin(cached->slots[number]) : pin_new(cached, number, extent);
}

static struct bytes content_of(const struct block *block) {
    return (struct bytes){block->data, block->size - BLOCK_CHECKSUM_SIZE};
}

/* Fills the gaps in `pinned` with blocks that are loading. */
static const struct error *pin_missing(struct cached_base *base, struct arena *arena,
                                       const size_t *numbers, size_t count, struct block **pinned) {
    struct block *block = pin_directory(base);
    struct directory directory;
    const struct error *error = await(arena, block);
    if (!error && !directory_open(content_of(block), &base->blocks.base, &directory)) {
        error = unreadable(base, arena);
    }
    for (size_t i = 0; !error && i < count; i++) {
        if (!pinned[i]) {
            struct block *loading = base->slots[numbers[i]];
            pinned[i] = loading
                            ? pin(loading)
                            : pin_new(base, numbers[i], directory_extent(&directory, numbers[i]));
        }
    }
    unpin(block);
    return error;
}

static const struct error *pin_window(struct cached_base *base, struct arena *arena,
                                      const size_t *numbers, size_t count, struct block **pinned) {
    bool missing = false;
    for (size_t i = 0; i < count; i++) {
        pinned[i] = base->slots[numbers[i]];
        missing |= !pinned[i];
        /* Its own fields, and the headers of its tables. */
        for (size_t line = 0; pinned[i] && line < PREFETCHED_LINES; line++) {
            __builtin_prefetch((const char *)pinned[i] + line * CACHE_LINE_SIZE);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (pinned[i]) {
            pin(pinned[i]);
        }
    }
    return missing ? pin_missing(base, arena, numbers, count, pinned) : nullptr;
}

static const struct error *visit(struct blocks *blocks, struct arena *arena, const size_t *numbers,
                                 size_t count, block_visitor *visitor, void *context) {
    struct cached_base *base = (struct cached_base *)blocks;
    metric_add(METRIC_CACHE_READS, count);
    const struct error *error = nullptr;
    for (size_t first = 0; !error && first < count; first += WINDOW) {
        struct block *pinned[WINDOW];
        size_t size = MIN(WINDOW, count - first);
        error = pin_window(base, arena, numbers + first, size, pinned);
        for (size_t i = 0; !error && i < size; i++) {
            error = await(arena, pinned[i]);
            if (!error && !visitor(context, first + i, content_of(pinned[i]))) {
                error = unreadable(base, arena);
            }
        }
        for (size_t i = 0; i < size; i++) {
            if (pinned[i]) {
                unpin(pinned[i]);
            }
        }
    }
    return error;
}

static size_t cached_base_size(const Base *base) {
    return sizeof(struct cached_base) + (base_directory_block(base) + 1) * sizeof(struct block *);
}

struct blocks *cache_open(struct cache *cache, const Base *base) {
    budget_spend(&cache->budget, cached_base_size(base));
    struct cached_base *cached = g_malloc0(cached_base_size(base));
    cached->blocks = (struct blocks){.base = *base, .visit = visit};
    cached->cache = cache;
    return cache_retain(&cached->blocks);
}

struct blocks *cache_retain(struct blocks *blocks) {
    ((struct cached_base *)blocks)->references++;
    return blocks;
}

void cache_release(void *blocks) {
    struct cached_base *base = blocks;
    if (--base->references > 0) {
        return;
    }
    for (size_t i = 0; i <= base_directory_block(&base->blocks.base); i++) {
        if (base->slots[i]) {
            drop(&base->slots[i]->resident);
        }
    }
    base->cache->budget.used -= cached_base_size(&base->blocks.base);
    g_free(base);
}

void cache_hand_over(struct blocks *from, struct blocks *to, GHashTable *changed_numbers) {
    struct block **old = ((struct cached_base *)from)->slots;
    struct cached_base *new = (struct cached_base *)to;
    for (size_t i = 0; i <= base_directory_block(&to->base); i++) {
        if (old[i] && old[i]->resident.pins == 0 &&
            !g_hash_table_contains(changed_numbers, GSIZE_TO_POINTER(i))) {
            new->slots[i] = g_steal_pointer(&old[i]);
            new->slots[i]->base = new;
        }
    }
}

size_t cache_references(const struct blocks *blocks) {
    return ((const struct cached_base *)blocks)->references;
}

bool cache_holds(const struct blocks *blocks, size_t number) {
    return ((const struct cached_base *)blocks)->slots[number] != nullptr;
}
