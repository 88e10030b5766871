#include "base/arena.h"

#include <glib.h>
#include <string.h>

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK_SIZE = 4000,
    LARGEST_BLOCK_SIZE = 64 * 1024,
};

/* AddressSanitizer sees an overrun only at the end of a heap block. */
#ifdef __SANITIZE_ADDRESS__
enum { SHARE_BLOCKS = 0 };
#else
enum { SHARE_BLOCKS = 1 };
#endif

struct block {
    struct block *older;
    char data[];
};

struct deferred {
    struct deferred *older;
    void (*release)(void *resource);
    void *resource;
};

struct arena {
    char *free;
    size_t free_size;
    size_t block_size;
    size_t size;
    struct block *blocks;
    struct deferred *deferred;
    char first_block[FIRST_BLOCK_SIZE];
};

struct arena *arena_new() {
    struct arena *arena = g_new(struct arena, 1);
    arena->free = arena->first_block;
    arena->free_size = FIRST_BLOCK_SIZE;
    arena->block_size = FIRST_BLOCK_SIZE;
    arena->size = sizeof *arena;
    arena->blocks = nullptr;
    arena->deferred = nullptr;
    return arena;
}

void arena_free(struct arena *arena) {
    for (struct deferred *call = arena->deferred; call; call = call->older) {
        call->release(call->resource);
    }
    while (arena->blocks) {
        struct block *older = arena->blocks->older;
        g_free(arena->blocks);
        arena->blocks = older;
    }
    g_free(arena);
}

static char *add_block(struct arena *arena, size_t size) {
    struct block *block = g_malloc(sizeof *block + size);
    arena->size += sizeof *block + size;
    block->older = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *arena_alloc(struct arena *arena, size_t size) {
    size_t padded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (padded > arena->free_size || !SHARE_BLOCKS) {
        if (padded > arena->block_size / 2 || !SHARE_BLOCKS) {
            return add_block(arena, size);
        }
        arena->block_size = MIN(arena->block_size * 4, LARGEST_BLOCK_SIZE);
        arena->free = add_block(arena, arena->block_size);
        arena->free_size = arena->block_size;
    }
    void *memory = arena->free;
    arena->free += padded;
    arena->free_size -= padded;
    return memory;
}

void *arena_copy(struct arena *arena, const void *original, size_t size) {
    return memcpy(arena_alloc(arena, size), original, size);
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size) {
    return memset(arena_alloc(arena, count * size), 0, count * size);
}

size_t arena_size(const struct arena *arena) {
    return arena->size;
}

void arena_defer(struct arena *arena, void (*release)(void *resource), void *resource) {
    struct deferred *call = arena_alloc(arena, sizeof *call);
    *call = (struct deferred){.older = arena->deferred, .release = release, .resource = resource};
    arena->deferred = call;
}

static void free_array(void *array) {
    g_array_unref(array);
}

GArray *arena_array(struct arena *arena, size_t item_size) {
    GArray *array = g_array_sized_new(FALSE, FALSE, (guint)item_size, 4);
    arena_defer(arena, free_array, array);
    return array;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) {
    char *text = g_strdup_vprintf(format, arguments);
    arena_defer(arena, g_free, text);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}
