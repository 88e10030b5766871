#include "feed/post_cache.h"

#include <glib.h>

enum { TABLE_BYTES_PER_POST = 48 };

struct post_cache {
    GHashTable *copies; /* A set, keyed by the reference that each begins with. */
    GQueue by_age;
    size_t used;
    size_t budget;
};

struct copy {
    struct ref ref;
    GList link;
    size_t author_size;
    size_t body_size;
    char text[]; /* The author, a NUL, and the body. */
};

static guint hash_ref(const void *ref) {
    return (guint)(((const struct ref *)ref)->stamp ^ ((const struct ref *)ref)->author);
}

static gboolean equal_refs(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct ref)) == 0;
}

static void destroy(void *cache) {
    g_hash_table_unref(((struct post_cache *)cache)->copies);
}

struct post_cache *post_cache_new(struct arena *arena, size_t budget_bytes) {
    struct post_cache *cache = ARENA_NEW(arena, struct post_cache, 1);
    cache->copies = g_hash_table_new_full(hash_ref, equal_refs, g_free, NULL);
    cache->budget = budget_bytes;
    arena_defer(arena, destroy, cache);
    return cache;
}

static size_t text_size(const struct copy *copy) {
    return copy->author_size + 1 + copy->body_size;
}

static size_t cost_of(const struct copy *copy) {
    return TABLE_BYTES_PER_POST + sizeof *copy + text_size(copy);
}

bool post_cache_get(const struct post_cache *cache, struct arena *arena, struct post *post) {
    const struct copy *copy = g_hash_table_lookup(cache->copies, &post->ref);
    if (copy) {
        struct bytes text = bytes_copy(arena, (struct bytes){copy->text, text_size(copy)});
        post->author_id = (struct bytes){text.data, copy->author_size};
        post->body = bytes_after(text, copy->author_size + 1);
    }
    return copy != NULL;
}

void post_cache_add(struct post_cache *cache, const struct post *post) {
    if (g_hash_table_contains(cache->copies, &post->ref)) {
        return;
    }
    struct copy *copy = g_malloc(sizeof *copy + post->author_id.size + 1 + post->body.size);
    *copy = (struct copy){post->ref, {.data = copy}, post->author_id.size, post->body.size};
    memcpy(mempcpy(copy->text, post->author_id.data, post->author_id.size + 1), post->body.data,
           post->body.size);
    g_hash_table_add(cache->copies, copy);
    g_queue_push_tail_link(&cache->by_age, &copy->link);
    cache->used += cost_of(copy);
    while (cache->used > cache->budget) {
        struct copy *oldest = g_queue_pop_head_link(&cache->by_age)->data;
        cache->used -= cost_of(oldest);
        g_hash_table_remove(cache->copies, oldest);
    }
}
