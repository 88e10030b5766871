/* In Redis it is one string that only grows, of entries (author:6 random:4). A replica asks for
 * the part from its last known entry on, once for all the calls of a loop turn. If that entry is
 * not there any more, Redis has gone back in time, and the copy starts again. */
#include "feed/registry.h"

#include "base/random.h"

#define REGISTRY_KEY BYTES("{feed}pull-authors")

enum {
    ENTRY_SIZE = AUTHOR_SIZE + 4,
    ENTRIES_PER_READ = 16 * 1024,
    LOW_BITS = 16 * 1024,
};

struct registry {
    struct redis *redis;
    GHashTable *authors;
    bool low_bits_seen[LOW_BITS]; /* Spares most lookups: a read makes one for each author followed.
                                   */
    GByteArray *entries;
    uint64_t epoch; /* Rises each time the copy starts again. */
};

static void destroy(void *context) {
    struct registry *registry = context;
    g_hash_table_unref(registry->authors);
    g_byte_array_unref(registry->entries);
}

struct registry *registry_new(struct arena *arena, struct redis *redis) {
    G_STATIC_ASSERT(sizeof(void *) >= AUTHOR_SIZE);
    struct registry *registry = ARENA_NEW(arena, struct registry, 1);
    registry->redis = redis;
    registry->authors = g_hash_table_new(NULL, NULL);
    registry->entries = g_byte_array_new();
    arena_defer(arena, destroy, registry);
    return registry;
}

static size_t read_start(size_t known) {
    return known > 0 ? known - ENTRY_SIZE : 0;
}

struct registry_question registry_ask(struct registry *registry, struct arena *arena) {
    size_t first = read_start(registry->entries->len);
    size_t last = first + (size_t)ENTRIES_PER_READ * ENTRY_SIZE - 1;
    return (struct registry_question){
        redis_read_shared(registry->redis, arena, "GETRANGE", REGISTRY_KEY,
                          BYTES_LIST(bytes_decimal(arena, first), bytes_decimal(arena, last))),
        registry->entries->len, registry->epoch};
}

/* Returns whether the copy now holds all that Redis did. */
static bool absorb(struct registry *registry, struct registry_question question,
                   struct bytes read) {
    if (question.epoch != registry->epoch) {
        return false;
    }
    /* Another call's answer may have extended the copy since the question. */
    size_t start = read_start(question.known);
    size_t overlap = MIN(read.size, registry->entries->len - start);
    if (start + read.size < question.known ||
        (overlap > 0 && memcmp(registry->entries->data + start, read.data, overlap) != 0)) {
        g_hash_table_remove_all(registry->authors);
        g_byte_array_set_size(registry->entries, 0);
        registry->epoch++;
        return false;
    }
    for (size_t at = overlap; at + ENTRY_SIZE <= read.size; at += ENTRY_SIZE) {
        g_byte_array_append(registry->entries, (const guint8 *)read.data + at, ENTRY_SIZE);
        uint64_t author = bytes_get_number(read.data + at, AUTHOR_SIZE);
        g_hash_table_add(registry->authors, GSIZE_TO_POINTER(author));
        registry->low_bits_seen[author % LOW_BITS] = true;
    }
    return read.size < (size_t)ENTRIES_PER_READ * ENTRY_SIZE;
}

const struct error *registry_learn(struct registry *registry, struct arena *arena,
                                   struct registry_question question) {
    for (;; question = registry_ask(registry, arena)) {
        const struct reply *read = NULL;
        const struct error *error = redis_wait(question.command, &read);
        if (error || absorb(registry, question, read->text)) {
            return error;
        }
    }
}

bool registry_has(const struct registry *registry, uint64_t author) {
    return registry->low_bits_seen[author % LOW_BITS] &&
           g_hash_table_contains(registry->authors, GSIZE_TO_POINTER(author));
}

struct author_set registry_among(const struct registry *registry, struct arena *arena,
                                 struct author_set authors) {
    struct author_set found = {arena_alloc(arena, authors.count * sizeof *authors.numbers), 0};
    for (size_t i = 0; i < authors.count; i++) {
        if (registry_has(registry, authors.numbers[i])) {
            found.numbers[found.count++] = authors.numbers[i];
        }
    }
    return found;
}

/* Two replicas may add the same author, which is harmless. */
const struct error *registry_add(struct registry *registry, struct arena *arena, uint64_t author) {
    char entry[ENTRY_SIZE];
    bytes_put_number(entry, author, AUTHOR_SIZE);
    bytes_put_number(entry + AUTHOR_SIZE, random_id(), ENTRY_SIZE - AUTHOR_SIZE);
    return redis_wait(redis_write(registry->redis, arena, "APPEND", REGISTRY_KEY,
                                  BYTES_LIST({entry, sizeof entry})),
                      NULL);
}
