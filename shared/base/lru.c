#include "base/lru.h"

#include "base/clock.h"

struct lru {
    struct lru_limits limits;
    void (*release)(void *value);
    GHashTable *by_key;
    GQueue by_use;
};

struct node {
    GList link;
    struct bytes key;
    void *value;
    int64_t used_ms;
    char key_data[];
};

static void drop(struct lru *lru, struct node *node) {
    g_hash_table_remove(lru->by_key, &node->key);
    g_queue_unlink(&lru->by_use, &node->link);
    lru->release(node->value);
    g_free(node);
}

static void destroy(void *context) {
    struct lru *lru = context;
    while (!g_queue_is_empty(&lru->by_use)) {
        drop(lru, g_queue_peek_head(&lru->by_use));
    }
    g_hash_table_unref(lru->by_key);
}

struct lru *lru_new(struct arena *arena, struct lru_limits limits, void (*release)(void *value)) {
    struct lru *lru = ARENA_NEW(arena, struct lru, 1);
    lru->limits = limits;
    lru->release = release;
    lru->by_key = g_hash_table_new(bytes_table_hash, bytes_table_equal);
    arena_defer(arena, destroy, lru);
    return lru;
}

/* Each use drops at most one other entry, which keeps up with any number of new ones. */
static void use(struct lru *lru, struct node *node) {
    node->used_ms = clock_steady_ms();
    g_queue_push_tail_link(&lru->by_use, &node->link);
    struct node *oldest = g_queue_peek_head(&lru->by_use);
    if (lru->by_use.length > lru->limits.most_entries ||
        oldest->used_ms + lru->limits.idle_ms < node->used_ms) {
        drop(lru, oldest);
    }
}

void *lru_get(struct lru *lru, struct bytes key) {
    struct node *node = g_hash_table_lookup(lru->by_key, &key);
    if (!node) {
        return nullptr;
    }
    void *value = node->value;
    g_queue_unlink(&lru->by_use, &node->link);
    use(lru, node);
    return value;
}

void lru_put(struct lru *lru, struct bytes key, void *value) {
    struct node *old = g_hash_table_lookup(lru->by_key, &key);
    struct node *node = g_malloc(sizeof *node + key.size);
    *node = (struct node){.link.data = node, .key = {node->key_data, key.size}, .value = value};
    memcpy(node->key_data, key.data, key.size);
    if (old) {
        drop(lru, old);
    }
    g_hash_table_insert(lru->by_key, &node->key, node);
    use(lru, node);
}
