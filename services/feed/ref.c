#include "feed/ref.h"

#include <glib.h>
#include <stdlib.h>

struct bytes ref_encode(struct arena *arena, struct ref ref) {
    char *encoded = arena_alloc(arena, REF_SIZE);
    ref_put(encoded, ref);
    return (struct bytes){encoded, REF_SIZE};
}

static int compare_newest_first(const void *a, const void *b) {
    const struct ref *first = a;
    const struct ref *second = b;
    return ref_newer(*second, *first) - ref_newer(*first, *second);
}

void selection_offer(struct selection *selection, struct arena *arena, struct ref *refs,
                     size_t count) {
    size_t offered = 0;
    for (size_t i = 0; i < count; i++) {
        if (ref_newer(selection->before, refs[i]) && selection_wants_older(selection, refs[i])) {
            refs[offered++] = refs[i];
        }
    }
    if (offered == 0) {
        return;
    }
    qsort(refs, offered, sizeof *refs, compare_newest_first);

    size_t most = MIN(selection->room, selection->count + offered);
    struct ref *merged = arena_alloc(arena, most * sizeof *merged);
    size_t kept = 0;
    for (size_t held = 0, taken = 0; kept < most && (held < selection->count || taken < offered);) {
        bool take = held == selection->count ||
                    (taken < offered && ref_newer(refs[taken], selection->refs[held]));
        struct ref next = take ? refs[taken++] : selection->refs[held++];
        if (kept == 0 || ref_newer(merged[kept - 1], next)) {
            merged[kept++] = next;
        }
    }
    selection->refs = merged;
    selection->count = kept;
}

static int compare_authors(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

void author_set_sort(struct author_set set) {
    if (set.count > 1) {
        qsort(set.numbers, set.count, sizeof *set.numbers, compare_authors);
    }
}

bool author_set_has(struct author_set set, uint64_t author) {
    return set.count > 0 &&
           bsearch(&author, set.numbers, set.count, sizeof *set.numbers, compare_authors);
}

struct author_set author_set_without(struct arena *arena, struct author_set set,
                                     struct author_set removed) {
    struct author_set rest = {arena_alloc(arena, set.count * sizeof *set.numbers), 0};
    for (size_t i = 0; i < set.count; i++) {
        if (!author_set_has(removed, set.numbers[i])) {
            rest.numbers[rest.count++] = set.numbers[i];
        }
    }
    return rest;
}
