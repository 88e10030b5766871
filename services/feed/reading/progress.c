#include "feed/reading/progress.h"

/* Encoded:  settled:13  span:4  each hash:6 */
enum {
    SPAN_SIZE = 4,
    HASH_SIZE = 6,
    HASHES_AT = REF_SIZE + SPAN_SIZE,
};

static uint64_t hash_of(struct ref ref) {
    char encoded[REF_SIZE];
    ref_put(encoded, ref);
    return bytes_hash((struct bytes){encoded, sizeof encoded}, 0) >> (64 - 8 * HASH_SIZE);
}

static void recognize_sum(size_t number, uint64_t sum, struct pending pending,
                          const uint64_t *hashes) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    const uint64_t *late = nullptr;
    size_t end = 0;
    while (sum != 0 && !late) {
        if (end == pending.count) {
            return;
        }
        if (hashes[end] % PROGRESS_SUMS == number) {
            sum ^= hashes[end];
            late = g_hash_table_lookup(seen, &sum);
            g_hash_table_add(seen, (void *)&hashes[end]);
        }
        end++;
    }
    for (size_t i = 0; i < end; i++) {
        pending.given[i] |= hashes[i] % PROGRESS_SUMS == number && &hashes[i] != late;
    }
}

void progress_recognize(const struct progress *progress, struct pending pending) {
    g_autofree uint64_t *hashes = g_new(uint64_t, pending.count);
    for (size_t i = 0; i < pending.count; i++) {
        hashes[i] = hash_of(pending.refs[i]);
        pending.given[i] = false;
    }
    for (size_t number = 0; number < progress->count; number++) {
        if (progress->count == PROGRESS_SUMS) {
            recognize_sum(number, progress->hashes[number], pending, hashes);
            continue;
        }
        for (size_t i = 0; i < pending.count; i++) {
            pending.given[i] |= hashes[i] == progress->hashes[number];
        }
    }
}

struct progress progress_after(struct ref settled, struct pending pending, struct ref complete) {
    struct progress progress = {.settled = settled};
    size_t first = 0;
    for (;
         first < pending.count && pending.given[first] && !ref_newer(pending.refs[first], complete);
         first++) {
        progress.settled = pending.refs[first];
    }
    if (ref_newer(complete, progress.settled) &&
        (first == pending.count || ref_newer(pending.refs[first], complete))) {
        progress.settled = complete;
    }
    for (size_t i = first; i < pending.count; i++) {
        progress.count = MIN(progress.count + pending.given[i], PROGRESS_SUMS);
    }
    for (size_t i = first, listed = 0; i < pending.count; i++) {
        if (pending.given[i]) {
            uint64_t hash = hash_of(pending.refs[i]);
            progress.hashes[progress.count == PROGRESS_SUMS ? hash % PROGRESS_SUMS : listed++] ^=
                hash;
            progress.span = i - first + 1;
        }
    }
    return progress;
}

struct bytes progress_encode(struct arena *arena, const struct progress *progress) {
    size_t size = HASHES_AT + progress->count * HASH_SIZE;
    char *encoded = arena_alloc(arena, size);
    ref_put(encoded, progress->settled);
    bytes_put_number(encoded + REF_SIZE, progress->span, SPAN_SIZE);
    for (size_t i = 0; i < progress->count; i++) {
        bytes_put_number(encoded + HASHES_AT + i * HASH_SIZE, progress->hashes[i], HASH_SIZE);
    }
    return (struct bytes){encoded, size};
}

bool progress_decode(struct bytes encoded, struct progress *progress) {
    if (encoded.size < HASHES_AT || encoded.size > HASHES_AT + PROGRESS_SUMS * HASH_SIZE) {
        return false;
    }
    *progress = (struct progress){.settled = ref_get(encoded.data),
                                  .span = bytes_get_number(encoded.data + REF_SIZE, SPAN_SIZE),
                                  .count = (encoded.size - HASHES_AT) / HASH_SIZE};
    for (size_t i = 0; i < progress->count; i++) {
        progress->hashes[i] = bytes_get_number(encoded.data + HASHES_AT + i * HASH_SIZE, HASH_SIZE);
    }
    return true;
}
