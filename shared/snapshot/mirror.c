#include "snapshot/mirror.h"

#include "rank/overlay.h"
#include "snapshot/reader.h"
#include "snapshot/warm.h"

void mirror_init(struct mirror *mirror, struct cache *cache, struct subject subject) {
    subject.board_id = g_strdup(subject.board_id);
    *mirror = (struct mirror){.cache = cache, .shelf = {cache->redis, subject}};
    mirror->blocks = cache_open(cache, &mirror->manifest.base);
}

void mirror_clear(struct mirror *mirror) {
    chain_hold(&mirror->chain, nullptr);
    g_clear_pointer(&mirror->blocks, cache_release);
    g_clear_pointer(&mirror->upcoming, cache_release);
    g_free((char *)mirror->shelf.subject.board_id);
}

static bool is_same_base(const Base *a, const Base *b) {
    return a->id == b->id && a->revision == b->revision;
}

void mirror_expect(struct mirror *mirror, const Base *base) {
    if (mirror->upcoming && is_same_base(&mirror->upcoming->base, base)) {
        return;
    }
    g_clear_pointer(&mirror->upcoming, cache_release);
    if (base->id != 0 && !is_same_base(base, &mirror->blocks->base)) {
        mirror->upcoming = cache_open(mirror->cache, base);
        warm_start(mirror->cache, mirror->upcoming, mirror->blocks);
    }
}

void mirror_revise(struct mirror *mirror, const Base *base, struct bytes blanked) {
    const Base *held = &mirror->blocks->base;
    if (blanked.size == 0 || base->id != held->id || base->revision != held->revision + 1) {
        return;
    }
    g_autoptr(GHashTable) changed = g_hash_table_new(nullptr, nullptr);
    for (size_t at = 0; at + BLANKED_SIZE <= blanked.size; at += BLANKED_SIZE) {
        g_hash_table_add(changed,
                         GSIZE_TO_POINTER(bytes_get_number(blanked.data + at, BLANKED_SIZE)));
    }
    g_clear_pointer(&mirror->upcoming, cache_release);
    mirror->upcoming = cache_open(mirror->cache, base);
    cache_hand_over(mirror->blocks, mirror->upcoming, changed);
}

static void switch_base(struct mirror *mirror, const Base *base) {
    mirror_expect(mirror, base);
    cache_release(mirror->blocks);
    mirror->blocks =
        mirror->upcoming ? g_steal_pointer(&mirror->upcoming) : cache_open(mirror->cache, base);
}

const struct error *mirror_load(struct mirror *mirror, struct arena *arena,
                                const Manifest *manifest) {
    bool same_base = is_same_base(&manifest->base, &mirror->manifest.base);
    struct chain *chain = nullptr;
    const struct error *error = chain_load(mirror->cache, mirror->shelf, arena, manifest,
                                           same_base ? mirror->chain : nullptr, &chain);
    if (error) {
        return error;
    }
    if (!same_base) {
        switch_base(mirror, &manifest->base);
    }
    chain_hold(&mirror->chain, chain);
    mirror->manifest = *manifest;
    return nullptr;
}

static const struct list *open_base(const struct mirror *mirror, struct arena *arena) {
    arena_defer(arena, cache_release, cache_retain(mirror->blocks));
    return reader_open(arena, mirror->blocks);
}

const struct error *mirror_open_earlier(const struct mirror *mirror, struct arena *arena,
                                        Deltas deltas, const struct list **list) {
    Manifest earlier = {.base = mirror->manifest.base, .deltas = deltas};
    struct chain *chain = nullptr;
    *list = open_base(mirror, arena);
    const struct error *error =
        chain_load(mirror->cache, mirror->shelf, arena, &earlier, nullptr, &chain);
    if (!error && chain) {
        *list = overlay_open(arena, *list, &chain->edits);
    }
    return error;
}

const struct list *mirror_open(const struct mirror *mirror, struct arena *arena) {
    const struct list *base = open_base(mirror, arena);
    if (!mirror->chain) {
        return base;
    }
    chain_pin(mirror->chain, arena);
    return overlay_open(arena, base, &mirror->chain->edits);
}
