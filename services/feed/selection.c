#include "feed/selection.h"

#include <stdlib.h>

static int compare_refs(const void *a, const void *b, void *selection) {
    const struct ref *first = a;
    const struct ref *second = b;
    return selection_precedes(selection, *second, *first) -
           selection_precedes(selection, *first, *second);
}

void selection_offer(struct selection *selection, struct arena *arena, struct ref *refs,
                     size_t count) {
    size_t offered = 0;
    for (size_t i = 0; i < count; i++) {
        if (selection_admits(selection, refs[i])) {
            refs[offered++] = refs[i];
        }
    }
    if (offered == 0) {
        return;
    }
    qsort_r(refs, offered, sizeof *refs, compare_refs, selection);

    size_t most = MIN(selection->room, selection->count + offered);
    struct ref *merged = arena_alloc(arena, most * sizeof *merged);
    size_t kept = 0;
    for (size_t held = 0, taken = 0; kept < most && (held < selection->count || taken < offered);) {
        bool take =
            held == selection->count ||
            (taken < offered && selection_precedes(selection, refs[taken], selection->refs[held]));
        struct ref next = take ? refs[taken++] : selection->refs[held++];
        if (kept == 0 || selection_precedes(selection, merged[kept - 1], next)) {
            merged[kept++] = next;
        }
    }
    selection->refs = merged;
    selection->count = kept;
}
