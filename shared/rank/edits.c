#include "rank/edits.h"

#include <glib.h>

/* Not the hash by which scores are partitioned. */
static uint32_t hash_member(struct bytes member) {
    return (uint32_t)bytes_hash(member, 1);
}

struct edits edits_new(struct arena *arena, size_t most_removed, size_t most_added) {
    return (struct edits){
        .removed.at = arena_alloc(arena, most_removed * sizeof(uint32_t)),
        .added.at = arena_alloc(arena, most_added * sizeof(uint32_t)),
        .additions = arena_alloc(arena, most_added * sizeof(struct addition)),
    };
}

void edits_add(struct edits *edits, size_t position, const struct row *row) {
    edits->additions[edits->added.count] = (struct addition){row, hash_member(row->member)};
    edits->added.at[edits->added.count++] = (uint32_t)position;
}

/* Removals, or additions with their rows. */
struct marks {
    uint32_t *at;
    struct addition *additions;
    size_t count;
};

static struct marks removals_of(const struct edits *edits) {
    return (struct marks){edits->removed.at, nullptr, edits->removed.count};
}

static struct marks additions_of(const struct edits *edits) {
    return (struct marks){edits->added.at, edits->additions, edits->added.count};
}

static inline void append(struct marks *out, size_t position, struct marks from, size_t index) {
    if (out->additions) {
        out->additions[out->count] = from.additions[index];
    }
    out->at[out->count++] = (uint32_t)position;
}

/* Three lists follow one another. `moving` are marks in the middle one, and are carried over the
 * other edits to an outer one, where they join `staying`. Those edits have `cancelling` as their
 * marks in the middle list: a row that the first adds and the second removes is in neither end. */
static size_t carry(struct marks moving, struct marks cancelling, struct marks staying,
                    struct marks out) {
    size_t passed = 0;
    size_t joined = 0;
    for (size_t i = 0; i < moving.count; i++) {
        while (passed < cancelling.count && cancelling.at[passed] < moving.at[i]) {
            passed++;
        }
        if (passed < cancelling.count && cancelling.at[passed] == moving.at[i]) {
            continue;
        }
        size_t kept_before = moving.at[i] - passed;
        for (; joined < staying.count && staying.at[joined] - joined <= kept_before; joined++) {
            append(&out, staying.at[joined], staying, joined);
        }
        append(&out, kept_before + joined, moving, i);
    }
    for (; joined < staying.count; joined++) {
        append(&out, staying.at[joined], staying, joined);
    }
    return out.count;
}

struct edits edits_compose(struct arena *arena, const struct edits *first,
                           const struct edits *second) {
    struct edits both = edits_new(arena, first->removed.count + second->removed.count,
                                  first->added.count + second->added.count);
    both.removed.count =
        carry(removals_of(second), additions_of(first), removals_of(first), removals_of(&both));
    both.added.count =
        carry(additions_of(first), removals_of(second), additions_of(second), additions_of(&both));
    both.classes = classes_compose(arena, first->classes, second->classes);
    return both;
}

void edits_index(struct edits *edits, struct arena *arena) {
    positions_add_guides(&edits->removed, arena);
    positions_add_guides(&edits->added, arena);

    size_t count = edits->added.count;
    size_t mask = ((size_t)1 << g_bit_storage(count + count / 2)) - 1;
    uint32_t *slots = ARENA_NEW(arena, uint32_t, mask + 1);
    for (size_t i = 0; i < count; i++) {
        size_t slot = edits->additions[i].member_hash & mask;
        while (slots[slot]) {
            slot = (slot + 1) & mask;
        }
        slots[slot] = (uint32_t)i + 1;
    }
    edits->slots = slots;
    edits->slot_mask = mask;
}

bool edits_find(const struct edits *edits, struct bytes member, size_t *index) {
    uint32_t hash = hash_member(member);
    for (size_t slot = hash & edits->slot_mask; edits->slots[slot];
         slot = (slot + 1) & edits->slot_mask) {
        *index = edits->slots[slot] - 1;
        const struct addition *addition = &edits->additions[*index];
        if (addition->member_hash == hash && bytes_equal(addition->row->member, member)) {
            return true;
        }
    }
    return false;
}
