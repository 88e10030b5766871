#include "feed/news/copies.h"

enum {
    TABLE_BYTES_PER_COPY = 32,
    AUTHOR_BINS = 16 * 1024,
};

struct copies {
    GHashTable *by_key; /* A set, keyed by the reference that each copy begins with. */
    GQueue by_age;
    size_t used;
    size_t budget;

    /* Moments count the news. Authors who share a bin only cost each other a read. */
    uint64_t now;
    uint64_t forgot_all_at;
    uint64_t last_erased_at;
    uint64_t heard_of_at[AUTHOR_BINS];
    uint64_t erased_at[AUTHOR_BINS];
};

struct copy {
    struct ref key;
    uint64_t moment;
    size_t size;
    GList link;
    char value[];
};

static guint hash_ref(const void *ref) {
    return (guint)(((const struct ref *)ref)->stamp ^ ((const struct ref *)ref)->author);
}

static gboolean equal_refs(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct ref)) == 0;
}

static void destroy(void *copies) {
    g_hash_table_unref(((struct copies *)copies)->by_key);
}

struct copies *copies_new(struct arena *arena, size_t budget_bytes) {
    struct copies *copies = ARENA_NEW(arena, struct copies, 1);
    copies->by_key = g_hash_table_new_full(hash_ref, equal_refs, g_free, nullptr);
    copies->budget = budget_bytes;
    arena_defer(arena, destroy, copies);
    return copies;
}

static size_t cost_of(const struct copy *copy) {
    return TABLE_BYTES_PER_COPY + sizeof *copy + copy->size;
}

static void drop(struct copies *copies, struct ref key) {
    struct copy *copy = g_hash_table_lookup(copies->by_key, &key);
    if (copy) {
        copies->used -= cost_of(copy);
        g_queue_unlink(&copies->by_age, &copy->link);
        g_hash_table_remove(copies->by_key, &key);
    }
}

bool copies_get(const struct copies *copies, struct ref key, struct bytes *value) {
    const struct copy *copy = g_hash_table_lookup(copies->by_key, &key);
    if (!copy || (copy->moment < copies->last_erased_at &&
                  copy->moment < copies->erased_at[key.author % AUTHOR_BINS])) {
        return false;
    }
    *value = (struct bytes){copy->value, copy->size};
    return true;
}

uint64_t copies_moment(const struct copies *copies) {
    return copies->now;
}

void copies_put(struct copies *copies, struct ref key, struct bytes value, uint64_t moment) {
    if (copies->budget == 0 || moment < copies->forgot_all_at ||
        moment < copies->heard_of_at[key.author % AUTHOR_BINS]) {
        return;
    }
    drop(copies, key);
    struct copy *copy = g_malloc(sizeof *copy + value.size);
    *copy = (struct copy){key, moment, value.size, {.data = copy}};
    if (value.size > 0) {
        memcpy(copy->value, value.data, value.size);
    }
    g_hash_table_add(copies->by_key, copy);
    g_queue_push_tail_link(&copies->by_age, &copy->link);
    for (copies->used += cost_of(copy); copies->used > copies->budget;) {
        drop(copies, ((struct copy *)copies->by_age.head->data)->key);
    }
}

void copies_hear(struct copies *copies, struct news news) {
    if (news.kind == NEWS_READER) {
        return;
    }
    size_t bin = news.ref.author % AUTHOR_BINS;
    copies->heard_of_at[bin] = ++copies->now;
    drop(copies, newest_of(news.ref.author));
    if (news.kind == NEWS_REVISED) {
        drop(copies, news.ref);
    } else if (news.kind == NEWS_ERASED) {
        copies->erased_at[bin] = copies->last_erased_at = copies->now;
    }
}

void copies_forget_all(struct copies *copies) {
    g_hash_table_remove_all(copies->by_key);
    copies->by_age = (GQueue)G_QUEUE_INIT;
    copies->used = 0;
    copies->forgot_all_at = ++copies->now;
}
