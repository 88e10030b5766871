#include "snapshot/warm.h"

#include "base/clock.h"

enum {
    BYTES_PER_MS = 64 * 1024,
    BLOCKS_AT_ONCE = 8,
    LONGEST_MS = 10000,
};

struct warming {
    struct arena *arena;
    struct blocks *blocks;
    size_t *numbers;
    size_t count;
    size_t most_bytes;
    size_t bytes;
};

static bool count_block(void *context, size_t, struct bytes block) {
    ((struct warming *)context)->bytes += block.size;
    return true;
}

/* A failure is left for the call that needs the block to report. */
static void warm(void *context) {
    struct warming *warming = context;
    struct blocks *blocks = warming->blocks;
    int64_t start_ms = clock_steady_ms();
    const struct error *error = nullptr;
    for (size_t done = 0; !error && done < warming->count && cache_references(blocks) > 1 &&
                          warming->bytes < warming->most_bytes;
         done += BLOCKS_AT_ONCE) {
        error = blocks->visit(blocks, warming->arena, warming->numbers + done,
                              MIN(BLOCKS_AT_ONCE, warming->count - done), count_block, warming);
        int64_t ahead_ms = start_ms + (int64_t)(warming->bytes / BYTES_PER_MS) - clock_steady_ms();
        error = error || ahead_ms <= 0 ? error : fiber_sleep(ahead_ms);
    }
    cache_release(blocks);
    arena_free(warming->arena);
}

/* Blocks of one kind, in a base. */
struct span {
    size_t first;
    size_t count;
};

static void choose(struct warming *warming, struct span span, const struct blocks *like,
                   struct span like_span) {
    for (size_t i = 0; i < span.count && like_span.count > 0; i++) {
        if (cache_holds(like, like_span.first + i * like_span.count / span.count)) {
            warming->numbers[warming->count++] = span.first + i;
        }
    }
}

static struct span buckets_of(const Base *base) {
    return (struct span){0, base_bucket_count(base)};
}

static struct span index_of(const Base *base) {
    return (struct span){base_bucket_count(base), base_index_page_count(base)};
}

void warm_start(struct cache *cache, struct blocks *blocks, const struct blocks *like) {
    struct arena *arena = arena_new();
    struct warming *warming = arena_alloc(arena, sizeof *warming);
    *warming = (struct warming){
        .arena = arena,
        .blocks = cache_retain(blocks),
        .numbers = arena_alloc(arena, base_directory_block(&blocks->base) * sizeof(size_t)),
        /* More would push out the base that is still being served. */
        .most_bytes = cache->budget.limit / 2,
    };
    choose(warming, index_of(&blocks->base), like, index_of(&like->base));
    choose(warming, buckets_of(&blocks->base), like, buckets_of(&like->base));
    group_spawn(&cache->warmers, warm, warming);
}

int64_t warm_duration_ms(const Base *base) {
    int64_t fetching_ms = (int64_t)(base_size(base) / BYTES_PER_MS);
    return MIN(fetching_ms + fetching_ms / 4, LONGEST_MS);
}
